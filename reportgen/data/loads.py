"""How much each row counts toward a group that is known only as a probability.

Both estimators are means in which a row counts for its weight times its load, a linear function of its
probabilities. For the weighted estimate, the load is the probability of the group. For the regression
estimate, it is the row's part in the group's least-squares coefficient, and may be negative.
"""

from typing import Literal

import numpy as np

from reportgen.arrays import Floats, Mask
from reportgen.data.groups import Grouping

OneEstimator = Literal["regression", "weighted"]
ESTIMATORS: tuple[OneEstimator, ...] = ("regression", "weighted")
_SINGULAR = 1e-9


def load_coefficients(products: Floats, estimator: OneEstimator) -> tuple[Floats, Mask]:
    """From Σ w b bᵀ: in each row, what turns probabilities into one group's loads; and which are determined.

    Regression cannot separate groups whose probabilities move in step. They get the weighted loads instead.
    """
    identity, sizes = np.eye(len(products)), products.sum(axis=1)
    if estimator == "weighted":
        return identity, sizes > 0
    scale = np.sqrt(np.where(sizes > 0, np.diag(products), 1))
    scaled = products / np.outer(scale, scale)
    inverse = np.linalg.pinv(scaled, rcond=_SINGULAR, hermitian=True)
    determined = np.diag(inverse @ scaled) > 1 - 1e-6
    # Scaled so that a group's loads add up to its expected size.
    coefficients = sizes[:, None] * inverse / np.outer(scale, scale)
    return np.where(determined[:, None], coefficients, identity), determined


def row_weights(grouping: Grouping, weights: Floats, estimator: OneEstimator) -> tuple[Floats, Mask]:
    """Rows by groups: each row's weight times its load. Also which groups are determined."""
    probable, strata = grouping.probable, grouping.codes
    if probable is None:
        return grouping.membership().toarray() * weights[:, None], grouping.sizes() > 0
    loaded = np.zeros((len(weights), len(probable.column_of)))
    determined = np.zeros(loaded.shape[1], dtype=bool)
    for stratum in np.unique(probable.stratum_of):
        groups, weighted = probable.stratum_of == stratum, probable.rows.T * weights * (strata == stratum)
        coefficients, known = load_coefficients(weighted @ probable.rows, estimator)
        columns = probable.column_of[groups]
        loaded[:, groups], determined[groups] = (coefficients[columns] @ weighted).T, known[columns]
    return loaded, determined
