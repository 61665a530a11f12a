"""Transform once: which transformed columns a feature owns, and what each setting puts in them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints, Mask
from reportgen.sweep.fast.queries import Queries, split_by_part

_PROBE_VALUES = 2**23
_CACHE_BYTES = 2**28
_Cached = tuple[Ints, tuple[np.ndarray, ...]]  # each row's place in the arrays, or -1, and the arrays


@dataclass(frozen=True)
class Patch:
    owned: Mask  # by transformed column
    values: Floats  # settings by transformed columns; only the owned ones mean anything


def find_patches(
    encode: Callable[[Sequence[Queries]], Floats], matrix: Floats, all_settings: Sequence[pd.DataFrame]
) -> Iterator[Patch | None]:
    """None where a setting does not put the same values in every row's columns."""
    # These rows show two values of each column that varies, so no column of the feature can stay hidden.
    varied_rows = np.union1d(0, differ(matrix, matrix[0]).argmax(axis=0))
    together = max(1, _PROBE_VALUES // max(matrix.shape[1], 500) // max(matrix.shape[1], 1))
    for start in range(0, len(all_settings), together):
        probes = [_probe(settings, varied_rows) for settings in all_settings[start : start + together]]
        for probe, encoded in zip(probes, split_by_part(encode(probes), probes), strict=True):
            owned = np.asarray(differ(encoded, matrix[probe.at_row]).any(axis=0))
            values = encoded[: len(probe.settings)]
            yield None if differ(encoded, values[probe.at_setting])[:, owned].any() else Patch(owned, values)


def _probe(settings: pd.DataFrame, varied_rows: Ints) -> Queries:
    """The first row under every setting, then each of `varied_rows` under the first setting."""
    picks = np.arange(len(settings))
    return Queries(
        settings, np.r_[np.zeros_like(picks), varied_rows], np.r_[picks, np.zeros_like(varied_rows)]
    )


def differ(first: Floats, second: Floats) -> Mask:
    return (first != second) & ~(np.isnan(first) & np.isnan(second))


class RowCache:
    """Arrays with an entry for each row of a table, computed when first asked for and kept while they fit."""

    def __init__(self, row_count: int, compute: Callable[[Ints], tuple[np.ndarray, ...]]) -> None:
        self._compute = compute
        self._empty: _Cached = (np.full(row_count, -1, dtype=np.int32), ())
        self._state: _Cached = self._empty  # only ever replaced whole, so threads need no lock

    def __getitem__(self, rows: Ints) -> tuple[np.ndarray, ...]:
        places, arrays = self._state
        if (places[rows] < 0).any():
            if sum(array.nbytes for array in arrays) > _CACHE_BYTES:
                places, arrays = self._empty
            missing = np.unique(rows[places[rows] < 0])
            places, added = places.copy(), self._compute(missing)
            places[missing] = places.max() + 1 + np.arange(len(missing))
            arrays = tuple(map(np.concatenate, zip(arrays, added, strict=True))) if arrays else added
            self._state = places, arrays
        return tuple(array[places[rows]] for array in arrays)
