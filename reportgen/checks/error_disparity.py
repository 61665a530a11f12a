"""Is the model wrong more often against a group?"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from reportgen.checks.context import Check, CheckContext, NotApplicable, points, rate_text, share_threshold
from reportgen.checks.verdicts import Measurement, Pending, Threshold, Untried, Verdict, decide
from reportgen.groups.comparisons import Contrast
from reportgen.groups.statistics import Outcomes
from reportgen.groups.tables import NO_TARGET, NO_THRESHOLD
from reportgen.result.findings import Finding
from reportgen.stats import MIN_ROWS, difference

ID = "error_disparity"
_RATE_GAP, _SDS = 0.05, 0.2
_ERROR_RATES = ("false_positive_rate", "false_negative_rate")
_NEXT_STEP = (
    "Check whether the training data holds enough of this group, and whether the true outcome is recorded "
    "in the same way for it."
)


@dataclass(frozen=True)
class _Question:
    name: str
    statistic: str  # the attribute of Outcomes that holds it
    worse_when_higher: bool
    measure: str
    statement: Callable[[CheckContext, Contrast, Any, Any], str]  # also given each side's statistic


def run(context: CheckContext) -> list[Finding]:
    if not context.everyone.outcomes.rows:
        raise NotApplicable(
            NO_TARGET if context.scored.tally.target is None else "No row has a true outcome."
        )
    settings, model = context.spec.checks.error_disparity, context.scored.model
    if model.task == "regression":
        threshold = context.output_threshold(settings, settings.threshold, _SDS)
    else:
        threshold = share_threshold(settings, settings.threshold, _RATE_GAP)
    pending: Pending = []
    for panel in context.panels:
        for question in _questions(context):
            if question.name in _ERROR_RATES and context.scored.decision.basis == "median":
                reason = f"{NO_THRESHOLD} Without one, wrong decisions cannot be counted."
                pending.append(panel.not_applicable(ID, reason, question=question.name))
                continue
            attempt = partial(_attempt, context, question, threshold)
            pending += panel.reference_measurements(ID, attempt, question=question.name)
            pending += map(attempt, panel.contrasts())
    return decide(pending)


def _questions(context: CheckContext) -> list[_Question]:
    """Only errors that go against the person are judged. The group tables give the others."""
    model, high = context.scored.model, context.sign > 0
    bias = ("mean_residual", "residual") if model.task == "regression" else ("calibration", "calibration_gap")
    leaning = _Question(*bias, high, "gap in how far the output leans against people", _leaning)
    if model.task == "regression":
        return [
            leaning,
            _Question("mean_absolute_error", "absolute_error", True, "gap in mean error", _error_size),
        ]
    rate = _ERROR_RATES[high]
    questions = [
        _Question(rate, rate, True, f"gap in {rate.replace('_', ' ')}", _wrong_decisions),
        _Question("auc", "auc", False, "shortfall in AUC", _ranking),
    ]
    return [*questions, leaning] if model.output == "probability" else questions


def _statistics(contrast: Contrast, question: _Question) -> list[Any]:
    return [getattr(cells.outcomes, question.statistic) for cells in contrast.cells]


def _attempt(context: CheckContext, question: _Question, threshold: Threshold, contrast: Contrast) -> Untried:
    own, other = _statistics(contrast, question)
    worse, better = (own, other) if question.worse_when_higher else (other, own)
    doubt = contrast.doubt
    if not doubt and 0 < min(cells.outcomes.rows for cells in contrast.cells) < MIN_ROWS:
        doubt = f"fewer than {MIN_ROWS} rows have a true outcome"
    gap = context.bounded(difference(worse.estimate(), better.estimate()), -2, 2)
    measurement = Measurement(gap, threshold, own.p_against(other), contrast.comparisons, doubt)
    return measurement, partial(_finding, context, contrast, question)


def _finding(context: CheckContext, contrast: Contrast, question: _Question, verdict: Verdict) -> Finding:
    gap, known = verdict.measurement.estimate.value, contrast.cells[0].outcomes
    fields = contrast.finding_fields(ID, question=question.name) | {"measure": question.measure}
    if gap is None:
        statement = (
            f"too few true outcomes of the kind needed are known to compare {contrast.who} with "
            f"{contrast.whom}"
        )
        return verdict.finding(statement, **fields)
    amount = context.units.amount(gap) if verdict.measurement.threshold.unit == "output" else points(gap)
    statement = question.statement(context, contrast, *_statistics(contrast, question))
    statement += f": {amount} worse" if gap > 0 else ": no worse"
    people, details = known.rows, []
    if question.name in _ERROR_RATES:
        people = round(gap * _deserving(context, known))
        details = _opposite_error(context, contrast)
    return verdict.finding(statement, **fields, people_affected=people, details=details, next_step=_NEXT_STEP)


def _deserving(context: CheckContext, known: Outcomes) -> int:
    return (known.positives if context.sign > 0 else known.negatives).rows


def _opposite_error(context: CheckContext, contrast: Contrast) -> list[str]:
    own, other = (getattr(cells.outcomes, _ERROR_RATES[context.sign < 0]) for cells in contrast.cells)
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


CHECK = Check(ID, "Unequal errors", "Is the model wrong more often against a group?", run, True)
