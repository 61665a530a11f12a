"""Which outputs are positive decisions, and which are good for the person."""

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints, Mask
from reportgen.data.labels import label_finder, quoted
from reportgen.data.level_labels import labeled_levels
from reportgen.data.slices import segments_in
from reportgen.data.tally import Tally
from reportgen.errors import InputError, Problem
from reportgen.result.scope import DecisionRule, ModelRecord
from reportgen.spec import Spec
from reportgen.spec.analysis import OutcomeSpec
from reportgen.spec.origin import KeyPath
from reportgen.wording import listing, number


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
    if spec.outcome and spec.outcome.thresholds:
        return _rule_by_segment(spec, spec.outcome, model)
    if stated is not None:
        _require_on_scale(spec, model, stated, ("outcome", "threshold"))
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
    decision = "favorable" if favorable else "positive"
    text = f"The decision is {decision} when the {model.output_name} is {_side(model, favorable, cut)}"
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


def _rule_by_segment(spec: Spec, outcome: OutcomeSpec, model: ModelRecord) -> DecisionRule:
    for segment, cut in outcome.thresholds.items():
        _require_on_scale(spec, model, cut, ("outcome", "thresholds", segment))
    favorable, column, cuts = outcome.favorable, spec.data.segment, outcome.thresholds
    named = zip(labeled_levels(spec, column or "", list(cuts)), cuts.values(), strict=True)
    sides = [f"{_side(model, favorable, cut)} for {segment}" for segment, cut in named]
    text = f"The decision is favorable when the {model.output_name} is {listing(sides)}."
    return DecisionRule(favorable=favorable, basis="spec", cut=None, segment=column, cuts=cuts, text=text)


def _require_on_scale(spec: Spec, model: ModelRecord, cut: float, keys: KeyPath) -> None:
    if model.output == "probability" and not 0 <= cut <= 1:
        cause = f"The threshold {cut:g} is outside 0 to 1, and the output is a probability."
        raise InputError(spec.problem(keys, cause, "Write 8% as 0.08."))


def _side(model: ModelRecord, favorable: str | None, cut: float) -> str:
    """A threshold is quoted in full: "8%" would misstate 0.0825."""
    text = f"{number(100 * cut, 6)}%" if model.output == "probability" else number(cut, 6)
    return f"below {text}" if favorable == "low" else f"{text} or more"


def cutoffs_of(rule: DecisionRule, table: pd.DataFrame) -> Floats:
    """The cutoff that applies to each row of a cleaned table."""
    if rule.cut is not None:
        return np.full(len(table), rule.cut)
    return _by_segment(rule, segments_in(table[rule.segment]))


def cutoffs_in(rule: DecisionRule, tally: Tally, buckets: Ints | slice = slice(None)) -> Floats:
    """The cutoff that applies to each bucket."""
    if rule.cut is not None:
        return np.full(len(tally.score[buckets]), rule.cut)
    return _by_segment(rule, tally.slices["segment"][buckets])


def _by_segment(rule: DecisionRule, segments: pd.Categorical) -> Floats:
    finder, cuts = label_finder(rule.cuts), list(rule.cuts.values())
    places = {segment: finder.one(segment) for segment in segments.categories}
    if without := [segment for segment, place in places.items() if place is None]:
        cause = f"The data has rows in {quoted(without)}, and no threshold for them."
        raise InputError(Problem(cause, f"The thresholds are for {quoted(rule.cuts)}.", "outcome.thresholds"))
    return np.array([cuts[place] for place in places.values() if place is not None])[segments.codes]


def is_favored(rule: DecisionRule, scores: Floats, cutoffs: Floats | None = None) -> Mask:
    """`cutoffs` has one for each score. It may be left out only if the rule has one cutoff for all."""
    cut = rule.cut if cutoffs is None else cutoffs
    if cut is None:
        raise ValueError("Each segment has its own cutoff, so a score alone makes no decision.")
    if rule.favorable == "low":
        return scores < cut
    return scores > cut if rule.basis == "median" else scores >= cut
