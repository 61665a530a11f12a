"""The group tables, over every row."""

import numpy as np

from reportgen.arrays import Floats
from reportgen.checks.context import CheckContext
from reportgen.checks.verdicts import holm
from reportgen.groups.comparisons import MIN_REFERENCE_SHARE, Panel
from reportgen.groups.statistics import GroupStatistics, Outcomes
from reportgen.intake.decision import is_positive
from reportgen.result.base import Curve, Estimate
from reportgen.result.groups import AttributeSummary, Confusion, GroupRow
from reportgen.stats import MIN_ROWS, Share, undefined

NO_TARGET = "The spec names no column of true outcomes."
NO_THRESHOLD = "There is no decision threshold."
_CUT_QUANTILES = np.linspace(0.05, 0.95, 19)
_CALIBRATION_BINS = 10


def attribute_summaries(context: CheckContext) -> list[AttributeSummary]:
    return [
        AttributeSummary(
            attribute=panel.grouping.name,
            label=panel.grouping.label,
            parts=list(panel.grouping.parts),
            is_model_input=all(part in context.scored.features for part in panel.grouping.parts),
            reference=panel.grouping.groups[panel.divisor] if panel.cells else None,
            reference_reason=panel.reason,
            unknown=panel.unknown.rows,
            unknown_selection_rate=panel.unknown.selection_rate.estimate(),
            notes=[*panel.grouping.notes, *_reference_notes(panel)],
        )
        for panel in context.panels
    ]


def _reference_notes(panel: Panel) -> list[str]:
    notes, named = [], panel.grouping.named_reference
    if named not in (None, panel.divisor):
        notes.append(
            "The profile divides by the highest rate, so the reference that the spec names is not used."
        )
    if panel.divisor != panel.reference:
        notes.append(
            "The group with the highest rate is too small to test against, so the findings compare with "
            f"{panel.phrase(panel.reference)}, and their ratios differ from this table’s."
        )
    return notes


def group_rows(context: CheckContext) -> list[GroupRow]:
    cuts = _cuts(context) if context.panels else np.empty(0)
    tested = [
        (panel, code) for panel in context.panels for code in range(len(panel.cells)) if code != panel.divisor
    ]
    raw = [p.cells[code].selection_rate.p_against(p.cells[p.divisor].selection_rate) for p, code in tested]
    comparisons = sum(contrast.comparisons for panel in context.panels for contrast in panel.contrasts())
    p_values = {
        (panel.grouping.name, code): {"p_value": p_value, "adjusted_p_value": adjusted}
        for (panel, code), p_value, adjusted in zip(tested, raw, holm(raw, comparisons), strict=True)
    }
    rows = []
    for panel in context.panels:
        swept = [_rates_at(cells, cuts) for cells in panel.cells]
        for code, cells in enumerate(panel.cells):
            fields = _selection(context, panel, code) | _accuracy(context, cells.outcomes)
            fields |= p_values.get((panel.grouping.name, code), {})
            if code != panel.divisor:
                ratios = [
                    own.ratio_to(other) for own, other in zip(swept[code], swept[panel.divisor], strict=True)
                ]
                fields["ratio_by_threshold"] = _curve(cuts.tolist(), ratios)
            rows.append(GroupRow.model_validate(fields))
    return rows


def shortfall(cells: GroupStatistics, reference: GroupStatistics) -> float:
    """How many more of the group's rows would be favored at the reference's rate."""
    return max(reference.selection_rate.value - cells.selection_rate.value, 0) * cells.rows


def _selection(context: CheckContext, panel: Panel, code: int) -> dict[str, object]:
    cells, divisor, is_divisor = panel.cells[code], panel.cells[panel.divisor], code == panel.divisor
    ratio = cells.selection_rate.ratio_to(divisor.selection_rate)
    standardized = cells.output.standardized_against(divisor.output)
    if is_divisor:
        ratio = ratio if ratio.value is None else Estimate(value=1, low=1, high=1)
        standardized = Estimate(value=0, low=0, high=0)
    notes = [f"Fewer than {MIN_ROWS} rows: too few to judge."] if cells.rows < MIN_ROWS else []
    if context.spec.profile == "nyc-ll144" and cells.rows / context.everyone.rows < MIN_REFERENCE_SHARE:
        notes.append("Under 2% of the data: the rule allows leaving its ratio out, but it is given.")
    return {
        "attribute": panel.grouping.name,
        "group": panel.grouping.groups[code],
        "n": cells.rows,
        "share": cells.selection_rate.whole / context.everyone.selection_rate.whole,
        "effective_n": cells.effective_rows if context.spec.data.weight else None,
        "is_reference": is_divisor,
        "favored": cells.where(cells.favored).rows,
        "selection_rate": cells.selection_rate.estimate(),
        "impact_ratio": ratio,
        "shortfall": None if is_divisor else shortfall(cells, divisor),
        "mean_output": context.bounded(cells.output.estimate(), 0),
        "standardized_difference": standardized,
        "note": " ".join(notes) or None,
    }


