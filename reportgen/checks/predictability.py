"""How well inputs tell a group from its reference, always on rows that the rule was not learned from."""

from collections.abc import Iterator

import numpy as np

from reportgen.arrays import Floats, Ints, Mask
from reportgen.checks.context import CheckContext
from reportgen.data.features import REGULAR, Feature
from reportgen.groups.comparisons import Contrast, Panel
from reportgen.result.base import Estimate
from reportgen.stats import MIN_ROWS, Auc, delong, effective_rows, totals, undefined

_FOLDS = 5
_RESOLUTIONS = (6, 24, 400)  # the last lets a code stored as a number, such as a ZIP, count by its values
_PRIOR_ROWS = 2
_JOINT_ROWS = 1200  # of each side
_JOINT_PRIOR_ROWS = 10


def single_aucs(context: CheckContext, panel: Panel, feature: Feature) -> list[Auc]:
    """For each group, the best of: the feature's plain order, and the group's rate in each bin or level."""
    codes, groups = panel.grouping.codes.astype(np.intp), len(panel.cells)
    folds = context.once(("folds",), lambda: context.random("folds").integers(_FOLDS, size=len(codes)))
    sizes, parts = context.group_sizes(panel), (codes + 1) * _FOLDS + folds
    candidates: list[list[Auc]] = [[] for _ in range(groups)]
    for bins in context.once(("bins", feature.name), lambda: [*_binnings(feature)]):
        width = int(bins.max()) + 1
        weights = totals(parts * width + bins, context.weights, (groups + 1) * _FOLDS * width)
        tables = weights.reshape(-1, _FOLDS, width)[1:]
        for code, own in enumerate(tables):
            other, rows = tables[panel.reference], (sizes[code], sizes[panel.reference])
            candidates[code].append(_cross_validated(own, other, *rows))
            if not feature.is_categorical:
                ordered = own.sum(axis=0), other.sum(axis=0)
                candidates[code] += [Auc.of(ordered[0][::way], ordered[1][::way], *rows) for way in (1, -1)]
    return [max(aucs, key=lambda auc: auc.value if auc.rows else -1) for aucs in candidates]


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
        totals(ranks, np.take_along_axis(side, order, axis=1).ravel(), rates.size).reshape(rates.shape)
        for side in (own, other)
    ]
    values, variances = delong(by_rank[0], by_rank[1], own_rows / _FOLDS, other_rows / _FOLDS)
    scored = ~np.isnan(values)
    if not scored.any():
        return Auc(np.nan, np.nan, 0)
    error = np.sqrt(variances[scored].sum()) / scored.sum()
    return Auc(float(values[scored].mean()), float(error), min(own_rows, other_rows))


def joint_auc(context: CheckContext, contrast: Contrast) -> Estimate:
    """From all other inputs: boosted trees, fitted to two thirds of a sample and tried on the rest."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    features = [measured.feature for measured in context.others(contrast.panel)]
    samples = [context.scored.draw.plain(_JOINT_ROWS, np.flatnonzero(mask)) for mask in contrast.masks]
    if not features:
        return undefined("The model has no other input.")
    if min(len(sample.rows) for sample in samples) < MIN_ROWS:
        return undefined(f"A group has fewer than {MIN_ROWS} rows.")
    rows = np.concatenate([sample.rows for sample in samples])
    rng = context.random("joint", contrast.grouping.name, contrast.group)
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
    own, other = (totals(ranks, weights[held] * side) for side in sides)
    own_rows, other_rows = (effective_rows(weights[held][side]) for side in sides)
    return Auc.of(own, other, own_rows, other_rows).estimate()


def _encoded(feature: Feature, rows: Ints, in_group: Mask, training: Mask) -> Floats:
    """A level becomes the group's share of its training rows, pulled toward the overall share."""
    if not feature.is_categorical:
        return feature.numbers[rows]
    codes, levels = feature.codes[rows], len(feature.levels)
    members, sizes = (np.bincount(codes[training], of, levels) for of in (in_group[training], None))
    return ((members + _JOINT_PRIOR_ROWS * in_group[training].mean()) / (sizes + _JOINT_PRIOR_ROWS))[codes]
