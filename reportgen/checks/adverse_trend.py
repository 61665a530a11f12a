"""Do outcomes worsen along a numeric sensitive input, or against what the spec expects of a feature?"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reportgen import stats
from reportgen.checks.context import CheckContext, NotApplicable, value_text
from reportgen.checks.ranked_levels import RankedLevels, as_quantity
from reportgen.checks.trend_curve import Fall, TrendCurve, steepest_step
from reportgen.checks.verdicts import Measurement, Threshold, Verdict, identity, judge, not_applicable
from reportgen.data.features import Feature
from reportgen.groups.comparisons import GroupComparison
from reportgen.result.findings import Chart, Finding, Region, Series
from reportgen.stats import MIN_ROWS
from reportgen.wording import feature_value, is_age, percent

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
class _Trend:
    """The curve is turned so that an adverse change is a fall from left to right."""

    curve: TrendCurve
    sign: int  # what the output was multiplied by
    about: dict[str, Any]
    falls: list[Fall]
    measurements: list[Measurement]
    protected_from: float | None = None
    is_one_way: bool = False  # whether the attribute's other end goes untested


def run(context: CheckContext) -> list[Finding]:
    context.require_model()
    items = [
        item
        for comparison in context.attribute_comparisons
        for item in _attribute_trends(context, comparison)
    ]
    items += _expectation_trends(context)
    if not items:
        raise NotApplicable("No sensitive attribute is a numeric input, and no feature has `expect_output`.")
    trends = [item for item in items if isinstance(item, _Trend)]
    verdicts = iter(judge([one for trend in trends for one in trend.measurements]))
    return [
        _finding(context, item, [next(verdicts) for _ in item.measurements])
        if isinstance(item, _Trend)
        else item
        for item in items
    ]


def _thresholds(context: CheckContext) -> tuple[Threshold, Threshold]:
    settings = context.spec.checks.adverse_trend
    sharp = settings.sharp_threshold or (settings.threshold and settings.threshold * _NARROW_SDS / _WIDE_SDS)
    wide = context.output_threshold(settings, settings.threshold, _WIDE_SDS)
    return wide, context.output_threshold(settings, sharp, _NARROW_SDS)


def _is_ordered(context: CheckContext, comparison: GroupComparison, feature: Feature) -> bool:
    """Numbers that only name groups, such as 1 and 2 for sex, have no direction. Nor has `order` alone."""
    name = comparison.grouping.name
    options = context.spec.sensitive_attributes[name]
    stated = "protected" in options.model_fields_set and len(comparison.statistics) > 2
    kind = context.spec.feature_options(name).kind
    declared = options.protected_from is not None or kind in ("numeric", "date")
    has_bands = comparison.grouping.banded or (isinstance(feature, RankedLevels) and feature.are_bands)
    return has_bands or is_age(name) or stated or declared


def _attribute_trends(context: CheckContext, comparison: GroupComparison) -> Iterator[_Trend | Finding]:
    name, label = comparison.grouping.name, comparison.grouping.label
    feature, options = context.scored.features.get(name), context.spec.sensitive_attributes[name]
    lack = "an input of the model" if feature is None else "a quantity that varies in this data"
    feature = feature and as_quantity(context.spec, feature)
    if feature is None or not _is_ordered(context, comparison, feature):
        reason = f"The attribute {label} is not {lack}, so it has no trend."
        yield not_applicable(ID, comparison, reason, feature=name)
        return
    feature = _without_unknowns(feature, comparison)
    if len(np.unique(feature.numbers[np.isfinite(feature.numbers)])) < 2:
        yield not_applicable(ID, comparison, f"The attribute {label} has only one known value.", feature=name)
        return
    start: float | None = options.protected_from
    if start is not None and isinstance(feature, RankedLevels):
        start = feature.first_band_from(start)
    curve = TrendCurve.measure(context, feature, start)
    direction = -1 if options.protected == "low" else 1
    trend = _measure_trend(context, curve, context.sign, direction, identity(ID, (name,), name))
    yield replace(trend, is_one_way=options.protected != "both")
    if options.protected == "both":
        low_end = identity(ID, (name,), name, question="low_end")
        yield _measure_trend(context, curve, context.sign, -1, low_end)
    if start is not None:
        yield _protected_range(context, comparison, curve.facing(context.sign, 1), start)
    elif options.protected_from is not None:
        reason = f"No band of {label} lies wholly at or above {feature_value(options.protected_from)}."
        yield not_applicable(ID, comparison, reason, feature=name, question="protected_range")


def _without_unknowns(feature: Feature, comparison: GroupComparison) -> Feature:
    """A code such as 999 for an unknown age is not an old age."""
    return replace(feature, numbers=np.where(comparison.grouping.known(), feature.numbers, np.nan))


def _expectation_trends(context: CheckContext) -> Iterator[_Trend | Finding]:
    for name, feature in sorted(context.scored.features.items()):
        if not feature.options.expect_output:
            continue
        if (quantity := as_quantity(context.spec, feature)) is None:
            reason = (
                f"The input {feature.label} is not a quantity that varies in this data, so it has no trend."
            )
            fix = "" if feature.is_constant else " Give its levels an `order`."
            yield Finding(**identity(ID, (), name), status="not_applicable", summary=reason + fix)
        else:
            sign = 1 if feature.options.expect_output == "increasing" else -1
            curve = TrendCurve.measure(context, quantity)
            yield _measure_trend(context, curve, sign, 1, identity(ID, (), name))


def _measure_trend(
    context: CheckContext, curve: TrendCurve, sign: int, direction: int, about: dict[str, Any]
) -> _Trend:
    curve = curve.facing(sign, direction)
    falls = [curve.largest_fall(width) for width in (WIDE, NARROW)]
    doubt = f"there are fewer than {MIN_ROWS} rows" if round(curve.rows) < MIN_ROWS else None
    measurements = [
        Measurement(f.estimate, threshold, f.p_value, 1, doubt)
        for f, threshold in zip(falls, _thresholds(context), strict=True)
    ]
    return _Trend(curve, sign, about, falls, measurements)


def _protected_range(
    context: CheckContext, comparison: GroupComparison, curve: TrendCurve, start: float
) -> _Trend | Finding:
    lowest = feature_value(curve.feature.shown([start])[0] if curve.feature.is_categorical else start)
    name, group = comparison.grouping.name, f"{lowest} and over"
    first = int(np.searchsorted(curve.nodes, start))
    if not 0 < first < len(curve.nodes):
        empty = group if first else f"under {lowest}"
        reason = f"The data has no row with {comparison.grouping.label} {empty}."
        return not_applicable(ID, comparison, reason, feature=name, group=group, question="protected_range")
    fall, numbers = curve.shortfall_from(first, WIDE), curve.feature.numbers
    few = min(context.people(numbers >= start), context.people(numbers < start)) < MIN_ROWS
    doubt = f"one side has fewer than {MIN_ROWS} rows" if few else None
    measurement = Measurement(fall.estimate, _thresholds(context)[0], fall.p_value, 1, doubt)
    about = identity(ID, (name,), name, group, "protected_range")
    return _Trend(curve, context.sign, about, [fall], [measurement], start)


def _finding(context: CheckContext, trend: _Trend, verdicts: list[Verdict]) -> Finding:
    """Reports the worse of the wide and the narrow window, so the trend is clear only if both are."""
    order = ("clear", "inconclusive", "flagged")
    ranks = [(order.index(verdict.status), verdict.multiple or 0) for verdict in verdicts]
    lead = ranks.index(max(ranks))
    verdict, fall = verdicts[lead], trend.falls[lead]
    if trend.protected_from is not None:
        statement, fields = _describe_range(context, trend, fall, trend.protected_from)
    else:
        statement, fields = _describe_trend(context, trend, fall, verdict, (WIDE, NARROW)[lead])
    if verdict.status == "clear":
        fields.pop("region", None)
    else:
        fields["chart"] = _chart(context, trend)
    finding = verdict.finding(f"all else equal, {statement}", **trend.about, **fields, next_step=_NEXT_STEP)
    return _with_direction(context, trend, finding) if trend.is_one_way else finding


def _with_direction(context: CheckContext, trend: _Trend, finding: Finding) -> Finding:
    """Says which end was watched, so that a clear trend does not clear a penalty at the other end."""
    label, upward = trend.curve.feature.label, trend.curve.nodes[0] < trend.curve.nodes[-1]
    watched, other = ("higher", "lower") if upward else ("lower", "higher")
    falls = [trend.curve.facing(1, -1).largest_fall(width) for width in (WIDE, NARROW)]
    large = [
        (fall.estimate.value or 0, threshold.value, width)
        for fall, threshold, width in zip(falls, _thresholds(context), (WIDE, NARROW), strict=True)
        if (fall.estimate.value or 0) > threshold.value
    ]
    if not large:
        only = "" if finding.status == "flagged" else f" Only a penalty on {watched} {label} was tested."
        return finding.model_copy(update={"summary": finding.summary + only})
    size, _, width = max(large, key=lambda one: one[0] / one[1])
    untested = (
        f"A penalty on {other} {label} was not tested, although the {context.units.name} "
        f"{context.change(-trend.sign * size)} in that direction, as an average over {percent(width)} of "
        f"people. To test it, set `sensitive_attributes.{trend.about['attribute']}.protected: both`."
    )
    summary = f"{finding.summary} {untested.replace('`', '')}"  # a summary is plain text
    return finding.model_copy(update={"summary": summary, "untested": untested})


def _describe_trend(
    context: CheckContext, trend: _Trend, fall: Fall, verdict: Verdict, width: float
) -> tuple[str, dict[str, Any]]:
    curve, feature, size = trend.curve, trend.curve.feature, fall.estimate.value or 0
    upward = curve.nodes[0] < curve.nodes[-1]
    fields: dict[str, Any] = {
        "measure": f"largest {'sustained' if width == WIDE else 'sharp'} adverse change"
    }
    expected = "" if trend.about["attribute"] else " against the expected direction"
    if not size or fall.end <= fall.start:
        moves = f"{'fall' if trend.sign > 0 else 'rise'} as {feature.label} {'rises' if upward else 'falls'}"
        return f"the {context.units.name} does not {moves}: a change of {context.units.amount(size)}", fields

    start, end = curve.nodes[[fall.start, fall.end]]
    # A reader checks the sentence against the curve, which can fall further than its moving average.
    drawn = float(curve.values[fall.start] - curve.values[fall.end])
    whole = drawn if drawn > _ABOUT_THE_SAME * size else size
    averaged = f" ({context.units.amount(size)} as an average over {percent(width)} of people)"
    aside, change = "" if whole == size else averaged, context.change(-trend.sign * whole)
    ends = f"from {feature_value(feature.shown([start])[0])} to {value_text(feature, end)}"
    statement, label = f"{change}{expected} as {feature.label} goes {ends}{aside}", f"{change} {ends}"
    past = feature.numbers > start if upward else feature.numbers < start
    where = f"beyond {value_text(feature, start)}"
    cliff = steepest_step(context, curve, fall) if verdict.flagged else None
    largest = max(one.estimate.value or 0 for one in trend.falls)
    if cliff and cliff.size >= min(_LEAST_OF_FALL_IN_CLIFF * largest, trend.measurements[-1].threshold.value):
        step, at = context.change(-trend.sign * cliff.size), value_text(feature, cliff.at)
        side = "at" if upward else "below"
        place = f"{side} {feature.label} {at}"
        if size > _ABOUT_THE_SAME * cliff.size:
            within = f"including a step of {context.units.amount(cliff.size)} {place}"
            statement = f"{change}{expected} as {feature.label} goes {ends}{aside}, {within}"
            label += f", with a step {side} {at}"
        elif cliff.size > _ABOUT_THE_SAME * size:
            statement, label = f"{step}{expected} {place}{averaged}", f"{step} {side} {at}"
        else:
            # The step and the estimate are one fact, so it gets the estimate's number.
            change, is_all = context.change(-trend.sign * size), step == context.change(-trend.sign * size)
            how = "" if is_all else ", mostly" if size > cliff.size else " on average, in one step"
            statement, label = f"{change}{expected}{how} {place}", f"{change}{how} {side} {at}"
        past = feature.numbers >= cliff.at if upward else feature.numbers < cliff.at
        where = f"{'at or past' if upward else 'below'} {at}"
        if size <= _ABOUT_THE_SAME * cliff.size:
            start, end = cliff.below, cliff.at
    # Taken from a histogram's bins, the people beyond a value would give away a small bin.
    people = None if context.spec.report.min_cell else context.people(past)
    return f"the {context.units.name} {statement}", fields | {
        "region": _region(feature, min(start, end), max(start, end), label),
        "people_affected": people,
        "details": [
            *([f"The people counted are those {where}."] if people and verdict.flagged else []),
            f"The estimate is the largest change in a moving average over {percent(width)} of the rows, "
            "and not the distance between the curve’s highest and lowest points.",
        ],
    }


def _describe_range(
    context: CheckContext, trend: _Trend, fall: Fall, start: float
) -> tuple[str, dict[str, Any]]:
    curve, feature, size = trend.curve, trend.curve.feature, fall.estimate.value or 0
    ends = (value_text(feature, curve.nodes[node]) for node in (fall.start, fall.end))
    best = " to ".join(dict.fromkeys(ends))
    gap = f"{context.units.amount(size)} {'worse' if size > 0 else 'better'}" if size else "no different"
    group = trend.about["group"]
    statement = (
        f"the {context.units.name} is {gap} at {feature.label} {group} than in the most favored range below "
        f"that ({best})"
    )
    return statement, {
        "measure": "shortfall from the most favored lower range",
        "region": _region(feature, start, curve.nodes[-1], label=f"{gap} at {group}"),
        "people_affected": None if context.spec.report.min_cell else context.people(feature.numbers >= start),
    }


def _region(feature: Feature, start: float, end: float, label: str) -> Region:
    if feature.is_categorical:
        return Region(levels=list(map(str, feature.shown(np.arange(start, end + 1)))), label=label)
    low, high = feature.shown([start, end])
    return Region(start=low, end=high, label=label)


def _chart(context: CheckContext, trend: _Trend) -> Chart:
    curve, feature = trend.curve, trend.curve.feature
    order = np.argsort(curve.nodes)
    values, margins = trend.sign * curve.values, np.quantile(np.abs(curve.errors), 0.95, axis=0)
    line = stats.curve(feature.shown(curve.nodes[order]), values[order], margins[order])
    series = [Series(label=f"Effect of {feature.label}", curve=line)]
    return context.chart(feature, series)
