"""How well inputs tell a group from its reference, always on rows that the rule was not learned from."""

from collections.abc import Iterator

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.checks.case import Case
from reportgen.checks.intervals import Auc, undefined
from reportgen.checks.panels import MIN_ROWS, Contrast, Panel
from reportgen.data.features import REGULAR, Feature
from reportgen.effects.uncertainty import effective_rows
from reportgen.result.base import Estimate

_FOLDS = 5
_RESOLUTIONS = (6, 24, 400)  # the last lets a code stored as a number, such as a ZIP, count by its values
_PRIOR_ROWS = 2
_JOINT_ROWS = 1500  # of each side
_MOST_CATEGORIES = 250


def single_aucs(case: Case, panel: Panel, feature: Feature) -> list[Auc]:
    """For each group, the best of: the feature's plain order, and the group's rate in each bin or level."""
    codes, groups = panel.grouping.codes.astype(np.intp), len(panel.cells)
    folds = case.random("folds").integers(_FOLDS, size=len(codes))
    sizes = [effective_rows(case.weights[codes == code]) for code in range(groups)]
    candidates: list[list[Auc]] = [[] for _ in range(groups)]
    for bins in _binnings(feature):
        width = int(bins.max()) + 1
        cells = ((codes + 1) * _FOLDS + folds) * width + bins
        tables = np.bincount(cells, case.weights, (groups + 1) * _FOLDS * width).reshape(-1, _FOLDS, width)[
            1:
        ]
        for code, own in enumerate(tables):
            other, rows = tables[panel.reference], (sizes[code], sizes[panel.reference])
            candidates[code].append(_cross_validated(own, other, *rows))
            if not feature.is_categorical:
                ordered = own.sum(axis=0), other.sum(axis=0)
                candidates[code] += [Auc.of(ordered[0][::way], ordered[1][::way], *rows) for way in (1, -1)]
    return [max(aucs, key=lambda auc: auc.value) for aucs in candidates]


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
        yield bins


def _cross_validated(own: Floats, other: Floats, own_rows: float, other_rows: float) -> Auc:
    """Each side's weight by fold and bin. A fold is ranked on its own, since pooling folds biases the AUC down."""
    if not (own_rows and other_rows):
        return Auc(np.nan, np.nan, 0)
    counts = [
        (side.sum(axis=0) - side) * rows / side.sum() for side, rows in ((own, own_rows), (other, other_rows))
    ]
    rates = (counts[0] + _PRIOR_ROWS * own_rows / (own_rows + other_rows)) / (sum(counts) + _PRIOR_ROWS)
    folds = []
    for fold in range(_FOLDS):
        ranks = np.unique(rates[fold], return_inverse=True)[1]
        sides = np.bincount(ranks, own[fold]), np.bincount(ranks, other[fold])
        folds.append(Auc.of(*sides, own_rows / _FOLDS, other_rows / _FOLDS))
    scored = [auc for auc in folds if auc.rows]
    if not scored:
        return Auc(np.nan, np.nan, 0)
    error = float(np.sqrt(sum(auc.error**2 for auc in scored))) / len(scored)
    return Auc(float(np.mean([auc.value for auc in scored])), error, min(own_rows, other_rows))


def joint_auc(case: Case, contrast: Contrast) -> Estimate:
    """From all inputs but the attribute: boosted trees, fitted to two thirds of a sample and tried on the rest."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    features = [measured.feature for measured in case.others(contrast.panel)]
    samples = [case.subject.draw.plain(_JOINT_ROWS, np.flatnonzero(mask)) for mask in contrast.masks]
    if not features:
        return undefined("The model has no other input.")
    if min(len(sample.rows) for sample in samples) < MIN_ROWS:
        return undefined(f"A group has fewer than {MIN_ROWS} rows.")
    rows = np.concatenate([sample.rows for sample in samples])
    rng = case.random("joint", contrast.grouping.name, contrast.group)
    held = np.concatenate([rng.permutation(len(sample.rows)) % 3 == 0 for sample in samples])
    in_group, weights = contrast.masks[0][rows], case.weights[rows]
    table = np.column_stack([_encoded(feature, rows) for feature in features])
    # The trees refuse a column that is missing throughout.
    table[:, np.isnan(table[~held]).all(axis=0)] = 0
    trees = HistGradientBoostingClassifier(
        learning_rate=0.3,
        max_iter=20,
        max_leaf_nodes=8,
        min_samples_leaf=10,
        categorical_features=[feature.is_categorical for feature in features],
        early_stopping=False,
        random_state=0,
    )
    scores = trees.fit(table[~held], in_group[~held]).decision_function(table[held])
    ranks, sides = np.unique(scores.round(9), return_inverse=True)[1], (in_group[held], ~in_group[held])
    totals = (np.bincount(ranks, weights[held] * side) for side in sides)
    return Auc.of(*totals, *(effective_rows(weights[held][side]) for side in sides)).estimate()


def _encoded(feature: Feature, rows: Ints) -> Floats:
    """Levels are numbered from the most common, and the rarest share one number."""
    if not feature.is_categorical:
        return feature.numbers[rows]
    ranks = np.argsort(np.argsort(-np.bincount(feature.codes[rows]), kind="stable"))
    return np.minimum(ranks[feature.codes[rows]], _MOST_CATEGORIES).astype(float)
