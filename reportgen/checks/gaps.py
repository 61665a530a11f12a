"""Which inputs carry a gap in mean output, and how well they reveal the group.

An input carries the difference in its mean ALE. AUCs are scored on rows that were not learned from.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from reportgen.arrays import Floats, Ints, Mask, sums_by
from reportgen.checks.context import CheckContext
from reportgen.data.features import REGULAR, Feature
from reportgen.effects.grids import bin_of
from reportgen.groups.comparisons import Contrast, GroupComparison
from reportgen.groups.probable.estimates import UNDETERMINED, correlation
from reportgen.result.base import Estimate
from reportgen.result.groups import Contribution, GapBreakdown
from reportgen.stats import MIN_ROWS, Auc, around, delong, difference, effective_rows, normal_p, undefined

_FOLDS = 5
_RESOLUTIONS = (6, 24, 400)  # the last lets a code stored as a number, such as a ZIP, count by its values
_PRIOR_ROWS = 2
_JOINT_ROWS = 1200  # of each side
_JOINT_PRIOR_ROWS = 10


@dataclass(frozen=True)
class GapPart:
    """The part of a group's gap, group minus reference, that one input carries."""

    value: float
    error: float
    rows: float

    def estimate(self, sign: float = 1) -> Estimate:
        if not self.rows:
            return undefined("No row was sampled.")
        return around(sign * self.value, self.error, self.rows)

    @property
    def p_value(self) -> float:
        return normal_p(self.value, self.error, self.rows)


def carried_by(context: CheckContext, comparison: GroupComparison, feature: str) -> list[GapPart]:
    """The part of each group's gap that the feature carries."""
    key = ("carried", comparison.grouping.name, comparison.estimator, feature)
    return context.once(key, lambda: _carried_by(context, comparison, feature))


def _carried_by(context: CheckContext, comparison: GroupComparison, feature: str) -> list[GapPart]:
    """The error has two parts: which rows the groups hold, and the curve itself."""
    fit, rows = context.ale_fits[feature], np.array(context.group_sizes(comparison))
    is_probable, reference = comparison.grouping.probable is not None, comparison.reference
    if is_probable:
        members = sparse.csr_array(context.row_weights(comparison).T)
    else:
        members = comparison.grouping.membership().T.multiply(context.weights).tocsr()
    sizes = np.maximum(members.sum(axis=1), 1e-300)
    interpolation = fit.axis.interpolation()
    effects, node_shares = interpolation @ fit.values, (members @ interpolation).toarray() / sizes[:, None]
    means = node_shares @ fit.values
    of_rows = (members @ effects**2 / sizes - means**2).clip(min=0) / np.maximum(rows - 1, 1)

    paths = fit.axis.accumulate(np.eye(len(fit.steps)))
    loads = (node_shares - node_shares[comparison.reference]) @ (paths - fit.node_shares @ paths)
    of_curve = ((loads @ fit.step_covariance) * loads).sum(axis=1).clip(min=0)
    of_gaps = of_rows + of_rows[reference]
    if is_probable:
        of_gaps = _gaps_of_shared_rows(context.row_weights(comparison), effects, reference)[1]
    bends, bend_variances = _inside_bins(context, comparison, feature)
    values, variances = means - means[reference] + bends, of_gaps + of_curve + bend_variances
    # Differences in the last digits of the outputs are no effect.
    values[np.abs(values) < 1e-9 * context.sd] = 0
    return [
        GapPart(float(value), math.sqrt(variance), float(min(size, rows[comparison.reference])))
        for value, variance, size in zip(values, variances, rows, strict=True)
    ]


def _gaps_of_shared_rows(row_weights: Floats, values: Floats, reference: int) -> tuple[Floats, Floats]:
    """Each probable group's mean less the reference's, and the variance of that gap."""
    shares = row_weights / np.maximum(row_weights.sum(axis=0), 1e-300)
    means = values @ shares
    influence = shares * (values[:, None] - means)
    return means - means[reference], ((influence - influence[:, [reference]]) ** 2).sum(axis=0)


