"""Do outcomes worsen along a numeric sensitive input, or against what the spec expects of a feature?"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reportgen.checks.context import Check, CheckContext, NotApplicable, value_text
from reportgen.checks.trend_curve import Fall, TrendCurve, steepest_step
from reportgen.checks.verdicts import Measurement, Threshold, Verdict, judge
from reportgen.data.features import Feature
from reportgen.data.groups import is_age
from reportgen.groups.comparisons import Panel
from reportgen.result.base import Curve
from reportgen.result.findings import Chart, Finding, Region, Series, finding_id
from reportgen.stats import MIN_ROWS
from reportgen.wording import count, feature_value, percent

ID = "adverse_trend"
WIDE, NARROW = 0.2, 0.05
_WIDE_SDS, _NARROW_SDS = 0.2, 0.4
_LEAST_OF_FALL_IN_CLIFF = 0.5
_ABOUT_THE_SAME = 1.15
_NEXT_STEP = (
    "Ask why the model should treat these values worse, and whether a rule, a gap in the training data or "
    "overfitting put the change there."
)


@dataclass(frozen=True)
class _Question:
    """The curve faces so that a fall along it is what is being looked for."""

    curve: TrendCurve
    sign: int  # what the output was multiplied by
    about: dict[str, Any]
    falls: list[Fall]
    measurements: list[Measurement]
    protected_from: float | None = None


def run(context: CheckContext) -> list[Finding]:
    context.require_model()
    items = [item for panel in context.attribute_panels for item in _attribute_questions(context, panel)]
    items += _expectation_questions(context)
    if not items:
        raise NotApplicable("No sensitive attribute is a numeric input, and no feature has `expect_output`.")
    verdicts = iter(
        judge(
            [
                measurement
                for item in items
                if isinstance(item, _Question)
                for measurement in item.measurements
            ]
        )
    )
    return [
        _finding(context, item, [next(verdicts) for _ in item.measurements])
        if isinstance(item, _Question)
        else item
        for item in items
    ]


def _thresholds(context: CheckContext) -> tuple[Threshold, Threshold]:
    settings = context.spec.checks.adverse_trend
    sharp = settings.sharp_threshold or (settings.threshold and settings.threshold * _NARROW_SDS / _WIDE_SDS)
    return context.output_threshold(settings, settings.threshold, _WIDE_SDS), context.output_threshold(
        settings, sharp, _NARROW_SDS
    )


def _is_ordered(context: CheckContext, panel: Panel) -> bool:
    """Numbers that only name groups, such as 1 and 2 for sex, have no direction."""
    name = panel.grouping.name
    options = context.spec.sensitive_attributes[name]
    stated = "protected" in options.model_fields_set and len(panel.cells) > 2
    declared = options.protected_from is not None or context.spec.feature_options(name).kind in (
        "numeric",
        "date",
    )
    return panel.grouping.banded or is_age(name) or stated or declared


def _attribute_questions(context: CheckContext, panel: Panel) -> Iterator[_Question | Finding]:
    name, label = panel.grouping.name, panel.grouping.label
    feature, options = context.scored.features.get(name), context.spec.sensitive_attributes[name]
    if feature is None or feature.is_categorical or not _is_ordered(context, panel):
        lack = "an input of the model" if feature is None else "a quantity that varies in this data"
        yield panel.not_applicable(ID, f"The attribute {label} is not {lack}, so it has no trend.", name)
        return
    feature = _without_unknowns(feature, panel)
    if len(np.unique(feature.numbers[np.isfinite(feature.numbers)])) < 2:
        yield panel.not_applicable(ID, f"The attribute {label} has only one known value.", name)
        return
    curve = TrendCurve.measure(context, feature, options.protected_from)
    direction = -1 if options.protected == "low" else 1
    yield _trend(context, curve, context.sign, direction, _finding_fields((name,), name))
    if options.protected == "both":
        yield _trend(context, curve, context.sign, -1, _finding_fields((name,), name, question="low_end"))
    if options.protected_from is not None:
        yield _protected_range(context, panel, curve.facing(context.sign, 1), options.protected_from)


def _without_unknowns(feature: Feature, panel: Panel) -> Feature:
    """A code such as 999 for an unknown age is not an old age."""
    return replace(feature, numbers=np.where(panel.grouping.codes < 0, np.nan, feature.numbers))


def _expectation_questions(context: CheckContext) -> Iterator[_Question | Finding]:
    for name, feature in sorted(context.scored.features.items()):
        if feature.options.expect_output and feature.is_categorical:
            reason = (
                f"The input {feature.label} is not a quantity that varies in this data, so it has no trend."
            )
            yield Finding(**_finding_fields((), name), status="not_applicable", summary=reason)
        elif feature.options.expect_output:
            sign = 1 if feature.options.expect_output == "increasing" else -1
            yield _trend(context, TrendCurve.measure(context, feature), sign, 1, _finding_fields((), name))


def _finding_fields(
    attribute: tuple[str, ...], feature: str, group: str | None = None, question: str | None = None
) -> dict[str, Any]:
    names = {
        "attribute": "".join(attribute) or None,
        "feature": feature,
        "group": group,
        "question": question,
    }
    return {"id": finding_id(ID, attribute, feature, group, question), "check": ID, **names}


def _trend(
    context: CheckContext, curve: TrendCurve, sign: int, direction: int, about: dict[str, Any]
) -> _Question:
    curve = curve.facing(sign, direction)
    falls = [curve.largest_fall(width) for width in (WIDE, NARROW)]
    doubt = f"there are fewer than {MIN_ROWS} rows" if round(curve.rows) < MIN_ROWS else None
    measurements = [
        Measurement(f.estimate, threshold, f.p_value, 1, doubt)
        for f, threshold in zip(falls, _thresholds(context), strict=True)
    ]
    return _Question(curve, sign, about, falls, measurements)


def _protected_range(
    context: CheckContext, panel: Panel, curve: TrendCurve, start: float
) -> _Question | Finding:
    name, group = panel.grouping.name, f"{feature_value(start)} and over"
    first = int(np.searchsorted(curve.nodes, start))
    if not 0 < first < len(curve.nodes):
        reason = (
            f"The data has no row with {panel.grouping.label} "
            f"{'under ' + feature_value(start) if not first else group}."
        )
        return panel.not_applicable(ID, reason, name, group, "protected_range")
    fall, numbers = curve.shortfall_from(first, WIDE), curve.feature.numbers
    few = min(context.people(numbers >= start), context.people(numbers < start)) < MIN_ROWS
    doubt = f"one side has fewer than {MIN_ROWS} rows" if few else None
    measurement = Measurement(fall.estimate, _thresholds(context)[0], fall.p_value, 1, doubt)
    return _Question(
        curve,
        context.sign,
        _finding_fields((name,), name, group, "protected_range"),
        [fall],
        [measurement],
        start,
    )


def _finding(context: CheckContext, question: _Question, verdicts: list[Verdict]) -> Finding:
    """The worse of the wide and the narrow window speaks for both, so the trend is clear only if both are."""
    order = ("clear", "inconclusive", "flagged")
    lead = max(
        range(len(verdicts)), key=lambda k: (order.index(verdicts[k].status), verdicts[k].multiple or 0)
    )
    verdict, fall = verdicts[lead], question.falls[lead]
    if question.protected_from is not None:
        statement, fields = _describe_range(context, question, fall, question.protected_from)
    else:
        statement, fields = _describe_trend(context, question, fall, verdict, (WIDE, NARROW)[lead])
    if verdict.status == "clear":
        fields.pop("region", None)
    else:
        fields["chart"] = _chart(context, question)
    return verdict.finding(f"all else equal, {statement}", **question.about, **fields, next_step=_NEXT_STEP)


def _describe_trend(
    context: CheckContext, question: _Question, fall: Fall, verdict: Verdict, width: float
) -> tuple[str, dict[str, Any]]:
    curve, feature, size = question.curve, question.curve.feature, fall.estimate.value or 0
    upward = curve.nodes[0] < curve.nodes[-1]
    fields: dict[str, Any] = {
        "measure": f"largest {'sustained' if width == WIDE else 'sharp'} adverse change"
    }
    expected = "" if question.about["attribute"] else " against the expected direction"
    if not size or fall.end <= fall.start:
        moves = (
            f"{'fall' if question.sign > 0 else 'rise'} as {feature.label} {'rises' if upward else 'falls'}"
        )
        return f"the {context.units.name} does not {moves}: a change of {context.units.amount(size)}", fields

    start, end = curve.nodes[[fall.start, fall.end]]
    # A reader checks the sentence against the curve, which can fall further than its moving average.
    drawn = float(curve.values[fall.start] - curve.values[fall.end])
    whole = drawn if drawn > _ABOUT_THE_SAME * size else size
    averaged = f" ({context.units.amount(size)} as an average over {percent(width)} of people)"
    aside, change = "" if whole == size else averaged, context.change(-question.sign * whole)
    ends = f"from {feature_value(feature.shown([start])[0])} to {value_text(feature, end)}"
    statement, label = f"{change}{expected} as {feature.label} goes {ends}{aside}", f"{change} {ends}"
    past, where = (
        feature.numbers > start if upward else feature.numbers < start,
        f"beyond {value_text(feature, start)}",
    )
    cliff = steepest_step(context, curve, fall) if verdict.flagged else None
    largest = max(one.estimate.value or 0 for one in question.falls)
    if cliff and cliff.size >= min(
        _LEAST_OF_FALL_IN_CLIFF * largest, question.measurements[-1].threshold.value
    ):
        step, at = context.change(-question.sign * cliff.size), value_text(feature, cliff.at)
        side = "at" if upward else "below"
        statement, label = f"{step}{expected} {side} {feature.label} {at}", f"{step} {side} {at}"
        if context.units.amount(size) != context.units.amount(cliff.size):
            in_all = f", and {context.units.amount(whole)} in all {ends}{aside}"
            statement += in_all if size > cliff.size else averaged
        past, where = (
            feature.numbers >= cliff.at if upward else feature.numbers < cliff.at,
            f"{'at or past' if upward else 'below'} {at}",
        )
        if size <= _ABOUT_THE_SAME * cliff.size:
            start, end = cliff.below, cliff.at
    low, high = feature.shown(sorted([start, end]))
    people = context.people(past)
    return f"the {context.units.name} {statement}", fields | {
        "region": Region(start=low, end=high, label=label),
        "people_affected": people,
        "details": [
            f"{count(people, 'person is', 'people are')} {where}.",
            f"The estimate, {context.units.amount(size)}, is the largest change in a moving average over "
            f"{percent(width)} of the rows.",
        ],
    }


def _describe_range(
    context: CheckContext, question: _Question, fall: Fall, start: float
) -> tuple[str, dict[str, Any]]:
    curve, feature, size = question.curve, question.curve.feature, fall.estimate.value or 0
    best = " to ".join(
        dict.fromkeys(value_text(feature, curve.nodes[node]) for node in (fall.start, fall.end))
    )
    gap = f"{context.units.amount(size)} {'worse' if size > 0 else 'better'}" if size else "no worse"
    group = question.about["group"]
    statement = (
        f"the {context.units.name} is {gap} at {feature.label} {group} than in the most favored range below "
        f"that ({best})"
    )
    return statement, {
        "measure": "shortfall from the most favored lower range",
        "region": Region(start=start, end=float(curve.nodes[-1]), label=f"{gap} at {group}"),
        "people_affected": context.people(feature.numbers >= start),
    }


def _chart(context: CheckContext, question: _Question) -> Chart:
    curve, feature = question.curve, question.curve.feature
    order = np.argsort(curve.nodes)
    values, margins = (
        question.sign * curve.values[order],
        np.quantile(np.abs(curve.errors), 0.95, axis=0)[order],
    )
    line = Curve(
        x=feature.shown(curve.nodes[order]),
        y=values.tolist(),
        low=(values - margins).tolist(),
        high=(values + margins).tolist(),
    )
    series = [Series(label=f"Effect of {feature.label}", curve=line)]
    return Chart(
        kind=feature.kind,
        x_label=feature.axis_label,
        y_label=f"Effect on the {context.units.name}",
        series=series,
        measures="change",
    )


CHECK = Check(
    ID,
    "Adverse trend",
    "Do outcomes worsen along a numeric attribute such as age, or against what is expected of an input?",
    run,
)
