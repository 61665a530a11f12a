"""Everything that is said about one person."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from reportgen.data.features import REGULAR, Feature, describe_feature
from reportgen.data.groups import Grouping
from reportgen.effects.grids import WeightedValues, grid_points
from reportgen.explanations.changeable import changeable_inputs
from reportgen.explanations.counterfactuals import UNCHANGED, Search
from reportgen.explanations.explained_data import ExplainedData, value_at
from reportgen.explanations.lime import local_model
from reportgen.explanations.reason_codes import NO_REASON, by_reason, principal_reasons, reasons_of
from reportgen.explanations.shapley.explainer import FOR_ONE_PERSON, ShapleyValues
from reportgen.progress import Progress
from reportgen.result.base import Curve, Value
from reportgen.result.case import AttributeSwaps, CaseReason, Contribution, Counterfactual, OwnCurve, Swap
from reportgen.stats import estimate
from reportgen.wording import listing

_CURVES, _OTHER_LINES, _POINTS, _LEVELS = 6, 30, 30, 12
_WAYS_TRIED, _WAYS_SHOWN = 40, 5
_WORTH_ANOTHER_CHANGE = 0.8  # a way that adds an input to another must cost less than this much of it


def case_fields(data: ExplainedData, row: int, progress: Progress) -> dict[str, Any]:
    """The fields of a `Case` that come from the model."""
    search = Search(data, changeable_inputs(data), data.sweep)
    solved = data.shapley(np.array([row]), FOR_ONE_PERSON, progress)
    features, values, margins = list(data.features.values()), solved.values[0], solved.margins[0]
    order = np.argsort(-np.abs(values), kind="stable")
    favorable = bool(data.favored(np.array([row]))[0]) if data.sign else None
    searched = bool(data.sign and search.inputs)
    varying = [features[index] for index in order if not features[index].is_constant]
    return {
        "output": data.outputs[row],
        "cutoff": data.cutoffs[row] if data.sign else None,
        "favorable": favorable,
        "better": data.scored.decision.favorable,
        "decision": _decision_text(data, row, favorable),
        "scale": data.explainer.game.scale,
        "baseline": solved.baseline,
        "method": solved.method,
        "shapley": [_contribution(features[i], row, values[i], margins[i]) for i in order],
        "reasons": _reasons(data, solved) if favorable is False else [],
        "ice": [_own_curve(data, feature, row) for feature in varying[:_CURVES]],
        "sensitive": [_swaps(data, grouping, row) for grouping in data.scored.attributes],
        "lime": local_model(data, row),
        "counterfactuals": list(_counterfactuals(search, row)) if searched else [],
        "searched": searched,
        "search": _search_text(search, row),
    }


def _decision_text(data: ExplainedData, row: int, favorable: bool | None) -> str:
    units, rule = data.scored.model.units, data.scored.decision
    if favorable is None:
        return f"The {units.name} is {units.level(data.outputs[row])}. The spec has no `outcome`."
    output, cutoff = (
        units.level_beside(value, data.cutoffs[row]) for value in (data.outputs[row], data.cutoffs[row])
    )
    verdict = "favorable" if favorable else "unfavorable"
    if rule.basis == "median":
        return (
            f"The {units.name} is {output}, on the {verdict} side of the median, {cutoff}. "
            "The spec gives no cutoff, so this need not be a real decision."
        )
    needed = f"less than {cutoff}" if rule.favorable == "low" else f"{cutoff} or more"
    return f"The decision is {verdict}: the {units.name} is {output}, and a favorable one takes {needed}."


def _contribution(feature: Feature, row: int, value: float, margin: float) -> Contribution:
    about = {
        "feature": feature.name,
        "label": feature.label,
        "kind": feature.kind,
        "unit": feature.options.unit,
    }
    return Contribution.model_validate(
        about | {"value": value_at(feature, row), "estimate": estimate(value, margin)}
    )


def _reasons(data: ExplainedData, solved: ShapleyValues) -> list[CaseReason]:
    reasons = reasons_of(data)
    values = by_reason(data, reasons, solved.values)[0]
    ranked = [(reasons[i], values[i]) for i in principal_reasons(data, reasons, solved)[0] if i != NO_REASON]
    return [
        CaseReason(reason=one.name, label=one.label, inputs=one.inputs, sensitive=one.sensitive, value=value)
        for one, value in ranked
    ]


def _own_curve(data: ExplainedData, feature: Feature, row: int) -> OwnCurve:
    x: Sequence[Value]
    if feature.is_categorical:
        commonest = np.argsort(-data.level_weights(feature), kind="stable")[:_LEVELS]
        levels = np.union1d(commonest, [feature.codes[row]])
        values, x = feature.values_of_levels(levels), [feature.levels[level] for level in levels]
        at: Value | None = feature.levels[feature.codes[row]]
    else:
        observed, own = data.observed(feature), feature.numbers[[row]]
        low, high = observed.bulk()
        points = grid_points(observed, _POINTS)
        points = np.union1d(points[(points >= low) & (points <= high)], own[np.isfinite(own)])
        values, x = feature.values_of_numbers(points), feature.shown(points)
        at = value_at(feature, row) if feature.codes[row] == REGULAR else None
    rows = np.r_[row, data.scored.draw.plain(_OTHER_LINES).rows]
    own_line, *others = data.sweep.across(rows, values.to_frame(feature.name)).tolist()
    curve = Curve(x=list(x), y=own_line)
    return OwnCurve(feature=feature.name, kind=feature.kind, curve=curve, at=at, others=others)


def _swaps(data: ExplainedData, grouping: Grouping, row: int) -> AttributeSwaps:
    """With each group's usual value: its commonest spelling, or the middle of its band."""
    name, swaps = grouping.name, []
    is_input = any(column in data.scored.derivations.columns for column in data.spec.attribute_columns(name))
    if grouping.probable or not is_input:
        return AttributeSwaps(attribute=name, label=grouping.label, is_input=is_input)
    feature = data.feature(name)
    for code, group in enumerate(grouping.groups):
        if not len(members := grouping.member_rows(code)):
            continue
        usual = members[feature.codes[members] == np.bincount(feature.codes[members] + 1).argmax() - 1]
        if feature.codes[usual[0]] == REGULAR:
            median = WeightedValues.of(feature.numbers[usual], data.scored.dataset.weights[usual]).median()
            usual = usual[feature.numbers[usual] == median]
        if (value := value_at(feature, usual[0])) != value_at(feature, row):
            rows = np.array([row])
            output = data.sweep.each(rows, feature.column.take(usual[:1]).to_frame(name))
            favorable = bool(data.favored(rows, output)[0]) if data.sign else None
            shown = feature.levels[feature.codes[usual[0]]] if feature.is_categorical else value
            swaps.append(Swap(group=group, value=shown, output=output[0], favorable=favorable))
    return AttributeSwaps(attribute=name, label=grouping.label, is_input=True, swaps=swaps)