def _inside_bins(context: CheckContext, comparison: GroupComparison, name: str) -> tuple[Floats, Floats]:
    """Each group's gap in mean distance from the straight line across its rows' own bins, and its variance.

    A curve through the edges misses what happens between them: everything, for a code stored as a number.
    """
    local, groups = context.measured[name].local, len(comparison.statistics)
    edges, numbers = local.axis.edges, local.axis.feature.numbers[local.rows]
    if not len(edges):
        return np.zeros(groups), np.zeros(groups)
    bins = bin_of(numbers, edges)
    regular = np.isfinite(numbers)
    kept = ~regular | (bins == local.steps)
    along = ((numbers - edges[bins]) / np.diff(edges)[bins]).clip(0, 1)
    distances = context.scored.scores[local.rows] - local.before - along * (local.after - local.before)
    # A fast path may differ from the model's own answer in the last digits.
    distances = np.where(regular & (np.abs(distances) > 1e-5 * context.sd), distances, 0)[kept]
    rows, weights, reference = local.rows[kept], local.weights[kept], comparison.reference
    if comparison.grouping.probable:
        return _gaps_of_shared_rows(comparison.row_weights(weights, rows), distances, reference)
    grouping = comparison.grouping.take(rows)
    entries = grouping.membership().tocoo()
    shares = entries.data * weights[entries.row] / grouping.sums(weights)[entries.col]
    distances = distances[entries.row]
    means = sums_by(entries.col, shares * distances, groups)
    variances = sums_by(entries.col, (shares * (distances - means[entries.col])) ** 2, groups)
    return means - means[reference], variances + variances[reference]


def gap_breakdowns(context: CheckContext) -> list[GapBreakdown]:
    breakdowns = []
    for comparison in context.attribute_comparisons if context.measured else ():
        if len(comparison.statistics) > 1:
            breakdowns += [_breakdown(context, contrast) for contrast in comparison.contrasts()]
    return breakdowns


def _whole_gap(context: CheckContext, contrast: Contrast) -> Estimate:
    own, other = (side.output for side in contrast.statistics)
    return context.bounded(difference(own.estimate(), other.estimate(), correlation=correlation(own, other)))


def _part_of_gap(context: CheckContext, contrast: Contrast, feature: str) -> Estimate:
    if contrast.grouping.probable and not all(side.effective_rows for side in contrast.statistics):
        return undefined(UNDETERMINED)
    return context.bounded(carried_by(context, contrast.comparison, feature)[contrast.code].estimate())


def _breakdown(context: CheckContext, contrast: Contrast) -> GapBreakdown:
    gap, weighted = _whole_gap(context, contrast), contrast.grouping.probable and contrast.by("weighted")
    contributions = [
        Contribution(
            feature=name,
            label=context.spec.label_of(name),
            estimate=_part_of_gap(context, contrast, name),
            estimate_weighted=weighted and _part_of_gap(context, weighted, name),
        )
        for name in context.ale_fits
        if not context.scored.derivations.is_derived(name)
    ]
    return GapBreakdown(
        attribute=contrast.grouping.name,
        group=contrast.group,
        reference=contrast.reference,
        gap=gap,
        gap_weighted=weighted and _whole_gap(context, weighted),
        contributions=sorted(contributions, key=lambda part: -abs(part.estimate.value or 0)),
        remainder=(gap.value or 0) - sum(part.estimate.value or 0 for part in contributions),
        group_auc=joint_auc(context, contrast),
    )


def single_aucs(context: CheckContext, comparison: GroupComparison, feature: Feature) -> list[Auc]:
    """How well the feature tells each group from the reference: by its order, or by the rates in its bins."""
    total = len(context.weights)
    folds = context.once(("folds",), lambda: context.random("folds").integers(_FOLDS, size=total))
    sizes = context.group_sizes(comparison)
    if comparison.grouping.probable and comparison.estimator == "regression":
        sizes = [size / 2 for size in sizes]  # the two sides' errors can add up, as they share their rows
    candidates: list[list[Auc]] = [[] for _ in sizes]
    for bins in context.once(("bins", feature.name), lambda: [*_binnings(feature)]):
        width = int(bins.max()) + 1
        weights = _weights_by(context, comparison, folds * width + bins, _FOLDS * width)
        tables = weights.reshape(-1, _FOLDS, width)
        for code, own in enumerate(tables):
            other, rows = tables[comparison.reference], (sizes[code], sizes[comparison.reference])
            candidates[code].append(_cross_validated(own, other, *rows))
            if not feature.is_categorical:
                ordered = own.sum(axis=0), other.sum(axis=0)
                candidates[code] += [Auc.of(ordered[0][::way], ordered[1][::way], *rows) for way in (1, -1)]
    return [max(aucs, key=lambda auc: auc.value if auc.rows else -1) for aucs in candidates]


def _weights_by(context: CheckContext, comparison: GroupComparison, bins: Ints, count: int) -> Floats:
    """Groups by bins. A regression estimate below zero counts as zero."""
    if not comparison.grouping.probable:
        return comparison.grouping.sums_by(bins, context.weights, count)
    return np.array([sums_by(bins, own, count) for own in context.row_weights(comparison).T]).clip(min=0)


