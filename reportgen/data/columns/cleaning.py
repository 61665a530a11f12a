"""What each column holds: a rule is learned from one table, and can then be applied to any like it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from reportgen.arrays import Floats, Mask
from reportgen.data.columns import dates, numbers
from reportgen.data.columns.dates import DateRule
from reportgen.data.columns.distinct_values import DistinctValues, Unreadable, holds_quantities
from reportgen.data.columns.levels import LevelRule, is_respelled, usual_spellings
from reportgen.data.columns.numbers import NumberRule
from reportgen.data.formats.raw_table import RawTable
from reportgen.data.labels import USUAL_MISSING, folded, quoted
from reportgen.result.effects import Kind
from reportgen.spec.limits import MAX_LEVELS
from reportgen.spec.sources import DataSpec

ColumnRule = NumberRule | DateRule | LevelRule

_EVIDENCE_ROWS = 2_000
_MOST_CODES = 20  # with more distinct numbers than this, a stray word is an error and not a level
_MOST_LEVELS_NAMED = 100  # past this, a level's name could point to a person


@dataclass(frozen=True)
class ColumnNeeds:
    """What the model and the spec ask of a column."""

    kind: Kind | None = None
    levels: tuple[Any, ...] = ()  # that the model knows
    closed: bool = False  # whether those are all that it knows
    spellings: tuple[str, ...] = ()  # of levels, in the spec
    missing: tuple[str, ...] = ()  # words that mean missing here, besides `data.missing`
    not_numbers: tuple[str, ...] = ()  # words that mean missing if the column holds numbers
    date_fix: str = dates.CORRECT_OR_LEVELS  # what to advise where a date is needed and none is found


@dataclass(frozen=True)
class Conventions:
    """How a whole table writes its values."""

    options: DataSpec
    typed: bool
    decimal_usual: str | None
    missing: frozenset[str]  # in lowercase
    decimal_shown: Callable[[], str | None]  # only looked for when a column's own values leave it open

    @classmethod
    def of(cls, table: RawTable, options: DataSpec) -> "Conventions":
        heads = [column.iloc[:_EVIDENCE_ROWS] for column in table.columns]
        shown = cache(lambda: numbers.decimal_shown(heads, table.typed))
        missing = frozenset(["", *map(folded, options.missing or ())])
        return cls(options, table.typed, "." if table.typed else table.decimal, missing, shown)

    @property
    def decimal_stated(self) -> str | None:
        return self.options.decimal or {",": ".", ".": ","}.get(self.options.thousands or "")


@dataclass
class CleanedColumn:
    rule: ColumnRule
    values: pd.Series
    repairs: list[str] = field(default_factory=list)  # each continues "In 'x', …"
    notes: list[str] = field(default_factory=list)


def clean_column(column: pd.Series, needs: ColumnNeeds, conventions: Conventions) -> CleanedColumn:
    """Raises Unreadable."""
    conventions = replace(conventions, missing=conventions.missing.union(needs.missing))
    missing = conventions.missing
    if holds_quantities(column) and needs.kind in (None, "numeric"):
        rule = NumberRule(".", missing, narrow=not conventions.typed)
        return CleanedColumn(rule, rule.apply(column))
    if types.is_datetime64_any_dtype(column) and needs.kind in (None, "date"):
        return CleanedColumn(DateRule(False, missing), column)
    distinct = DistinctValues.of(column)
    if needs.levels:
        return _as_levels(column, distinct, needs, conventions)
    given = ~distinct.among(missing | USUAL_MISSING | {folded(word) for word in needs.not_numbers})
    declared_text = conventions.typed and needs.kind != "numeric" and _is_declared_text(column, distinct)
    truths = ("true", "false", *(("yes", "no") if needs.kind == "numeric" else ()))
    if given.any() and distinct.among(truths)[given].all() and not declared_text:
        return _as_levels(column, distinct, ColumnNeeds(levels=(False, True), closed=True), conventions)
    if needs.kind == "date" or (needs.kind is None and _are_dates(distinct, given, declared_text)):
        stated = conventions.options.day_first
        day_first = dates.is_day_first(distinct) if stated is None else stated
        date_rule = DateRule(day_first, missing, needs.date_fix)
        return CleanedColumn(date_rule, date_rule.apply(column, distinct))
    if declared_text and not (conventions.options.percent and distinct.matching(numbers.PERCENTAGE).any()):
        return _as_levels(column, distinct, needs, conventions)
    return _as_numbers_or_levels(column, distinct, given, needs, conventions)


def _is_declared_text(column: pd.Series, distinct: DistinctValues) -> bool:
    """Codes that a typed format stores as text stay text. Measurements with decimals are numbers even so."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    decimals = distinct.matching(r"-?\d+\.\d+").sum()
    few_decimals = decimals <= max(_MOST_CODES, len(distinct.values) / 2)
    return distinct.values.inferred_type == "string" and few_decimals


def _are_dates(distinct: DistinctValues, given: Mask, declared_text: bool) -> bool:
    rows = distinct.counts[given]
    like_dates = dates.look_like_dates(distinct) | dates.are_placeholders(distinct)
    return not declared_text and rows[like_dates[given]].sum() > 0.9 * rows.sum()


