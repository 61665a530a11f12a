"""The group tables, over every row."""

import numpy as np

from reportgen.arrays import Floats
from reportgen.groups.comparisons import MIN_REFERENCE_SHARE, GroupComparison, Population
from reportgen.groups.probable.statistics import ProbableOutcomes
from reportgen.groups.statistics import GroupStatistics, Outcomes
from reportgen.regulations import regulation_of
from reportgen.result.base import Curve, Estimate
from reportgen.result.groups import AttributeSummary, Confusion, GroupRow
from reportgen.stats import MIN_ROWS, Share, holm, undefined

NO_TARGET = "The spec names no column of true outcomes."
NO_THRESHOLD = "There is no decision threshold."
NO_AUC = "A group’s AUC needs each row’s group, and not probabilities."
_CUT_QUANTILES = np.linspace(0.05, 0.95, 19)
_CALIBRATION_BINS = 10


def attribute_summaries(population: Population) -> list[AttributeSummary]:
    return [
        AttributeSummary(
            attribute=comparison.grouping.name,
            label=comparison.grouping.label,
            parts=list(comparison.grouping.parts),
            is_model_input=all(part in population.scored.features for part in comparison.grouping.parts),
            reference=comparison.grouping.groups[comparison.divisor] if comparison.statistics else None,
            reference_reason=comparison.reason,
            unknown=comparison.unknown.rows,
            unknown_selection_rate=comparison.unknown.selection_rate.estimate(),
            estimator=comparison.grouping.probable and comparison.grouping.probable.decided_by,
            notes=[*comparison.grouping.notes, *_reference_notes(comparison)],
        )
        for comparison in population.comparisons
    ]


def _reference_notes(comparison: GroupComparison) -> list[str]:
    notes, named = [], comparison.grouping.named_reference
    if named not in (None, comparison.divisor):
        notes.append(
            "The profile divides by the highest rate, so the reference that the spec names is not used."
        )
    if comparison.divisor != comparison.reference:
        notes.append(
            "The group with the highest rate is too small to test against, so the findings compare with "
            f"{comparison.phrase(comparison.reference)}, and their ratios differ from this table’s."
        )
    return notes


def group_rows(population: Population) -> list[GroupRow]:
    cuts = _cuts(population) if population.comparisons else np.empty(0)
    p_values, rows = _p_values(population.comparisons), []
    for comparison in population.comparisons:
        probable, divisor = comparison.grouping.probable, comparison.divisor
        rates = [[] if probable else _rates_at(own, cuts) for own in comparison.statistics]
        for code, own in enumerate(comparison.statistics):
            fields = _selection(population, comparison, code) | _accuracy(population, own.outcomes)
            if probable:
                fields |= _of_probable_group(population, comparison.by("weighted"), code)
            if code != divisor:
                fields["p_value"], fields["adjusted_p_value"] = p_values[comparison.grouping.name, code]
                ratios = list(map(Share.ratio_to, rates[code], rates[divisor]))
                fields["ratio_by_threshold"] = _curve(cuts.tolist(), ratios) if ratios else None
            rows.append(GroupRow.model_validate(fields))
    return rows


def _of_probable_group(population: Population, weighted: GroupComparison, code: int) -> dict[str, object]:
    """The weighted estimates. What would count people one by one is left out."""
    own = weighted.statistics[code]
    fields = _selection(population, weighted, code) | _accuracy(population, own.outcomes)
    twins = {f"{name}_weighted": value for name, value in fields.items()}
    return {name: value for name, value in twins.items() if name in GroupRow.model_fields} | {
        "effective_n": weighted.by("regression").statistics[code].effective_rows,
        "favored": None,
        "confusion": None,
        "auc": undefined(NO_AUC) if own.outcomes.rows else fields["auc"],
    }


def _p_values(comparisons: list[GroupComparison]) -> dict[tuple[str, int], tuple[float, float]]:
    """Of each group's rate against the divisor's, before and after correction."""
    raw = {
        (one.grouping.name, code): own.selection_rate.p_against(one.statistics[one.divisor].selection_rate)
        for one in comparisons
        for code, own in enumerate(one.statistics)
        if code != one.divisor
    }
    adjusted = holm([*raw.values()], sum(pair.test_count for one in comparisons for pair in one.contrasts()))
    return {key: (raw[key], p_value) for key, p_value in zip(raw, adjusted, strict=True)}


def shortfall(own: GroupStatistics, reference: GroupStatistics) -> float:
    """How many more of the group's rows would be favored at the reference's rate."""
    if not (own.effective_rows and reference.effective_rows):
        return 0
    return max(reference.selection_rate.value - own.selection_rate.value, 0) * own.rows


