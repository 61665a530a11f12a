"""Finds out how a model wants each input named and written, by trying it on a few rows.

A function, or an encoder of the user's own, treats a level that it does not know as it treats a made-up one.
"""

import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.data.columns.cleaning import ColumnNeeds, Conventions, clean_column
from reportgen.data.columns.distinct_values import DistinctValues, Unreadable
from reportgen.data.formats.raw_table import RawTable
from reportgen.data.labels import USUAL_MISSING, folded, label_text, name_finder, tidy
from reportgen.intake.matching.column_names import ColumnNames
from reportgen.models.feeding import Feed, Feeder
from reportgen.models.model import DataPreview, Expected, Model
from reportgen.progress import waiting_for_model
from reportgen.spec.limits import MAX_LEVELS

_FEW_ROWS = 200
_TRIAL = "score some trial rows"
# Of several lengths and cases, so that a model that hashes or measures its text tells them apart.
_MADE_UP = ("Qxz", "no such level", "ZQ-000000000000000000000")
_MOST_LEVELS, _MOST_CODES = 100, 20
_ROWS_PER_PROBE, _FEWEST_ROWS = 1_000, 10
_ROUNDING = 1e-6
_WHOLE = re.compile(r"-?\d{1,18}")


def preview_of(raw: RawTable, naming: ColumnNames, conventions: Conventions) -> DataPreview:
    columns = [None if name is None else raw.columns[naming.positions[name]] for name, _ in naming.feeds]

    @cache
    def values(position: int) -> list[object]:
        column = columns[position]
        try:
            found = [] if column is None else DistinctValues.of(column).values[:MAX_LEVELS].tolist()
        except Unreadable:
            return []
        return [value for value in found if value != ""]

    def declared(position: int) -> list[object]:
        order = naming.spec.feature_options(naming.feeds[position][0] or "").order
        if order and all(re.fullmatch(r"0|-?[1-9]\d*", level) for level in order):
            return [int(level) for level in order]
        dtype = getattr(columns[position], "dtype", None)
        return list(order or (dtype.categories if isinstance(dtype, pd.CategoricalDtype) else ()))

    @cache
    def rows() -> pd.DataFrame | None:
        table, feeds = {}, []
        for (name, model_name), column in zip(naming.feeds, columns, strict=True):
            if name is not None and column is not None:
                words = naming.spec.data.special_words(name)
                wanted = ColumnNeeds(naming.spec.feature_options(name).kind, not_numbers=words)
                try:
                    table[name] = clean_column(column.iloc[:_FEW_ROWS], wanted, conventions).values
                except Unreadable:
                    return None  # reported when the whole column is read
            feeds.append(Feed(name, model_name, as_given(column, Expected())))
        return Feeder(tuple(feeds))(pd.DataFrame(table))

    return DataPreview(len(columns), values, declared, rows)


def as_given(column: pd.Series | None, expected: Expected) -> Expected:
    """A pandas category keeps its dtype when the model says nothing about that input."""
    if expected.kind is None and column is not None and isinstance(column.dtype, pd.CategoricalDtype):
        return replace(expected, dtype=column.dtype)
    return expected


def spellings_asked(model: Model, naming: ColumnNames, preview: DataPreview) -> dict[int, str]:
    """A function stores no names, but its errors say which it looked for: `age` where the data has `AGE`."""
    asked: dict[int, str] = {}
    if (frame := preview.rows()) is None or len(naming.inputs) < preview.width:
        return asked
    finder, names = name_finder(frame.columns), list(frame.columns)
    for _ in names:
        missed = _names_missed(model, frame.set_axis(names, axis=1).copy())
        found = {finder.one(name): name for name in missed}
        new = {
            place: name
            for place, name in found.items()
            if place is not None and name not in names and naming.positions[naming.inputs[place]] not in asked
        }
        if not new:
            break
        for place, name in new.items():
            names[place] = asked[naming.positions[naming.inputs[place]]] = name
    return asked


def _names_missed(model: Model, frame: pd.DataFrame) -> list[str]:
    try:
        with warnings.catch_warnings(action="ignore"), waiting_for_model(_TRIAL):
            model.predict(frame)
    except (Exception, SystemExit) as error:
        return [single or double for single, double in re.findall(r"'([^']+)'|\"([^\"']+)\"", str(error))]
    return []


def probed(model: Model, preview: DataPreview, stored: Sequence[Expected]) -> list[Expected]:
    expected = list(stored)
    if model.encode or all(entry.kind for entry in stored) or (rows := preview.rows()) is None:
        return expected
    dates = [place for place, entry in enumerate(stored) if _is_iso_text(entry, rows, preview, place)]
    if dates and outputs_or_none(model, rows) is None:
        as_text = rows.assign(**{rows.columns[p]: rows.iloc[:, p].dt.strftime("%Y-%m-%d") for p in dates})
        if outputs_or_none(model, as_text) is not None:
            rows = as_text
            for place in dates:
                expected[place] = Expected(dtype="date text")
    unknown = [place for place, entry in enumerate(stored) if entry.kind is None]
    levels = {place: _levels_in(rows.iloc[:, place], preview.values(place)) for place in unknown}
    rows = rows.copy()  # joins the columns of one type, which makes taking rows far faster
    codes = {
        place: found for place, found in levels.items() if found and rows.dtypes.iloc[place].kind in "iu"
    }
    used = _used_as_numbers(model, rows, codes)
    for place, found in levels.items():
        if found and place not in used:
            expected[place] = _SpellingProbe(model, rows, place).expected(found) or expected[place]
    return expected


