"""Which outputs are positive decisions, and which are good for the person."""

import numpy as np

from reportgen.arrays import Floats, Mask
from reportgen.errors import InputError, Problem
from reportgen.result.scope import DecisionRule, ModelRecord
from reportgen.spec import Spec
from reportgen.wording import number


def weighted_median(values: Floats, weights: Floats) -> float:
    """As for repeated rows: halfway between the two middle values when the weight splits evenly."""
    order = np.argsort(values, kind="stable")
    cumulative = np.cumsum(weights[order])
    half, slack = cumulative[-1] / 2, cumulative[-1] * 1e-12
    middle = order[np.searchsorted(cumulative, [half - slack, half + slack])]
    return float(values[middle].mean())


def decision_rule(
    spec: Spec, model: ModelRecord, model_threshold: float | None, median: float
) -> DecisionRule:
    favorable = spec.outcome.favorable if spec.outcome else None
    stated = spec.outcome.threshold if spec.outcome else None
    if stated is not None and model.output == "probability" and not 0 <= stated <= 1:
        cause = f"The threshold {stated:g} is outside 0 to 1, and the output is a probability."
        raise InputError(spec.problem(("outcome", "threshold"), cause, "Write 8% as 0.08."))
    cut = stated if stated is not None else model_threshold
    if cut is None:
        text = "No decision threshold was given."
        if favorable:
            side = "above" if favorable == "high" else "below"
            text += (
                f" An outcome counts as favorable when the {model.output_name} is {side} "
                f"the median of all rows, {model.units.level(median)}."
            )
        return DecisionRule(favorable=favorable, basis="median", cut=median, text=text)
    # A threshold is quoted in full: "8%" would misstate 0.0825.
    quoted = f"{number(100 * cut, 6)}%" if model.output == "probability" else number(cut, 6)
    side = f"below {quoted}" if favorable == "low" else f"{quoted} or more"
    decision = "favorable" if favorable else "positive"
    text = f"The decision is {decision} when the {model.output_name} is {side}"
    text += "." if stated is not None else ", the threshold that the model stores."
    return DecisionRule(favorable=favorable, basis="model" if stated is None else "spec", cut=cut, text=text)


def median_problems(spec: Spec, rule: DecisionRule, score_range: tuple[float, float]) -> list[Problem]:
    """Where most rows have the best output, as decisions of 0 and 1 can, nobody is past the median."""
    low, high = score_range
    best = high if rule.favorable == "high" else low
    if not (spec.sensitive_attributes and rule.basis == "median" and low < high and rule.cut == best):
        return []
    cause = (
        "There is no threshold, and the median cannot stand in for one: over half of the rows have the best "
        f"output, {number(best, 6)}, so nobody is on its favorable side."
    )
    return [spec.problem(("outcome",), cause, "Set `outcome.threshold`. For decisions of 0 and 1, it is 1.")]


def is_positive(rule: DecisionRule, scores: Floats) -> Mask:
    """Meaningful only with a real threshold, not the median."""
    return scores >= rule.cut


def is_favored(rule: DecisionRule, scores: Floats) -> Mask:
    if rule.favorable == "low":
        return scores < rule.cut
    return scores > rule.cut if rule.basis == "median" else scores >= rule.cut
