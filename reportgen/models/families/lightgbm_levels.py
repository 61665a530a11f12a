"""LightGBM stores its lists of levels in column order, but not their columns. The data shows those."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.data.labels import USUAL_MISSING, TextMatcher, folded, label_finder, label_text, quoted
from reportgen.models.model import NUMERIC, DataPreview, Expected, category_of

_MOST_VALUES = 200
_IMPOSSIBLE = -1e6
_UNREADABLE = 3  # the misfit of a column in which no value can be read
_CLEAR_LEAD = 0.5  # by which a column must fit a list better than any other does
_TRUTH = {"true": "1", "yes": "1", "false": "0", "no": "0"}


@dataclass(frozen=True)
class _Column:
    seen: dict[str, Any] | None  # in training: the range, and a category's codes; None if it never varied
    preview: DataPreview
    position: int

    @cached_property
    def values(self) -> list[Any]:
        return self.preview.values(self.position)[:_MOST_VALUES]

    @cached_property
    def numbers(self) -> Floats:
        texts = pd.Series([folded(label_text(value)) for value in self.values], dtype=object)
        given = texts[~texts.isin(USUAL_MISSING)].map(lambda text: _TRUTH.get(text, text))
        return pd.to_numeric(given, errors="coerce").to_numpy(dtype=float)

    def codes(self, finder: TextMatcher) -> Floats:
        places = ((finder.one(value), folded(label_text(value))) for value in self.values)
        return np.array([p for p, text in places if p is not None or text not in USUAL_MISSING], dtype=float)

    def gain(self, levels: Sequence[Any], finder: TextMatcher) -> float:
        """How much more the column looks like training as codes of these levels than as plain numbers."""
        if self.seen:
            low, high = self.seen["min_value"], self.seen["max_value"]
            if not -1 <= low <= high < len(levels) or low % 1 or high % 1:
                return _IMPOSSIBLE
        codes, declared = self.codes(finder), self.preview.declared(self.position)
        is_declared = bool(declared) and all(map(finder.all, declared))
        is_category = bool(self.seen and self.seen["values"])
        evidence = self._misfit(self.numbers) - self._misfit(codes) - _UNREADABLE * _share_unread(codes)
        return evidence + 2 * is_declared + is_category

    def _misfit(self, fed: Floats) -> float:
        read = fed[~np.isnan(fed)]
        if not self.seen or not len(read):
            return _UNREADABLE * _share_unread(fed)
        if trained := set(self.seen["values"]) - {-1}:
            apart = 2 * len(trained ^ set(read)) / len(trained | set(read))
        else:
            apart = float(read.min() != self.seen["min_value"]) + float(read.max() != self.seen["max_value"])
        return _UNREADABLE * _share_unread(fed) + apart

    def is_changed_by(self, finder: TextMatcher) -> bool:
        return bool(self.seen) and not np.array_equal(self.codes(finder), self.numbers)


def _share_unread(fed: Floats) -> float:
    return float(np.isnan(fed).mean()) if len(fed) else 0.0


def expectations(estimator: Any, preview: DataPreview) -> list[Expected]:
    booster = getattr(estimator, "booster_", estimator)
    header, lists = booster.dump_model(num_iteration=1), booster.pandas_categorical or []
    names = header["feature_names"]
    columns = [_Column(header["feature_infos"].get(name), preview, place) for place, name in enumerate(names)]
    expected = [
        Expected("categorical", dtype=float) if column.seen and column.seen["values"] else NUMERIC
        for column in columns
    ]
    finders = [label_finder(levels) for levels in lists]
    gains = np.full((len(lists), len(columns)), _IMPOSSIBLE)
    for index, levels in enumerate(lists):
        for place in range(index, len(columns) - len(lists) + index + 1):
            gains[index, place] = columns[place].gain(levels, finders[index])
    for levels, finder, totals in zip(lists, finders, _best_totals(gains), strict=True):
        chosen = int(totals.argmax())
        expected[chosen] = category_of(levels)
        close = np.flatnonzero(totals > totals[chosen] - _CLEAR_LEAD)
        if len(close) > 1 and any(columns[place].is_changed_by(finder) for place in close):
            caveat = (
                f"LightGBM does not store which of {quoted(names[place] for place in close)} was a category, "
                f"and {names[chosen]!r} was assumed. An `order` for the right one settles it."
            )
            expected[chosen] = replace(expected[chosen], caveat=caveat)
    return expected


def _best_totals(gains: Floats) -> Floats:
    """For each list and column, the most that all lists can gain, in order, with that list at that column."""
    both_ways = _best_so_far(gains) + _best_so_far(gains[::-1, ::-1])[::-1, ::-1]
    return (both_ways - gains).round(6)  # so that ties are exact, and each goes to the earlier column


def _best_so_far(gains: Floats) -> Floats:
    totals = gains.copy()
    for index in range(1, len(totals)):
        totals[index] += np.append(_IMPOSSIBLE, np.maximum.accumulate(totals[index - 1])[:-1])
    return totals