def _accuracy(context: CheckContext, known: Outcomes) -> dict[str, object]:
    model = context.scored.model
    rates, errors = ("false_positive_rate", "false_negative_rate"), ("mean_residual", "mean_absolute_error")
    if not known.rows:
        reason = NO_TARGET if known.tally.target is None else "No row of this group has a true outcome."
        return dict.fromkeys((*rates, "auc", *errors), undefined(reason))
    fields: dict[str, object] = {"calibration": _calibration(known, model.task == "classification")}
    if model.output == "score":
        fields |= dict.fromkeys(errors, undefined("The score is not on the scale of the true outcome."))
    else:
        fields["mean_residual"] = context.bounded(
            (known.calibration_gap if context.units.probability else known.residual).estimate()
        )
        fields["mean_absolute_error"] = context.bounded(known.absolute_error.estimate(floor=0))
    if model.task == "regression":
        return fields | dict.fromkeys(
            (*rates, "auc"), undefined("The model predicts a quantity, not a class.")
        )
    fields["auc"] = known.auc.estimate()
    if known.rule.basis == "median":
        return fields | dict.fromkeys(rates, undefined(NO_THRESHOLD))
    return fields | {
        "confusion": _confusion(known),
        "false_positive_rate": known.false_positive_rate.estimate("No row is truly negative."),
        "false_negative_rate": known.false_negative_rate.estimate("No row is truly positive."),
    }


def _confusion(known: Outcomes) -> Confusion:
    false_positive, true_positive = (
        cells.where(is_positive(known.rule, cells.scores)).rows
        for cells in (known.negatives, known.positives)
    )
    return Confusion(
        true_negative=known.negatives.rows - false_positive,
        false_positive=false_positive,
        false_negative=known.positives.rows - true_positive,
        true_positive=true_positive,
    )


def _calibration(known: Outcomes, classes: bool) -> Curve | None:
    bins = min(_CALIBRATION_BINS, known.rows // MIN_ROWS)
    if bins < 2:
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
        (
            part.share(part.target == 1) if classes else part.mean(part.target, part.residual_variances)
        ).estimate()
        for part in parts
    ]
    return _curve([part.output.value for part in parts], observed)


def _cuts(context: CheckContext) -> Floats:
    """Thresholds across the range of the output, with the one in force."""
    everyone, exact = context.everyone, context.scored.tally.exact_cuts
    shares = np.cumsum(everyone.weights) / everyone.weights.sum()
    cuts = everyone.scores[np.searchsorted(shares, _CUT_QUANTILES)]
    if exact is not None:
        cuts = exact[np.abs(exact[:, None] - cuts).argmin(axis=0)]
    elif context.sd > 0:
        # Rounded, so that no cut is one person's score.
        cuts = np.round(cuts, 2 - int(np.floor(np.log10(context.sd))))
    return np.unique([*cuts, everyone.rule.cut])


def _rates_at(cells: GroupStatistics, cuts: Floats) -> list[Share]:
    rule = cells.rule
    strictly_above = rule.favorable == "high" and rule.basis == "median"
    cumulative = np.concatenate([[0], np.cumsum(cells.weights)])
    below = cumulative[np.searchsorted(cells.scores, cuts, side="right" if strictly_above else "left")]
    favored = below if rule.favorable == "low" else cumulative[-1] - below
    return [Share(float(part), float(cumulative[-1]), cells.effective_rows) for part in favored]


def _curve(x: list[float], points: list[Estimate]) -> Curve:
    return Curve(
        x=[*x], y=[p.value for p in points], low=[p.low for p in points], high=[p.high for p in points]
    )
