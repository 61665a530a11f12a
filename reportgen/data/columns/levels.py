"""Levels of a category, each in one spelling."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from reportgen.data.columns.distinct_values import DistinctValues
from reportgen.data.labels import USUAL_MISSING, label_finder, label_text, tidy, unstopped


def _key(value: Any) -> str:
    """Equal for spellings of one level. `01` and `1` may be two codes, but `1.0` is `1`."""
    return re.sub(r"^(-?\d+)[.,]00?$", r"\1", unstopped(label_text(value)))


def _sorted(levels: Collection[Any]) -> list[Any]:
    return sorted(levels, key=lambda level: (1, level) if isinstance(level, str) else (0, level))


@dataclass(frozen=True)
class LevelRule:
    known: tuple[Any, ...]  # levels that the model stores, or that stand for themselves
    others: Mapping[str, Any]  # the spelling of every other level that was seen, by its key
    missing: frozenset[str]  # in lowercase
    closed: bool  # whether `known` is the model's whole list, so that an `NA` outside it means missing
    order: tuple[Any, ...] = ()  # of an ordered category
    labels: Mapping[Any, str] = field(default_factory=dict)  # the level that each code of the file stands for

    @property
    def shown(self) -> list[Any]:
        """The known levels as the table holds them: without padding, unless only that tells two apart."""
        tidied = [tidy(level) if isinstance(level, str) else level for level in self.known]
        times = Counter(tidied)
        return [neat if times[neat] == 1 else level for neat, level in zip(tidied, self.known, strict=True)]

    def levels_of(self, values: Sequence[Any]) -> list[Any]:
        """The level that each value stands for, or None if it is missing."""
        finder, shown = label_finder(self.known), self.shown
        missing = {_key(text) for text in self.missing}
        levels: list[Any] = []
        for value in (self.labels.get(value, value) for value in values):
            key = _key(value)
            if key in missing:
                levels.append(None)
            elif (position := finder.one(value)) is not None:
                levels.append(shown[position])
            elif self.closed and key in USUAL_MISSING:
                levels.append(None)
            else:
                levels.append(self.others.get(key, tidy(value) if isinstance(value, str) else value))
        return levels

    def apply(self, column: pd.Series, distinct: DistinctValues | None = None) -> pd.Series:
        distinct = distinct or DistinctValues.of(column)
        levels = self.levels_of(distinct.values.tolist())
        present = _sorted({level for level in levels if level is not None})
        if self.order:
            places = label_finder(self.order)
            present.sort(key=lambda level: (places.all(level) or [len(self.order)])[0])
        code_of = {level: code for code, level in enumerate(present)}
        codes = distinct.spread(np.array([code_of.get(level, -1) for level in levels], dtype=np.int32), -1)
        return pd.Series(pd.Categorical.from_codes(codes, present, ordered=bool(self.order)))


def usual_spellings(distinct: DistinctValues, preferred: Collection[str]) -> dict[str, Any]:
    """For each level: the spec's spelling if the data has it too, else the commonest without padding."""
    values = distinct.values.tolist()
    all_numbers = all(isinstance(value, int | float) for value in values)
    ranked = []
    for value, rows in zip(values, distinct.counts.tolist(), strict=True):
        text = label_text(value)
        neat = tidy(text)
        level = value if all_numbers else neat
        ranked.append((neat not in preferred, neat != text, -rows, len(neat), neat, _key(value), level))
    return {key: level for *_, key, level in sorted(ranked, key=lambda entry: entry[:5], reverse=True)}


def is_respelled(value: Any, level: Any) -> bool:
    """Whether reading `value` as `level` is worth telling: 10.0 as 10 is not."""
    if level is None:
        return bool(label_text(value).strip())
    if isinstance(level, str):
        return label_text(value) != level
    return _key(value) != _key(level)
