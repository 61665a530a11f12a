"""Keeps codes such as an age of 8888 from being taken for quantities, and says what was assumed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.data.columns.cleaning import ColumnRule
from reportgen.data.columns.numbers import NumberRule, numbers_in
from reportgen.data.columns.special_codes import (
    OLDEST_AGE,
    SuspectedCodes,
    codes_among_bands,
    find_codes,
    looks_like_a_code,
)
from reportgen.data.formats.raw_table import RawTable
from reportgen.data.groups import MOST_NUMBERS_AS_CODES
from reportgen.data.labels import label_text
from reportgen.errors import InputError
from reportgen.intake.matching.column_names import ColumnNames
from reportgen.intake.matching.columns import MatchedColumns
from reportgen.spec import Spec
from reportgen.spec.derived import derived_mentions
from reportgen.spec.limits import MAX_GROUPS
from reportgen.wording import is_age, listing

ValueLabels = Mapping[Any, str]


@dataclass
class SpecialValues:
    spec: Spec  # with the codes that were found, under `data.special` and `unknown`
    caveats: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add_codes(self, name: str, codes: Sequence[float]) -> None:
        data = self.spec.data
        special = {**data.special, name: (*data.special.get(name, ()), *codes)}
        self.spec = self.spec.model_copy(update={"data": data.model_copy(update={"special": special})})

    def add_unknown(self, name: str, levels: Sequence[str]) -> None:
        attributes = dict(self.spec.sensitive_attributes)
        attributes[name] = attributes[name].model_copy(
            update={"unknown": (*attributes[name].unknown, *levels)}
        )
        self.spec = self.spec.model_copy(update={"sensitive_attributes": attributes})


def set_codes_apart(naming: ColumnNames, raw: RawTable, matched: MatchedColumns) -> SpecialValues:
    """Inputs and attributes keep their codes, as special values. In other columns they become missing."""
    spec, found = naming.spec, SpecialValues(naming.spec)
    inputs = {*naming.inputs, *(name for _, name in derived_mentions(spec))}
    for name, rule in matched.rules.items():
        is_input, is_attribute = name in inputs, name in spec.sensitive_attributes
        if is_attribute and (levels := _levels_that_are_codes(spec, name, matched.columns[name])):
            found.add_unknown(name, levels)
            found.caveats.append(
                f"In {name!r}, {listing(levels)} was taken to mean that the value is not known. Those rows "
                "are left out of its groups."
            )
            found.notes.append(_how_to_settle(name, levels))
        if not isinstance(rule, NumberRule):
            continue
        labels = raw.value_labels.get(raw.headers[naming.positions[name]])
        if is_input or is_attribute or name in _other_quantities(spec):
            _examine(found, name, numbers_in(matched.columns[name]), labels, is_input, not raw.is_sample)
        if not (is_input or is_attribute) and (codes := found.spec.data.special_numbers(name)):
            matched.rules[name] = blanking = replace(rule, missing=rule.missing.union(map(label_text, codes)))
            matched.columns[name] = blanking.apply(matched.columns[name])
    return found


def _other_quantities(spec: Spec) -> set[str | None]:
    """The columns besides inputs and attributes that are searched. A weight or an id can be any number."""
    return {spec.data.target, spec.model.score_column, *spec.controls, *spec.data.other_outcomes}


def _examine(
    found: SpecialValues,
    name: str,
    numbers: Floats,
    labels: ValueLabels | None,
    is_input: bool,
    has_every_row: bool,
) -> None:
    spec, is_attribute = found.spec, name in found.spec.sensitive_attributes
    suspected, effect = _suspected(spec, name, numbers, labels), _effect(is_input, is_attribute)

    def subject(codes: Sequence[float]) -> str:
        rows = spec.head_count(int(np.isin(numbers, codes).sum()), "row", "rows")
        values = listing(list(map(label_text, codes))) + f" ({rows})" * has_every_row
        return f"In {name!r}, {values} {'was' if len(codes) == 1 else 'were'}"

    if is_input and is_attribute and (unknown := _unknown_numbers(spec, name, numbers)):
        found.add_codes(name, unknown)
    if codes := suspected.likely:
        found.add_codes(name, codes)
        kind = "a code, not a quantity" if len(codes) == 1 else "codes, not quantities"
        found.caveats.append(f"{subject(codes)} taken for {kind}. {effect}")
    if codes := suspected.possible:
        # A group's members and a trend turn on the ends of the range. A plain curve just shows the value.
        decides = is_attribute or not is_input or spec.feature_options(name).expect_output
        told = f"{subject(codes)} used as a quantity, but may be a cap or a code."
        (found.caveats if decides else found.notes).append(told)
    if codes := suspected.likely + suspected.possible:
        found.notes.append(_how_to_settle(name, codes))
    if (is_input or is_attribute) and (codes := tuple(np.unique(numbers[np.isinf(numbers)]))):
        found.notes.append(f"{subject(codes)} not used as a quantity. {effect}")


def refuse_late_codes(spec: Spec, rules: Mapping[str, ColumnRule], rows: pd.DataFrame) -> None:
    """For a large folder, whose first rows had no such code. It was counted as a quantity."""
    quantities = {*(spec.model.inputs or ()), *spec.sensitive_attributes, *_other_quantities(spec)}
    for name, rule in rules.items():
        if (
            name in quantities
            and isinstance(rule, NumberRule)
            and (codes := _suspected(spec, name, numbers_in(rows[name]), None).likely)
        ):
            cause = f"Later rows of {name!r} hold what seem to be codes and not quantities."
            raise InputError(spec.problem(("data", "special"), cause, _how_to_settle(name, codes)))


def _how_to_settle(name: str, codes: Sequence[float | str]) -> str:
    entry = f"{name}: [{', '.join(map(label_text, codes))}]"
    return (
        f"Under `data.special`, `{entry}` declares these as codes, and `{name}: []` says that there are none."
    )


def _suspected(spec: Spec, name: str, numbers: Floats, labels: ValueLabels | None) -> SuspectedCodes:
    feature, attribute = spec.feature_options(name), spec.sensitive_attributes.get(name)
    settled = name in spec.data.special and (spec.data.special_numbers(name) or not spec.data.special[name])
    if settled or spec.derived.get(name) or feature.kind == "categorical":
        return SuspectedCodes()
    if attribute and not attribute.bands and pd.Series(numbers).nunique() <= MOST_NUMBERS_AS_CODES:
        return SuspectedCodes()  # each value is a group
    declared = [*feature.special, *(_unknown_numbers(spec, name, numbers) if attribute else ())]
    return find_codes(numbers[~np.isin(numbers, declared)], bool(attribute) and is_age(name), labels)


def _levels_that_are_codes(spec: Spec, name: str, column: pd.Series) -> list[str]:
    """Of an attribute that comes in bands, or in a few numbered ages."""
    if name in spec.data.special or column.nunique() > MAX_GROUPS:
        return []
    levels = [label_text(level) for level in column.dropna().unique()]
    codes = codes_among_bands(levels)
    if is_age(name) and len(levels) <= MOST_NUMBERS_AS_CODES and not spec.sensitive_attributes[name].bands:
        codes += [
            level
            for level in levels
            if level.isdecimal() and int(level) > OLDEST_AGE and looks_like_a_code(int(level))
        ]
    return sorted(set(codes) - set(spec.sensitive_attributes[name].unknown))


def _unknown_numbers(spec: Spec, name: str, numbers: Floats) -> list[float]:
    """Those of an attribute's numbers that the spec lists as `unknown`."""
    listed = pd.to_numeric(pd.Series(spec.sensitive_attributes[name].unknown, dtype=object), errors="coerce")
    return [float(number) for number in listed if (numbers == number).any()]


def _effect(is_input: bool, is_attribute: bool) -> str:
    in_groups, on_curves = "are left out of its groups", "are kept apart from its curve"
    effects = [in_groups] * is_attribute + [on_curves] * is_input
    return f"Those rows {listing(effects) or 'count as having no value'}."
