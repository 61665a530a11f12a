"""Is the model wrong more often against a group?"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from reportgen.checks.context import CheckContext, NotApplicable, points, rate_text, share_threshold
from reportgen.checks.verdicts import (
    Draft,
    Measurement,
    Threshold,
    Verdict,
    also_against_largest,
    contrast_identity,
    decide,
    not_applicable,
    reference_draft,
)
from reportgen.groups.comparisons import Contrast
from reportgen.groups.probable.estimates import correlation
from reportgen.groups.tables import NO_AUC, NO_TARGET, NO_THRESHOLD
from reportgen.result.findings import Finding
from reportgen.result.traits import ERROR_RATES
from reportgen.stats import MIN_ROWS, difference
from reportgen.wording import difference_text

ID = "error_disparity"
_RATE_GAP, _SDS = 0.05, 0.2
_NEXT_STEP = (
    "Check whether the training data holds enough of this group, and whether the true outcome is recorded "
    "in the same way for it."
)


@dataclass(frozen=True)
class _ErrorMetric:
    name: str  # the finding's `question`
    statistic: str  # the attribute of Outcomes that holds it
    worse_when_higher: bool
    measure: str
    statement: Callable[[CheckContext, Contrast, Any, Any], str]  # also given each side's statistic


def run(context: CheckContext) -> list[Finding]:
    if not context.everyone.outcomes.rows:
        has_target = context.scored.tally.target is not None
        raise NotApplicable("No row has a true outcome." if has_target else NO_TARGET)
    settings, model = context.spec.checks.error_disparity, context.scored.model
    if model.task == "regression":
        threshold = context.output_threshold(settings, settings.threshold, _SDS)
    else:
        threshold = share_threshold(settings, settings.threshold, _RATE_GAP)
    drafts: list[Draft | Finding] = []
    for comparison in context.comparisons:
        for metric in _metrics(context):
            if metric.name in ERROR_RATES and context.scored.decision.basis == "median":
                reason = f"{NO_THRESHOLD} Without one, wrong decisions cannot be counted."
                drafts.append(not_applicable(ID, comparison, reason, question=metric.name))
                continue
            if metric.name == "auc" and comparison.grouping.probable:
                drafts.append(not_applicable(ID, comparison, NO_AUC, question=metric.name))
                continue
            draft_of = partial(_draft, context, metric, threshold)
            drafts.append(reference_draft(ID, comparison, draft_of, question=metric.name))
            drafts += [also_against_largest(contrast, draft_of) for contrast in comparison.contrasts()]
    return decide(drafts)


def _metrics(context: CheckContext) -> list[_ErrorMetric]:
    """Only errors that go against the person are judged. The group tables give the others."""
    model, high = context.scored.model, context.sign > 0
    bias = ("mean_residual", "residual") if model.task == "regression" else ("calibration", "calibration_gap")
    leaning = _ErrorMetric(*bias, high, "gap in how far the output leans against people", _leaning)
    if model.task == "regression":
        return [
            leaning,
            _ErrorMetric("mean_absolute_error", "absolute_error", True, "gap in mean error", _error_size),
        ]
    rate = "false_negative_rate" if high else "false_positive_rate"
    metrics = [
        _ErrorMetric(rate, rate, True, f"gap in {rate.replace('_', ' ')}", _wrong_decisions),
        _ErrorMetric("auc", "auc", False, "shortfall in AUC", _ranking),
    ]
    return [*metrics, leaning] if model.output == "probability" else metrics


def _statistics(contrast: Contrast, metric: _ErrorMetric) -> list[Any]:
    return [getattr(side.outcomes, metric.statistic) for side in contrast.statistics]


def _draft(context: CheckContext, metric: _ErrorMetric, threshold: Threshold, contrast: Contrast) -> Draft:
    own, other = _statistics(contrast, metric)
    worse, better = (own, other) if metric.worse_when_higher else (other, own)
    doubt = contrast.doubt
    if context.scored.model.scale_mismatch:
        doubt = "the output is on another scale than the true outcome"
    if not doubt and 0 < min(side.outcomes.rows for side in contrast.statistics) < MIN_ROWS:
        doubt = f"fewer than {MIN_ROWS} rows have a true outcome"
    gap = context.bounded(
        difference(worse.estimate(), better.estimate(), correlation=correlation(own, other)), -2, 2
    )
    measurement = Measurement(gap, threshold, own.p_against(other), contrast.test_count, doubt)
    return Draft(measurement, partial(_finding, context, contrast, metric))


def _finding(context: CheckContext, contrast: Contrast, metric: _ErrorMetric, verdict: Verdict) -> Finding:
    gap, known = verdict.measurement.estimate.value, contrast.statistics[0].outcomes
    fields = contrast_identity(ID, contrast, question=metric.name) | {"measure": metric.measure}
    if gap is None:
        pair = f"{contrast.who} with {contrast.whom}"
        statement = f"too few true outcomes of the kind needed are known to compare {pair}"
        return verdict.finding(statement, **fields)
    amount = context.units.amount(gap) if verdict.measurement.threshold.unit == "output" else points(gap)
    statement = metric.statement(context, contrast, *_statistics(contrast, metric))
    statement += ": " + difference_text(gap, amount, "worse", f"in favor of {contrast.who}")
    people, details = known.rows, []
    if metric.name in ERROR_RATES:
        people = round(gap * (known.positives if context.sign > 0 else known.negatives).rows)
        details = _opposite_error(context, contrast)
    return verdict.finding(statement, **fields, people_affected=people, details=details, next_step=_NEXT_STEP)


def _opposite_error(context: CheckContext, contrast: Contrast) -> list[str]:
    rate = "false_positive_rate" if context.sign > 0 else "false_negative_rate"
    own, other = (getattr(side.outcomes, rate) for side in contrast.statistics)
    if not (own.whole and other.whole):
        return []
    return [
        "The opposite error, a favorable decision for someone whose true outcome was unfavorable, happens "
        f"{rate_text(own.value)} of the time in this group and {rate_text(other.value)} in {contrast.whom}.",
        "When groups differ in how often the outcome occurs, even an accurate model cannot make every kind "
        "of error equal.",
    ]


def _wrong_decisions(context: CheckContext, contrast: Contrast, own: Any, other: Any) -> str:
    return (
        f"among people whose true outcome was favorable, the model decides against {rate_text(own.value)} "
        f"in {contrast.who} and {rate_text(other.value)} in {contrast.whom}"
    )


def _ranking(context: CheckContext, contrast: Contrast, own: Any, other: Any) -> str:
    return (
        "given two people with different true outcomes, the model ranks them correctly "
        f"{rate_text(own.value)} of the time in {contrast.who} and {rate_text(other.value)} in "
        f"{contrast.whom}"
    )


def _leaning(context: CheckContext, contrast: Contrast, own: Any, other: Any) -> str:
    def lean(residual: float) -> str:
        return f"{context.units.amount(residual)} too {'low' if residual > 0 else 'high'}"

    return (
        f"compared with true outcomes, the {context.units.name} is on average {lean(own.value)} for "
        f"{contrast.who} and {lean(other.value)} for {contrast.whom}"
    )


def _error_size(context: CheckContext, contrast: Contrast, own: Any, other: Any) -> str:
    return (
        f"the {context.units.name} misses the true value by {context.units.amount(own.value)} on average for "
        f"{contrast.who} and {context.units.amount(other.value)} for {contrast.whom}"
    )
