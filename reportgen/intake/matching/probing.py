"""Finds out by trial how a model wants an input written, where it stores nothing that says so.

A function, or an encoder of the user's own, treats a level that it does not know as it treats a made-up one.
"""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.data.columns.distinct_values import USUAL_MISSING
from reportgen.data.labels import folded, label_text, tidy
from reportgen.models.model import DataPreview, Expected, Model

# Of several lengths and cases, so that a model that hashes or measures its text tells them apart.
_MADE_UP = ("Qxz", "no such level", "ZQ-000000000000000000000")
_MOST_LEVELS, _MOST_CODES = 100, 20
_ROWS_PER_TRIAL, _FEWEST_ROWS = 1_000, 10
_ROUNDING = 1e-6
_WHOLE = re.compile(r"-?\d{1,18}")


def probed(model: Model, preview: DataPreview, stored: Sequence[Expected]) -> list[Expected]:
    expected = list(stored)
    if model.encode or all(entry.kind for entry in stored) or (rows := preview.rows()) is None:
        return expected
    dates = [place for place, entry in enumerate(stored) if _is_iso_text(entry, rows, preview, place)]
    if dates and _outputs(model, rows) is None:
        as_text = rows.assign(**{rows.columns[p]: rows.iloc[:, p].dt.strftime("%Y-%m-%d") for p in dates})
        if _outputs(model, as_text) is not None:
            rows = as_text
            for place in dates:
                expected[place] = Expected(dtype="date text")
    for place, entry in enumerate(stored):
        if entry.kind is None and (levels := _levels_in(rows.iloc[:, place], preview.values(place))):
            expected[place] = _Trial(model, rows, place).expected(levels) or expected[place]
    return expected


def _is_iso_text(entry: Expected, rows: pd.DataFrame, preview: DataPreview, place: int) -> bool:
    return (
        entry.kind is None
        and isinstance(rows.columns[place], str)
        and rows.iloc[:, place].dtype.kind == "M"
        and any(re.fullmatch(r"\d{4}-\d\d-\d\d", label_text(value)) for value in preview.values(place)[:20])
    )


def _levels_in(fed: pd.Series, values: Sequence[Any]) -> list[list[Any]]:
    """Each level of a text column, or of a column of few whole numbers, in all the data's spellings."""
    if fed.dtype.kind in "iu":
        texts = {tidy(label_text(value)) for value in values[: _MOST_CODES + 1]}
        is_few = len(values) <= _MOST_CODES
        return [[int(text)] for text in sorted(texts) if is_few and _WHOLE.fullmatch(text)]
    if fed.dtype.kind != "O" or isinstance(fed.dtype, pd.CategoricalDtype) or len(values) > 5 * _MOST_LEVELS:
        return []
    spellings: dict[str, list[Any]] = {}
    for value in values:
        if isinstance(value, str) and value.strip():
            spellings.setdefault(folded(value), []).extend([tidy(value), value])
    return [list(dict.fromkeys(level)) for level in list(spellings.values())[:_MOST_LEVELS]]


def _respellings(value: Any) -> list[Any]:
    if not isinstance(value, str):
        return [str(value)]
    text = tidy(value)
    if _WHOLE.fullmatch(text):
        return [int(text), str(int(text))]
    forms = [text, text.title(), text.capitalize(), text.lower(), text.upper()]
    return list(dict.fromkeys([*forms, f" {text}"]))  # as after the comma of a hand-made CSV file


def _outputs(model: Model, rows: pd.DataFrame) -> Floats | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return np.asarray(model.predict(rows.copy()), dtype=float).reshape(len(rows), -1)
    except (Exception, SystemExit):
        return None  # such a model refuses what it does not know, and scoring will show it


@dataclass(frozen=True)
class _Trial:
    model: Model
    rows: pd.DataFrame
    place: int

    def expected(self, levels: list[list[Any]]) -> Expected | None:
        """It lists levels only if the model ignores a spelling that the data has, and responds to another."""
        written = [spelling for level in levels for spelling in level]
        known = self._known(written)
        if known is None:
            return None
        unknown = [level for level in levels if known.isdisjoint(level)]
        known |= self._known([form for level in unknown for form in _respellings(level[0])]) or set()
        usual = [[form for form in (*level, *_respellings(level[0])) if form in known] for level in levels]
        words = [folded(str(level[0])) for level, forms in zip(levels, usual, strict=True) if not forms]
        blanks = tuple(word for word in words if word in USUAL_MISSING)
        blanks = blanks if blanks and self._known([np.nan]) else ()
        # Padding is taken off in any case, so only a model that wants it is news.
        is_news = any(
            forms and any(spelling not in known for spelling in level if spelling == _tidied(spelling))
            for level, forms in zip(levels, usual, strict=True)
        )
        if not is_news:
            is_text = isinstance(written[0], str)
            return Expected(blank_words=blanks, ignores_levels=is_text and len(levels) > 1 and not known)
        found = [forms[0] for forms in usual if forms]
        as_found = type(found[0]) if all(_WHOLE.fullmatch(str(level[0])) for level in levels) else _tidied
        rest = [as_found(level[0]) for level, forms in zip(levels, usual, strict=True) if not forms]
        kept = [level for level in rest if folded(str(level)) not in blanks]
        return Expected("categorical", (*found, *kept), blank_words=blanks)

    def _known(self, values: Sequence[Any]) -> set[Any] | None:
        """The values that the model tells from made-up ones. None if the trial shows nothing."""
        if not values:
            return set()
        tried = [*_MADE_UP, *values]
        size = min(len(self.rows), max(_FEWEST_ROWS, _ROWS_PER_TRIAL // len(tried)))
        frame = self.rows.take(np.tile(np.arange(size), len(tried))).reset_index(drop=True)
        frame[frame.columns[self.place]] = pd.Series(tried).repeat(size).reset_index(drop=True)
        if (outputs := _outputs(self.model, frame)) is None:
            return None
        outputs = outputs.reshape(len(tried), -1)
        alike = [np.allclose(row, outputs[0], rtol=_ROUNDING, atol=0, equal_nan=True) for row in outputs]
        if not all(alike[: len(_MADE_UP)]):
            return None
        return {value for value, is_alike in zip(tried, alike, strict=True) if not is_alike}


def _tidied(value: Any) -> Any:
    return tidy(value) if isinstance(value, str) else value
