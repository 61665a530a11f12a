"""One question to the model: some pairs of a row and a setting."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.arrays import Ints

_FEWEST_CHECKED = 48


@dataclass(frozen=True)
class Cells:
    """Cell i is row `at_row[i]` of a block under row `at_setting[i]` of `settings`."""

    settings: pd.DataFrame
    at_row: Ints
    at_setting: Ints

    def __len__(self) -> int:
        return len(self.at_row)

    @classmethod
    def grid(cls, row_count: int, settings: pd.DataFrame) -> "Cells":
        rows, picks = np.arange(row_count), np.arange(len(settings))
        return cls(settings, np.repeat(rows, len(picks)), np.tile(picks, row_count))

    def take(self, positions: Ints) -> "Cells":
        return Cells(self.settings, self.at_row[positions], self.at_setting[positions])

    def spot_checks(self) -> Ints:
        """Cells on scattered rows that between them have every setting."""
        drawn = np.random.default_rng(0).integers(len(self), size=_FEWEST_CHECKED + 4 * len(self.settings))
        covering = np.full(len(self.settings), drawn[0])
        covering[self.at_setting] = np.arange(len(self))
        covering[self.at_setting[drawn]] = drawn
        return np.union1d(covering, drawn[:_FEWEST_CHECKED])


def stacked(table: pd.DataFrame, rows: Ints, parts: Sequence[Cells]) -> pd.DataFrame:
    """The cells of all parts as one frame, since each call of a pipeline has a large fixed cost."""
    frame = table.take(np.concatenate([rows[part.at_row] for part in parts])).reset_index(drop=True)
    starts = np.cumsum([0, *map(len, parts)])
    columns = dict(frame.items())
    for part, start in zip(parts, starts, strict=False):
        source = np.arange(len(frame))
        source[start : start + len(part)] = len(frame) + part.at_setting
        for name, values in part.settings.items():
            changed = pd.concat([columns[name], values], ignore_index=True).take(source)
            changed.index = frame.index
            columns[name] = changed
    return pd.DataFrame(columns, copy=False)


def split_by_part(values: np.ndarray, parts: Sequence[Cells]) -> list[np.ndarray]:
    return np.split(values, np.cumsum([len(part) for part in parts[:-1]], dtype=int))