def _binnings(feature: Feature) -> Iterator[Ints]:
    if feature.is_categorical:
        yield feature.codes
        return
    regular = feature.codes == REGULAR
    distinct, places, counts = np.unique(feature.numbers[regular], return_inverse=True, return_counts=True)
    for most in _RESOLUTIONS:
        middles = (np.cumsum(counts) - counts / 2) / counts.sum()
        of_values = np.arange(len(distinct)) if len(distinct) <= most else (middles * most).astype(int)
        bins = most + feature.codes.astype(np.intp)
        bins[regular] = of_values[places]
        yield bins.astype(np.int16)


def _cross_validated(own: Floats, other: Floats, own_rows: float, other_rows: float) -> Auc:
    """Given each side's weight by fold and bin. Folds are ranked apart: pooling biases the AUC down."""
    if not (own_rows and other_rows):
        return Auc(np.nan, np.nan, 0)
    counts = [
        (side.sum(axis=0) - side) * rows / side.sum() for side, rows in ((own, own_rows), (other, other_rows))
    ]
    rates = (counts[0] + _PRIOR_ROWS * own_rows / (own_rows + other_rows)) / (sum(counts) + _PRIOR_ROWS)
    order = np.argsort(rates, axis=1)
    rises = np.diff(np.take_along_axis(rates, order, axis=1), axis=1, prepend=-1) > 0
    ranks = (rises.cumsum(axis=1) - 1 + rates.shape[1] * np.arange(_FOLDS)[:, None]).ravel()
    by_rank = [
        sums_by(ranks, np.take_along_axis(side, order, axis=1).ravel(), rates.size).reshape(rates.shape)
        for side in (own, other)
    ]
    values, variances = delong(by_rank[0], by_rank[1], own_rows / _FOLDS, other_rows / _FOLDS)
    scored = ~np.isnan(values)
    if not scored.any():
        return Auc(np.nan, np.nan, 0)
    error = np.sqrt(variances[scored].sum()) / scored.sum()
    return Auc(float(values[scored].mean()), float(error), min(own_rows, other_rows))


def joint_auc(context: CheckContext, contrast: Contrast) -> Estimate:
    """How well the other inputs reveal the group: trees fit to two thirds of a sample, scored on the rest."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    if contrast.grouping.probable:
        return undefined("This needs each row’s group, and not probabilities.")
    features = [measured.feature for measured in context.others(contrast.comparison)]
    samples = [context.scored.draw.plain(_JOINT_ROWS, np.flatnonzero(mask)) for mask in contrast.masks]
    if not features:
        return undefined("The model has no other input.")
    if min(len(sample.rows) for sample in samples) < MIN_ROWS:
        return undefined(f"A group has fewer than {MIN_ROWS} rows.")
    rows = np.concatenate([sample.rows for sample in samples])
    rng = context.random("joint", contrast.grouping.name, contrast.grouping.written(contrast.group))
    held = np.concatenate([rng.permutation(len(sample.rows)) % 3 == 0 for sample in samples])
    in_group, weights = contrast.masks[0][rows], context.weights[rows]
    table = np.column_stack([_encoded(feature, rows, in_group, ~held) for feature in features])
    # The trees refuse a column that is missing throughout.
    table[:, np.isnan(table[~held]).all(axis=0)] = 0
    trees = HistGradientBoostingClassifier(
        learning_rate=0.4,
        max_iter=12,
        max_leaf_nodes=8,
        min_samples_leaf=10,
        early_stopping=False,
        random_state=0,
    )
    scores = trees.fit(table[~held], in_group[~held]).decision_function(table[held])
    ranks, sides = np.unique(scores.round(9), return_inverse=True)[1], (in_group[held], ~in_group[held])
    own, other = (sums_by(ranks, weights[held] * side) for side in sides)
    own_rows, other_rows = (effective_rows(weights[held][side]) for side in sides)
    return Auc.of(own, other, own_rows, other_rows).estimate()


def _encoded(feature: Feature, rows: Ints, in_group: Mask, training: Mask) -> Floats:
    """A level becomes the group's share of its training rows, pulled toward the overall share."""
    if not feature.is_categorical:
        return feature.numbers[rows]
    codes, levels = feature.codes[rows], len(feature.levels)
    members, sizes = (np.bincount(codes[training], of, levels) for of in (in_group[training], None))
    return ((members + _JOINT_PRIOR_ROWS * in_group[training].mean()) / (sizes + _JOINT_PRIOR_ROWS))[codes]
