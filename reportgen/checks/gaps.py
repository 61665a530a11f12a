"""Where a gap in mean output comes from: the difference in each input's mean ALE, and a remainder."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from reportgen.arrays import Floats
from reportgen.checks.context import CheckContext
from reportgen.checks.predictability import joint_auc
from reportgen.effects.grids import bin_of
from reportgen.groups.comparisons import Contrast, Panel
from reportgen.result.base import Estimate
from reportgen.result.groups import Contribution, GapBreakdown
from reportgen.stats import around, difference, normal_p, totals, undefined


@dataclass(frozen=True)
class Carried:
    """The part of a group's gap, group minus reference, that one input carries."""

    value: float
    error: float
    rows: float

    def estimate(self, sign: float = 1) -> Estimate:
        return (
            around(sign * self.value, self.error, self.rows)
            if self.rows
            else undefined("No row was sampled.")
        )

    @property
    def p_value(self) -> float:
        return normal_p(self.value, self.error, self.rows)


def carried_by(context: CheckContext, panel: Panel, feature: str) -> list[Carried]:
    """For each group."""
    return context.once(
        ("carried", panel.grouping.name, feature), lambda: _carried_by(context, panel, feature)
    )


def _carried_by(context: CheckContext, panel: Panel, feature: str) -> list[Carried]:
    """The error has two parts: which rows the groups hold, and the curve itself."""
    fit, codes, weights = context.ale_fits[feature], panel.grouping.codes, context.weights
    known = np.flatnonzero(codes >= 0)
    members = sparse.csr_array((weights[known], (codes[known], known)), shape=(len(panel.cells), len(codes)))
    sizes = np.maximum(members.sum(axis=1), 1e-300)
    rows = sizes**2 / np.maximum(members.power(2).sum(axis=1), 1e-300)
    interpolation = fit.axis.interpolation()
    effects, node_shares = interpolation @ fit.values, (members @ interpolation).toarray() / sizes[:, None]
    means = node_shares @ fit.values
    of_rows = (members @ effects**2 / sizes - means**2).clip(min=0) / np.maximum(rows - 1, 1)

    paths = fit.axis.accumulate(np.eye(len(fit.steps)))
    loads = (node_shares - node_shares[panel.reference]) @ (paths - fit.node_shares @ paths)
    variances = (
        of_rows + of_rows[panel.reference] + ((loads @ fit.step_covariance) * loads).sum(axis=1).clip(min=0)
    )
    bends, bend_variances = _inside_bins(context, panel, feature)
    values = means + bends - (means + bends)[panel.reference]
    variances += bend_variances + bend_variances[panel.reference]
    # Differences in the last digits of the outputs are no effect.
    values[np.abs(values) < 1e-9 * context.sd] = 0
    return [
        Carried(float(value), math.sqrt(variance), float(min(size, rows[panel.reference])))
        for value, variance, size in zip(values, variances, rows, strict=True)
    ]


def _inside_bins(context: CheckContext, panel: Panel, name: str) -> tuple[Floats, Floats]:
    """Each group's mean distance from the straight line across its rows' own bins, and that mean's variance.

    A curve through the edges misses what happens between them: everything, for a code stored as a number.
    """
    local, groups = context.measured[name].local, len(panel.cells)
    edges, numbers, codes = (
        local.axis.edges,
        local.axis.feature.numbers[local.rows],
        panel.grouping.codes[local.rows],
    )
    if not len(edges):
        return np.zeros(groups), np.zeros(groups)
    bins = bin_of(numbers, edges)
    regular = np.isfinite(numbers)
    kept = (codes >= 0) & (~regular | (bins == local.steps))
    along = ((numbers - edges[bins]) / np.diff(edges)[bins]).clip(0, 1)
    distances = context.scored.scores[local.rows] - local.before - along * (local.after - local.before)
    # A fast path may differ from the model's own answer in the last digits.
    distances = np.where(regular & (np.abs(distances) > 1e-5 * context.sd), distances, 0)[kept]
    codes, weights = codes[kept], local.weights[kept]
    shares = weights / np.bincount(codes, weights, groups)[codes]
    means = totals(codes, shares * distances, groups)
    return means, totals(codes, (shares * (distances - means[codes])) ** 2, groups)


def gap_breakdowns(context: CheckContext) -> list[GapBreakdown]:
    breakdowns = []
    for panel in context.attribute_panels if context.measured else ():
        if len(panel.cells) > 1:
            parts = {name: carried_by(context, panel, name) for name in context.ale_fits}
            breakdowns += [_breakdown(context, contrast, parts) for contrast in panel.contrasts()]
    return breakdowns


def _breakdown(context: CheckContext, contrast: Contrast, parts: dict[str, list[Carried]]) -> GapBreakdown:
    gap = context.bounded(difference(*(cells.output.estimate() for cells in contrast.cells)))
    contributions = [
        Contribution(
            feature=name,
            label=context.spec.label_of(name),
            estimate=context.bounded(by_group[contrast.code].estimate()),
        )
        for name, by_group in parts.items()
    ]
    return GapBreakdown(
        attribute=contrast.grouping.name,
        group=contrast.group,
        reference=contrast.reference,
        gap=gap,
        contributions=sorted(contributions, key=lambda part: -abs(part.estimate.value or 0)),
        remainder=(gap.value or 0) - sum(part.estimate.value or 0 for part in contributions),
        group_auc=joint_auc(context, contrast),
    )
