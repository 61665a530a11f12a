"""Keeps codes such as an age of 8888 from being taken for quantities, and says what was assumed."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.data.columns.numbers import NumberRule, numbers_in
from reportgen.data.columns.special_codes import (
    OLDEST_AGE,
    SuspectedCodes,
    codes_among_bands,
    find_codes,
    looks_like_a_code,
)
from reportgen.data.formats.raw_table import RawTable
from reportgen.data.groups import MOST_NUMBERS_AS_CODES, is_age
from reportgen.data.labels import label_text
from reportgen.intake.matching.column_names import ColumnNames
from reportgen.intake.matching.columns import MatchedColumns
from reportgen.spec import Spec
from reportgen.spec.derived import derived_mentions
from reportgen.spec.limits import MAX_GROUPS
from reportgen.wording import listing


@dataclass
class SpecialValues:
    spec: Spec  # with the codes that were found, under `data.special`
    caveats: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def set_codes_apart(naming: ColumnNames, raw: RawTable, matched: MatchedColumns) -> SpecialValues:
    """Inputs and attributes keep their codes, as special values. In other columns they become missing."""
    spec, special = naming.spec, dict(naming.spec.data.special)
    result = SpecialValues(spec)
    inputs = {*naming.inputs, *(name for _, name in derived_mentions(spec))}
    for name, rule in matched.rules.items():
        if not isinstance(rule, NumberRule):
            continue
        numbers = numbers_in(matched.columns[name])
        is_input, is_attribute = name in inputs, name in spec.sensitive_attributes
        effect = _effect(is_input, is_attribute)
        suspected = _suspected(spec, name, numbers, raw.value_labels.get(raw.headers[naming.positions[name]]))
        if is_input and is_attribute and (unknown := _unknown_numbers(spec, name, numbers)):
            special[name] = (*special.get(name, ()), *unknown)
        if suspected.likely:
            special[name] = (*special.get(name, ()), *suspected.likely)
            kind = "a code, not a quantity" if len(suspected.likely) == 1 else "codes, not quantities"
            told = f"{_held(spec, name, numbers, suspected.likely)} taken for {kind}. {effect}"
            result.caveats.append(f"{told} {_how_to_settle(name, suspected.likely)}")
        if suspected.possible:
            held = _held(spec, name, numbers, suspected.possible)
            told = f"{held} used as a quantity, but may be a cap or a code."
            # A group's bounds and a trend turn on the ends of the range.
            decides = is_attribute or not is_input or spec.feature_options(name).expect_output
            told += f" {_how_to_settle(name, suspected.likely + suspected.possible)}"
            (result.caveats if decides else result.notes).append(told)
        if (is_input or is_attribute) and (infinite := int(np.isinf(numbers).sum())):
            result.notes.append(
                f"{name!r} is infinite in {spec.head_count(infinite, 'row', 'rows')}. {effect}"
            )
        codes = [label_text(code) for code in special.get(name, ()) if not isinstance(code, str)]
        if codes and not (is_input or is_attribute):
            matched.rules[name] = rule = replace(rule, missing=rule.missing.union(codes))
            matched.columns[name] = rule.apply(matched.columns[name])
    attributes = dict(spec.sensitive_attributes)
    for name, options in attributes.items():
        if name in matched.columns and (levels := _levels_that_are_codes(spec, name, matched.columns[name])):
            attributes[name] = options.model_copy(update={"unknown": (*options.unknown, *levels)})
            result.caveats.append(
                f"In {name!r}, {listing(levels)} was taken to mean that the value is not known. "
                f"{_effect(is_input=False, is_attribute=True)} To confirm it, list it under `unknown`."
            )
    data = spec.data.model_copy(update={"special": special})
    result.spec = spec.model_copy(update={"data": data, "sensitive_attributes": attributes})
    return result


def _suspected(spec: Spec, name: str, numbers: Floats, labels: dict | None) -> SuspectedCodes:
    feature, attribute = spec.feature_options(name), spec.sensitive_attributes.get(name)
    settled = name in spec.data.special and (spec.data.special_numbers(name) or not spec.data.special[name])
    if settled or feature.kind == "categorical" or name in (spec.data.weight, spec.data.recorded_scores):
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


def _held(spec: Spec, name: str, numbers: Floats, codes: Sequence[float]) -> str:
    rows = spec.head_count(int(np.isin(numbers, codes).sum()), "row", "rows")
    verb = "was" if len(codes) == 1 else "were"
    return f"In {name!r}, {listing(list(map(label_text, codes)))} ({rows}) {verb}"


def _how_to_settle(name: str, codes: Sequence[float]) -> str:
    entry = f"{name}: [{', '.join(map(label_text, codes))}]"
    return f"To settle it, write `{entry}` under `data.special`, or `[]` if there is no code."