def _selection(population: Population, comparison: GroupComparison, code: int) -> dict[str, object]:
    own, divisor = comparison.statistics[code], comparison.statistics[comparison.divisor]
    is_divisor = code == comparison.divisor
    ratio = own.selection_rate.ratio_to(divisor.selection_rate)
    unfavorable = own.unfavorable_rate.ratio_to(divisor.unfavorable_rate)
    standardized = own.output.standardized_against(divisor.output)
    if is_divisor:
        ratio = ratio if ratio.value is None else Estimate(value=1, low=1, high=1)
        unfavorable = unfavorable if unfavorable.value is None else Estimate(value=1, low=1, high=1)
        standardized = Estimate(value=0, low=0, high=0)
    notes = [f"Fewer than {MIN_ROWS} rows: too few to judge."] if own.rows < MIN_ROWS else []
    small_share_note = regulation_of(population.spec.profile).small_share_note
    if small_share_note and own.rows / population.everyone.rows < MIN_REFERENCE_SHARE:
        notes.append(small_share_note)
    return {
        "attribute": comparison.grouping.name,
        "group": comparison.grouping.groups[code],
        "n": own.rows,
        "share": own.selection_rate.whole / population.everyone.selection_rate.whole,
        "effective_n": own.effective_rows if population.spec.data.weight else None,
        "is_reference": is_divisor,
        "favored": own.where(own.favored).rows,
        "selection_rate": own.selection_rate.estimate(),
        "impact_ratio": ratio,
        "unfavorable_ratio": unfavorable,
        "shortfall": None if is_divisor else shortfall(own, divisor),
        "mean_output": population.bounded(own.output.estimate(), 0),
        "standardized_difference": standardized,
        "note": " ".join(notes) or None,
    }


def _accuracy(population: Population, known: Outcomes) -> dict[str, object]:
    model = population.scored.model
    rates, errors = ("false_positive_rate", "false_negative_rate"), ("mean_residual", "mean_absolute_error")
    if not known.rows:
        reason = NO_TARGET if known.tally.target is None else "No row of this group has a true outcome."
        return dict.fromkeys((*rates, "auc", *errors, "outcome_rate"), undefined(reason))
    fields: dict[str, object] = {"calibration": _calibration(known, model.task == "classification")}
    if model.output == "score":
        fields |= dict.fromkeys(errors, undefined("The score is not on the scale of the true outcome."))
    else:
        residual = known.calibration_gap if population.units.probability else known.residual
        fields["mean_residual"] = population.bounded(residual.estimate())
        fields["mean_absolute_error"] = population.bounded(known.absolute_error.estimate(floor=0))
    if model.task == "regression":
        no_classes = undefined("The model predicts a quantity, not a class.")
        return fields | dict.fromkeys((*rates, "auc", "outcome_rate"), no_classes)
    fields["outcome_rate"] = known.outcome_rate.estimate()
    fields["auc"] = known.auc.estimate()
    if known.rule.basis == "median":
        return fields | dict.fromkeys(rates, undefined(NO_THRESHOLD))
    return fields | known.error_rates() | {"confusion": _confusion(known)}


def _confusion(known: Outcomes) -> Confusion:
    false_positive, true_positive = (
        own.where(own.decided_positive).rows for own in (known.negatives, known.positives)
    )
    return Confusion(
        true_negative=known.negatives.rows - false_positive,
        false_positive=false_positive,
        false_negative=known.positives.rows - true_positive,
        true_positive=true_positive,
    )


def _calibration(known: Outcomes, classes: bool) -> Curve | None:
    bins = min(_CALIBRATION_BINS, known.rows // MIN_ROWS)
    if bins < 2 or isinstance(known, ProbableOutcomes):
        return None
    # Equal scores stay together, and a bin that ties have left too small joins the one before it.
    rows = np.cumsum(known.tally.rows[known.index])
    places = np.searchsorted(rows, np.arange(1, bins) * known.rows / bins)
    ends = [0]
    for end in np.searchsorted(known.scores, known.scores[places], side="right"):
        taken = rows[ends[-1] - 1] if ends[-1] else 0
        if min(rows[end - 1] - taken, known.rows - rows[end - 1]) >= MIN_ROWS / 2:
            ends.append(end)
    parts = [Outcomes(known.tally, known.rule, index) for index in np.split(known.index, ends[1:])]
    observed = [
        part.share(part.target == 1) if classes else part.mean(part.target, part.residual_variances)
        for part in parts
    ]
    return _curve([part.output.value for part in parts], [one.estimate() for one in observed])


def _cuts(population: Population) -> Floats:
    """Thresholds across the range of the output, with the one in force. None unless there is just one."""
    everyone, exact = population.everyone, population.scored.tally.exact_cuts
    if everyone.rule.cut is None:
        return np.empty(0)
    shares = np.cumsum(everyone.weights) / everyone.weights.sum()
    cuts = everyone.scores[np.searchsorted(shares, _CUT_QUANTILES)]
    if exact is not None:
        cuts = exact[np.abs(exact[:, None] - cuts).argmin(axis=0)]
    elif population.sd > 0:
        # Rounded, so that no cut is one person's score.
        cuts = np.round(cuts, 2 - int(np.floor(np.log10(population.sd))))
    return np.unique([*cuts, everyone.rule.cut])


def _rates_at(own: GroupStatistics, cuts: Floats) -> list[Share]:
    rule = own.rule
    strictly_above = rule.favorable == "high" and rule.basis == "median"
    cumulative = np.concatenate([[0], np.cumsum(own.weights)])
    below = cumulative[np.searchsorted(own.scores, cuts, side="right" if strictly_above else "left")]
    favored = below if rule.favorable == "low" else cumulative[-1] - below
    return [Share(float(part), float(cumulative[-1]), own.effective_rows) for part in favored]


def _curve(x: list[float], points: list[Estimate]) -> Curve:
    return Curve(
        x=[*x], y=[p.value for p in points], low=[p.low for p in points], high=[p.high for p in points]
    )