def _used_as_numbers(model: Model, rows: pd.DataFrame, levels: Mapping[int, list[list[Any]]]) -> set[int]:
    """The whole-number columns that move the output as they are. One call tries them all."""
    if not levels:
        return set()
    size = min(len(rows), _FEWEST_ROWS)
    # The rows twice as they are, and then once for each column, with that column's next value.
    frame = rows.take(np.tile(np.arange(size), 2 + len(levels))).reset_index(drop=True)
    for block, (place, found) in enumerate(levels.items(), 2):
        values, column = np.sort(np.ravel(found)), frame.iloc[:, place].copy()
        following = np.searchsorted(values, column.iloc[:size].fillna(0), side="right") % len(values)
        column.iloc[block * size : (block + 1) * size] = pd.array(values[following], dtype=column.dtype)
        frame.isetitem(place, column)
    if (outputs := outputs_or_none(model, frame)) is None:
        return set()
    first, *others = outputs.reshape(2 + len(levels), -1)
    is_repeatable, *unmoved = (_are_alike(other, first) for other in others)
    return {place for place, is_same in zip(levels, unmoved, strict=True) if is_repeatable and not is_same}


def _are_alike(outputs: Floats, others: Floats) -> bool:
    return bool(np.allclose(outputs, others, rtol=_ROUNDING, atol=0, equal_nan=True))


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


def outputs_or_none(model: Model, rows: pd.DataFrame) -> Floats | None:
    try:
        with warnings.catch_warnings(action="ignore"), waiting_for_model(_TRIAL):
            return np.asarray(model.predict(rows.copy()), dtype=float).reshape(len(rows), -1)
    except (Exception, SystemExit):
        return None  # such a model refuses what it does not know, and scoring will show it


@dataclass(frozen=True)
class _SpellingProbe:
    model: Model
    rows: pd.DataFrame
    place: int

    def expected(self, levels: list[list[Any]]) -> Expected | None:
        """Levels are listed only if the model ignores the data's spelling and responds to another."""
        written = [spelling for level in levels for spelling in level]
        # A model that computes with a number refuses a word there, which two rows show at little cost.
        if not isinstance(written[0], str) and self._outputs([_MADE_UP[0], written[0]], 1) is None:
            return None
        known = self._known(written)
        if known is None:
            return None
        unknown = [level for level in levels if known.isdisjoint(level)]
        known |= self._known([form for level in unknown for form in _respellings(level[0])]) or set()
        usual = [[form for form in (*level, *_respellings(level[0])) if form in known] for level in levels]
        words = [folded(str(level[0])) for level, forms in zip(levels, usual, strict=True) if not forms]
        blanks = tuple(word for word in words if word in USUAL_MISSING)
        blanks = blanks if blanks and self._known([np.nan]) else ()
        # Padding is taken off in any case, so a padded spelling that the model ignores does not count.
        needs_respelling = any(
            forms and any(spelling not in known for spelling in level if spelling == _tidied(spelling))
            for level, forms in zip(levels, usual, strict=True)
        )
        if not needs_respelling:
            is_text = isinstance(written[0], str)
            return Expected(blank_words=blanks, ignores_levels=is_text and len(levels) > 1 and not known)
        found = [forms[0] for forms in usual if forms]
        as_found = type(found[0]) if all(_WHOLE.fullmatch(str(level[0])) for level in levels) else _tidied
        rest = [as_found(level[0]) for level, forms in zip(levels, usual, strict=True) if not forms]
        kept = [level for level in rest if folded(str(level)) not in blanks]
        return Expected("categorical", (*found, *kept), blank_words=blanks)

    def _known(self, values: Sequence[Any]) -> set[Any] | None:
        """The values that the model tells from made-up ones. None if the probe shows nothing."""
        if not values:
            return set()
        tried = [*_MADE_UP, *values]
        size = min(len(self.rows), max(_FEWEST_ROWS, _ROWS_PER_PROBE // len(tried)))
        if (outputs := self._outputs(tried, size)) is None:
            return None
        alike = [_are_alike(row, outputs[0]) for row in outputs]
        if not all(alike[: len(_MADE_UP)]):
            return None
        return {value for value, is_alike in zip(tried, alike, strict=True) if not is_alike}

    def _outputs(self, values: Sequence[Any], size: int) -> Floats | None:
        """For each value, the outputs of the first `size` rows with it."""
        frame = self.rows.take(np.tile(np.arange(size), len(values))).reset_index(drop=True)
        frame[frame.columns[self.place]] = pd.Series(values).repeat(size).reset_index(drop=True)
        outputs = outputs_or_none(self.model, frame)
        return None if outputs is None else outputs.reshape(len(values), -1)


def _tidied(value: Any) -> Any:
    return tidy(value) if isinstance(value, str) else value