def _as_numbers_or_levels(
    column: pd.Series, distinct: DistinctValues, given: Mask, needs: ColumnNeeds, conventions: Conventions
) -> CleanedColumn:
    stated = conventions.decimal_stated
    percent = None if needs.kind == "categorical" else conventions.options.percent
    readings = {mark: numbers.parse(distinct, mark, percent) for mark in stated or ".,"}
    is_number = given & np.any([~np.isnan(values) for values in readings.values()], axis=0)
    if needs.kind != "numeric":
        is_code = distinct.matching(r"0\d+").any()
        if is_code or not _are_numbers(distinct, given, is_number, needs):
            return _as_levels(column, distinct, needs, conventions)
    decimal = stated or numbers.choose_decimal(
        distinct, readings, conventions.decimal_shown, conventions.decimal_usual
    )
    if needs.kind == "categorical":
        return _as_numbered_levels(column, distinct, readings[decimal][given], needs, conventions)
    numbers.require_one_currency(distinct)
    if percent:
        numbers.require_one_scale(distinct, np.where(given, readings[decimal], np.nan))
    words = {folded(word) for word in needs.not_numbers}
    rule = NumberRule(decimal, conventions.missing | words, not conventions.typed, percent)
    cleaned = CleanedColumn(rule, rule.apply(column, distinct))
    if (blanked := ~given & ~distinct.among({"", "na"})).any():
        cleaned.repairs.append(f"{quoted(distinct.examples(blanked))} was read as a missing value.")
    return cleaned


def _are_numbers(distinct: DistinctValues, given: Mask, is_number: Mask, needs: ColumnNeeds) -> bool:
    """A few words among many numbers are more likely slips than levels, and the user is asked."""
    if (is_number == given).all():
        return bool(given.any() or distinct.among({""}).all())
    nearly = is_number | distinct.matching(numbers.PERCENTAGE)
    share = distinct.counts[nearly].sum() / distinct.counts[given].sum()
    if distinct.matching(numbers.RANGE).sum() > 1:
        return False  # bands, some of which may be one number wide
    words = distinct.counts[given & ~nearly].sum()
    slips = is_number.any() and (share >= 0.98 or (words == 1 and share >= 0.9))
    if needs.kind is None and (slips or (share > 0.5 and nearly.sum() > _MOST_CODES)):
        problem = numbers.not_numbers(distinct, given & ~is_number)
        raise Unreadable(problem.cause, f"{problem.fix} If these are levels, give it `kind: categorical`.")
    return False


def _as_numbered_levels(
    column: pd.Series, distinct: DistinctValues, values: Floats, needs: ColumnNeeds, conventions: Conventions
) -> CleanedColumn:
    """Codes stay numbers, unless that would make one level of two, such as 1.1 and 1.10."""
    known = np.unique(values)
    whole = (known == np.trunc(known)).all()
    if holds_quantities(column) or not (abs(known) < 2**53).all() or (len(known) < len(values) and not whole):
        return _as_levels(column, distinct, needs, conventions)
    levels = tuple((known.astype(int) if whole else known).tolist())
    return _as_levels(column, distinct, ColumnNeeds(levels=levels, closed=True), conventions)


def _as_levels(
    column: pd.Series, distinct: DistinctValues, needs: ColumnNeeds, conventions: Conventions
) -> CleanedColumn:
    if len(distinct.values) > MAX_LEVELS:
        cause = f"has {len(distinct.values):,} different values; the limit for levels is {MAX_LEVELS:,}."
        raise Unreadable(cause, "If it is an identifier, list the model's other columns in `model.inputs`.")
    ordered = isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered
    order = tuple(column.dtype.categories) if ordered else ()
    others = usual_spellings(distinct, needs.spellings)
    rule = LevelRule(needs.levels, others, conventions.missing, needs.closed, order)
    cleaned = CleanedColumn(rule, rule.apply(column, distinct))
    values = distinct.values.tolist()
    levels = rule.levels_of(values)
    if all(isinstance(value, str) and value.startswith(" ") for value in values):
        values = [value[1:] for value in values]  # the space after each comma is no spelling
    changes = [pair for pair in zip(values, levels, strict=True) if is_respelled(*pair)]
    if blanked := [value for value, level in changes if level is None]:
        cleaned.repairs.append(f"{quoted(blanked)} was read as a missing value.")
    if respelled := [(value, level) for value, level in changes if level is not None]:
        value, level = respelled[0]
        may_name = len(values) <= _MOST_LEVELS_NAMED
        example = f", such as {quoted([value])} as {quoted([level])}" if may_name else ""
        cleaned.repairs.append(f"other spellings of a level were read as that level{example}.")
    doubtful = [level for key, level in others.items() if key in USUAL_MISSING - conventions.missing]
    if doubtful and not needs.closed:
        cleaned.notes.append(f"{quoted(doubtful)} is kept as a level of its own, and not read as missing.")
    return cleaned
