"""Reads each column as the model and the spec need it, and says what had to be mended."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from reportgen.data.columns.cleaning import CleanedColumn, ColumnNeeds, ColumnRule, Conventions, clean_column
from reportgen.data.columns.dates import CORRECT_PERIODS, DateRule
from reportgen.data.columns.distinct_values import DistinctValues, Unreadable, unreadable_in
from reportgen.data.columns.levels import LevelRule
from reportgen.data.formats.raw_table import RawTable
from reportgen.data.labels import USUAL_MISSING, folded, label_finder, quoted
from reportgen.errors import InputError, Problem
from reportgen.intake.matching.column_names import ColumnNames
from reportgen.intake.matching.probing import as_given
from reportgen.models.feeding import Feed
from reportgen.models.model import Expected
from reportgen.spec import Spec
from reportgen.spec.analysis import AttributeSpec
from reportgen.wording import count, listing, percent

# Past these sizes, text columns that the audit does not need are let go.
_ROWS_KEPT_WHOLE, _COLUMNS_KEPT_WHOLE = 200_000, 200
_HEAD_ROWS = 2_000
_FEWEST_IDENTIFIERS = 50
_ROWS_TO_NAME_A_LEVEL = 5
_IGNORED = (
    "On trial rows, the model answered every level of {!r} as it does a made-up one. "
    "Either it makes no use of that input, or it knows the levels by other names."
)
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|ssn)$|^id[\W_]|^index$|^Unnamed: )|[a-z](Id|ID)$")


@dataclass
class MatchedColumns:
    columns: dict[str, pd.Series] = field(default_factory=dict)
    rules: dict[str, ColumnRule] = field(default_factory=dict)
    feeds: list[Feed] = field(default_factory=list)
    unseen: list[str] = field(default_factory=list)  # inputs with levels that the model never saw
    infinite: list[str] = field(default_factory=list)  # inputs with infinite values
    repairs: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    @property
    def advice(self) -> str:
        """The likely causes, should the model fail."""
        gaps = [feed.column for feed in self.feeds if feed.has_missing]
        causes = [f"infinite values in {quoted(self.infinite)}"] * bool(self.infinite)
        causes += [f"missing values in {quoted(gaps)}"] * bool(gaps)
        if dates := [f.column for f in self.feeds if isinstance(self.rules.get(f.column or ""), DateRule)]:
            causes.append(f"dates in {quoted(dates)} (passed as text only with `kind: categorical`)")
        causes += [f"levels that it never saw in {listing(self.unseen)}"] * bool(self.unseen)
        advice = f"The data has {listing(causes)}; if the model cannot take them, fill or remove them."
        return advice if causes else ""


def match_columns(
    raw: RawTable,
    naming: ColumnNames,
    conventions: Conventions,
    expected: Sequence[Expected],
    target: ColumnNeeds,
) -> MatchedColumns:
    """Takes the columns out of `raw` as it goes, so that the table is never in memory twice."""
    spec, matched = naming.spec, MatchedColumns()
    is_small = raw.rows <= _ROWS_KEPT_WHOLE and len(naming.others) <= _COLUMNS_KEPT_WHOLE
    of_input = {name: entry for (name, _), entry in zip(naming.feeds, expected, strict=True)}
    model_names, feeds = dict(naming.feeds), {}
    for name, position in sorted((naming.positions | naming.others).items(), key=lambda entry: entry[1]):
        column, raw.columns[position] = raw.columns[position], pd.Series(dtype=float)
        if name == spec.data.id and name not in of_input:
            continue  # `explain` and `reasons` read it as text, and an audit has no use for it
        if name in naming.others:
            if is_small or column.dtype.kind in "iuf":
                _keep_if_cheap(matched, name, column, conventions)
            continue
        needs = _needs(spec, name, of_input.get(name, Expected()))
        if name == spec.data.target:
            needs = replace(target, not_numbers=needs.not_numbers)
        try:
            with unreadable_in(raw.name, name):
                _refuse_words_for_codes(column, of_input.get(name, Expected()))
                cleaned = clean_column(column, needs, conventions)
            if name in of_input:
                _refuse_identifier(spec, name, cleaned.values)
                _count_unseen(matched, spec, name, cleaned.values, of_input[name], raw.name)
                _note_odd_values(matched, name, cleaned.values)
                if of_input[name].ignores_levels and name in naming.stated_inputs:
                    matched.notes.append(_IGNORED.format(name))
                feeds[name] = _feed(name, model_names[name], column, cleaned, of_input[name], raw.in_memory)
        except InputError as error:
            matched.problems += error.problems
            continue
        matched.columns[name], matched.rules[name] = cleaned.values, cleaned.rule
        matched.repairs += [f"In {name!r}, {repair}" for repair in cleaned.repairs]
        matched.notes += [f"In {name!r}, {note}" for note in cleaned.notes if name != spec.data.target]
    matched.feeds = [feeds.get(name or "") or Feed(None, model_name) for name, model_name in naming.feeds]
    for feed in matched.feeds:
        blank = feed.expected.blank
        if feed.has_missing and isinstance(blank, str) and blank:
            matched.repairs.append(f"In {feed.column!r}, the model was given {blank!r} for a missing value.")
    return matched


def _keep_if_cheap(matched: MatchedColumns, name: str, column: pd.Series, conventions: Conventions) -> None:
    with suppress(Unreadable):
        is_long_text = column.dtype.kind == "O" and len(column) > _HEAD_ROWS
        if is_long_text and DistinctValues.of(column.iloc[:_HEAD_ROWS]).counts.max(initial=0) == 1:
            return  # an identifier, or free text
        matched.columns[name] = clean_column(column, ColumnNeeds(), conventions).values


def _needs(spec: Spec, name: str, expected: Expected) -> ColumnNeeds:
    feature, attribute = spec.feature_options(name), spec.sensitive_attributes.get(name, AttributeSpec())
    is_quantity = name in (spec.data.weight, spec.data.recorded_scores, spec.model.score_column)
    kind = expected.kind or feature.kind or ("numeric" if attribute.bands else None)
    if name not in (spec.model.inputs or ()) and (for_role := _needs_for_role(spec, name)):
        return for_role
    unknown_words = [word for word in attribute.unknown if not re.fullmatch(r"[-+]?[\d.]+", word)]
    return ColumnNeeds(
        "numeric" if is_quantity else kind,
        () if is_quantity else expected.levels,
        expected.closed,
        spellings=(*(feature.order or ()), *([attribute.reference] if attribute.reference else ())),
        missing=expected.blank_words,
        not_numbers=(*unknown_words, *spec.data.special_words(name)),
    )


def _needs_for_role(spec: Spec, name: str) -> ColumnNeeds | None:
    period, decision = spec.data.period, spec.data.decision
    if period and period.every and name == period.column:
        return ColumnNeeds("date", date_fix=CORRECT_PERIODS)
    if decision and name == decision.column and name not in spec.sensitive_attributes:
        return ColumnNeeds(missing=tuple(USUAL_MISSING - {"none", *map(folded, decision.favorable)}))
    if name in spec.attribute_columns(*spec.probable_attributes):
        return ColumnNeeds("numeric", not_numbers=tuple(spec.data.special_words(name)))
    return ColumnNeeds("numeric") if name in spec.data.other_outcomes else None


def is_identifier(name: str, values: pd.Series) -> bool:
    """Whether nearly every row has its own value: as text, or as a whole number under a name such as `id`."""
    could_be = values.dtype == "category" or (values.dtype.kind in "iu" and _ID_NAME.search(name))
    return bool(could_be and values.nunique() >= max(_FEWEST_IDENTIFIERS, 0.95 * values.count()))


def _refuse_identifier(spec: Spec, name: str, values: pd.Series) -> None:
    gets_a_curve = spec.features is None or name in spec.features
    is_quantity = spec.feature_options(name).kind == "numeric"
    if not (gets_a_curve or spec.model.train) or is_quantity or not is_identifier(name, values):
        return
    cause = f"{name!r} looks like an identifier, with {values.nunique():,} values in {len(values):,} rows."
    fix = "List the real inputs in `model.inputs` or, if the model takes it, the others in `features`."
    if name in (spec.features or ()):
        fix = "Remove it from `features` and, unless the model takes it, from `model.inputs`."
    if pd.to_numeric(values.dropna().iloc[:20].astype(object), errors="coerce").notna().all():
        fix += " If it is a quantity, give it `kind: numeric`."
    raise InputError(spec.problem(("features", name) if spec.features else ("model", "inputs"), cause, fix))


def _refuse_words_for_codes(column: pd.Series, expected: Expected) -> None:
    """Words in every row where the model takes numbers mean that it was saved without its encoder."""
    if expected.kind != "numeric" or column.dtype.kind != "O":
        return
    distinct = DistinctValues.of(column.iloc[:_HEAD_ROWS])
    words = ~distinct.among({"", "true", "false", "yes", "no", *USUAL_MISSING})
    if words.sum() > 1 and distinct.matching(r"\pL.*")[words].all():
        examples = quoted(distinct.examples(words)[:3])
        cause = f"holds words such as {examples}, but the model takes numbers there."
        fix = "Export the codes that it was trained on, or save it in a pipeline with its encoder."
        raise Unreadable(cause, fix)


def _note_odd_values(matched: MatchedColumns, name: str, values: pd.Series) -> None:
    if not values.count():
        matched.notes.append(
            f"The input {name!r} is missing in every row. Check that the export is complete."
        )
    elif values.dtype.kind == "f" and np.isinf(values).any():
        matched.infinite.append(name)


def _count_unseen(
    matched: MatchedColumns, spec: Spec, name: str, values: pd.Series, expected: Expected, data_name: str
) -> None:
    if not expected.closed:
        return
    finder, rows = label_finder(expected.levels), values.value_counts()
    unseen = rows[[finder.one(level) is None for level in rows.index]]
    total = int(unseen.sum())
    if total > rows.sum() / 2:
        share = percent(total / rows.sum())
        cause = f"In {share} of the rows, {name!r} holds levels that the model never saw"
        fix = f"It knows {quoted(expected.levels)}. " * bool(expected.levels)
        fix += "Check that this is the right column, coded as it was in training."
        raise InputError(Problem(f"{cause}: {quoted(unseen.index)}.", fix, data_name))
    if total:
        smallest = spec.report.min_cell or 1
        common = unseen.index[unseen >= max(smallest, 1 if len(rows) <= 100 else _ROWS_TO_NAME_A_LEVEL)]
        share = percent(total / len(values))
        amount = f"{count(total, 'row')} ({share})" if total >= smallest else "a few rows"
        such_as = f" ({quoted(common)})" if len(common) else ""
        matched.notes.append(
            f"The model never saw {count(len(unseen), 'level')} of {name!r}{such_as}, found in {amount}. "
            "Its outputs for those rows rest on no training data."
        )
        matched.unseen.append(f"{name!r} ({quoted(unseen.index)})")


def _feed(
    name: str, model_name: Any, raw: pd.Series, cleaned: CleanedColumn, expected: Expected, in_memory: bool
) -> Feed:
    rule, spellings = cleaned.rule, {}
    if isinstance(rule, LevelRule):
        expected, spellings = as_given(raw, expected), dict(zip(rule.shown, rule.known, strict=True))
        if not rule.known and (in_memory or isinstance(raw.dtype, pd.CategoricalDtype)):
            # The caller's function works on the caller's frame, padding and all.
            originals = raw.value_counts(ascending=True).index.tolist()
            spellings = dict(zip(rule.levels_of(originals), originals, strict=True))
            spellings |= {value: value for value in originals}
        if in_memory and raw.dtype.kind == "O" and (expected.two_blanks or expected.kind is None):
            expected = _with_blank_of(raw, expected)
    spellings = {shown: stored for shown, stored in spellings.items() if shown != stored}
    return Feed(name, model_name, expected, spellings, bool(cleaned.values.hasnans))


def _with_blank_of(raw: pd.Series, expected: Expected) -> Expected:
    """A frame that has only None for a missing value, or only NaN, shows which the model is to get."""
    are_none = {value is None for value in raw[raw.isna()]}
    if are_none == {True}:
        return replace(expected, blank=None, two_blanks=False, dtype=expected.dtype or object)
    return replace(expected, blank=np.nan, two_blanks=False) if are_none == {False} else expected