def _counterfactuals(search: Search, row: int) -> Iterator[Counterfactual]:
    """Cheapest first. One that only adds an input to another is left out."""
    data, rows = search.data, np.array([row])
    ways = search.ways(rows, _WAYS_TRIED)
    changed = [frozenset(np.flatnonzero(picks != UNCHANGED).tolist()) for picks in ways.picks]
    shown: set[frozenset[int]] = set()
    for index in np.argsort(ways.costs, kind="stable"):
        parts = [cost for cost, inputs in zip(ways.costs, changed, strict=True) if inputs < changed[index]]
        if changed[index] in shown or ways.costs[index] >= _WORTH_ANOTHER_CHANGE * min(parts, default=np.inf):
            continue
        settings = search.changed_values(rows, ways.picks[[index]])
        output = data.sweep.each(rows, settings)
        if data.favored(rows, output) != data.favored(rows) and len(shown) < _WAYS_SHOWN:
            shown.add(changed[index])
            moved = _after(data, row, settings)
            changes = {name: moved.pop(name) for name in settings}
            yield Counterfactual.model_validate(
                {"changes": changes, "follows": moved, "output": output[0], "cost": ways.costs[index]}
            )


def _after(data: ExplainedData, row: int, settings: pd.DataFrame) -> dict[str, Value | None]:
    """The new value of each column that the settings move."""
    derivations, before = data.scored.derivations, data.sweep.table.take([row]).reset_index(drop=True)
    after = derivations.recompute(before.assign(**dict(settings.items())), list(settings))
    values = {}
    for name in [*settings, *(rule.column for rule in derivations.moved_by(list(settings)))]:
        both = describe_feature(data.spec, pd.concat([before[name], after[name]], ignore_index=True))
        if name in settings or value_at(both, 0) != value_at(both, 1):
            values[name] = value_at(both, 1)
    return values


def _search_text(search: Search, row: int) -> str:
    if not search.data.sign:
        return "No search was made, since the spec has no `outcome`."
    if not search.inputs:
        return "No search was made, since the spec lists nothing under `explanations.changeable`."
    how = {1: "", 2: ", alone and together"}.get(
        len(search.inputs), ", alone, in pairs and then all together"
    )
    text = f"The search changed {listing([one.limits_text for one in search.inputs])}{how}."
    if unplaced := [one.feature.label for one in search.inputs if np.isnan(one.own[row])]:
        text += f" It had to leave {listing(unplaced)} alone, where this person has no value or a code."
    return text
