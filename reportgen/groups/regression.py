"""Gaps between groups with other things held equal: linear and logistic regressions, with robust errors.

Each group has a column of the design, its membership, so there is no constant and no omitted group.
"""

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import linalg, special

from reportgen.arrays import Floats, Ints, Mask
from reportgen.data.loads import OneEstimator
from reportgen.stats import spread

_NEGLIGIBLE = 1e-10
_MOST_ITERATIONS = 40
_WILDEST_LOG_ODDS_ERROR = 10
SEPARATED = "the controls and the groups settle the decision, so no like cases are decided differently"
_NOT_CONVERGED = "the regression did not converge"
_IN_STEP = "the probabilities cannot tell the groups apart"
_CONFOUNDED = "the controls tell the two groups apart exactly"


@dataclass(frozen=True)
class Term:
    """The columns by which one control enters."""

    label: str
    quantities: Floats  # rows by columns
    levels: Mask  # rows by levels

    def columns(self, rows: Mask) -> Floats:
        return np.hstack([self.quantities[rows], self.levels[rows]])


@dataclass(frozen=True)
class Cases:
    """What one regression is fitted to."""

    values: Floats
    membership: Floats  # rows by groups: 0 and 1, or probabilities
    terms: Sequence[Term]
    weights: Floats
    rows: Mask  # those that have all that is needed
    person: Ints | None = None  # whose each row is, if people have several

    def by(self, estimator: OneEstimator) -> "Cases":
        """For the weighted estimate, a person is in each group with that share of their weight."""
        if estimator == "regression":
            return self
        person, group = np.nonzero(self.membership * self.rows[:, None])
        return Cases(
            self.values[person],
            np.eye(self.membership.shape[1])[group],
            [Term(term.label, term.quantities[person], term.levels[person]) for term in self.terms],
            self.weights[person] * self.membership[person, group],
            np.ones(len(person), dtype=bool),
            person,
        )

    @property
    def tells_groups_apart(self) -> bool:
        """False for probabilities that move in step."""
        used = self.membership[self.rows]
        gram = used.T @ used
        return bool(np.linalg.matrix_rank(gram, _NEGLIGIBLE * gram.trace()) == used.any(axis=0).sum())

    def robust_errors(self, rows: Mask, usual: str) -> dict[str, Any]:
        """Arguments for statsmodels."""
        if self.person is None:
            return {"cov_type": usual}
        return {"cov_type": "cluster", "cov_kwds": {"groups": self.person[rows]}}


@dataclass(frozen=True)
class Gap:
    """One group's level minus another's."""

    value: float
    error: float


@dataclass(frozen=True)
class GroupLevels:
    values: Floats
    covariance: Floats

    def gap(self, group: int, reference: int) -> Gap:
        pair, signs = [group, reference], np.array([1, -1])
        variance = signs @ self.covariance[np.ix_(pair, pair)] @ signs
        return Gap(float(signs @ self.values[pair]), math.sqrt(max(variance, 0)))


@dataclass(frozen=True)
class GroupFit:
    means: GroupLevels | None = None  # up to a constant, the mean if every row were in the group
    log_odds: GroupLevels | None = None
    plain_log_odds: GroupLevels | None = None  # with the model's own errors, which show a runaway estimate
    aliases: Floats | None = None  # groups by ways to change the coefficients without changing the fit
    failure: str | None = None
    left_out: Mapping[int, str] = field(default_factory=dict)  # why a group could not be fitted
    separating: tuple[str, ...] = ()  # controls with a level at which everyone gets the same decision

    def why_not(self, group: int, reference: int) -> str | None:
        """Why the two cannot be compared, to follow "because"."""
        for code, name in ((group, "the group"), (reference, "the reference group")):
            if code in self.left_out:
                return self.left_out[code].format(name)
        if self.failure or self.aliases is None:
            return self.failure
        if not np.allclose(self.aliases[group], self.aliases[reference], atol=1e-6):
            return _CONFOUNDED
        plain = self.plain_log_odds
        return (
            SEPARATED if plain and not plain.gap(group, reference).error < _WILDEST_LOG_ODDS_ERROR else None
        )


@dataclass(frozen=True)
class _Design:
    matrix: Floats  # the groups that have rows, then the controls' independent columns
    weights: Floats  # with a mean of 1
    expand: Floats  # all groups by those in the matrix
    aliases: Floats

    @classmethod
    def of(cls, cases: Cases, rows: Mask) -> "_Design":
        membership, terms, weights = cases.membership, cases.terms, cases.weights
        expand = np.eye(membership.shape[1])[:, membership[rows].any(axis=0)]
        matrix = np.hstack([membership[rows] @ expand, *(term.columns(rows) for term in terms)])
        weights, groups = weights[rows] / weights[rows].mean(), expand.shape[1]
        gram = (matrix.T * weights) @ matrix / len(weights)
        explained = gram[groups:, :groups] @ np.linalg.pinv(gram[:groups, :groups]) @ gram[:groups, groups:]
        triangle, order = linalg.qr(gram[groups:, groups:] - explained, mode="r", pivoting=True)
        independent = np.sort(order[np.abs(np.diag(triangle)) > _NEGLIGIBLE])
        aliases = expand @ linalg.null_space(gram, _NEGLIGIBLE / np.linalg.norm(gram, 2))[:groups]
        return cls(matrix[:, [*range(groups), *(groups + independent)]], weights, expand, aliases)

    @property
    def groups(self) -> int:
        return self.expand.shape[1]

    def levels(self, values: Floats, covariance: Floats) -> GroupLevels:
        """From those of the matrix's first columns."""
        own = slice(self.groups)
        return GroupLevels(self.expand @ values[own], self.expand @ covariance[own, own] @ self.expand.T)


def standardized(columns: Floats, weights: Floats) -> Floats:
    centered, sizes = columns - np.average(columns, axis=0, weights=weights), spread(columns, weights)
    return centered / np.where(np.ptp(columns, axis=0) > 0, sizes, np.inf)


def _without_rows(membership: Floats, rows: Mask) -> dict[int, str]:
    empty = np.flatnonzero(~membership[rows].any(axis=0))
    return dict.fromkeys(empty.tolist(), "no row of {} has all the values that are needed")


def fit_linear(cases: Cases) -> GroupFit:
    from statsmodels.regression.linear_model import WLS

    if not cases.tells_groups_apart:
        return GroupFit(failure=_IN_STEP)
    values, rows = cases.values, cases.rows
    left_out = _without_rows(cases.membership, rows)
    design = _Design.of(cases, rows) if rows.any() else None
    if design is None or design.matrix.shape[0] <= design.matrix.shape[1]:
        return GroupFit(failure="there are no more rows than terms in the regression", left_out=left_out)
    center = np.average(values[rows], weights=design.weights)
    model = WLS(values[rows] - center, design.matrix, design.weights, hasconst=True)
    fit = model.fit(**cases.robust_errors(rows, "HC1"))
    return GroupFit(design.levels(fit.params, fit.cov_params()), aliases=design.aliases, left_out=left_out)


def fit_logistic(cases: Cases) -> GroupFit:
    """Rows whose level settles their decision say nothing about a gap. They count as having none."""
    if not cases.tells_groups_apart:
        return GroupFit(failure=_IN_STEP)
    favored, membership, terms, rows = cases.values, cases.membership, cases.terms, cases.rows
    left_out, settled_groups = _without_rows(membership, rows), _settled(favored, membership > 0, rows)
    left_out |= dict.fromkeys(
        np.flatnonzero(settled_groups).tolist(), "everyone in {} gets the same decision"
    )
    rows = rows & ~membership[:, settled_groups].any(axis=1)
    fitted, separating = rows, []
    while True:
        settled = [
            (term, term.levels[:, _settled(favored, term.levels, fitted)].any(axis=1)) for term in terms
        ]
        if not (found := [(term, mask) for term, mask in settled if mask.any()]):
            break
        separating += [term.label for term, _ in found]
        fitted = fitted & ~np.any([mask for _, mask in found], axis=0)
    notes = GroupFit(left_out=left_out, separating=tuple(dict.fromkeys(separating)))
    if not fitted.any():
        return replace(notes, failure=SEPARATED)
    design = _Design.of(cases, fitted)
    notes = replace(notes, left_out=dict.fromkeys(_without_rows(membership, fitted), SEPARATED) | left_out)
    share = cases.weights[fitted].sum() / cases.weights[rows].sum()
    return _logistic(notes, design, favored[fitted], share, cases.robust_errors(fitted, "HC0"))


def _settled(favored: Floats, levels: Mask, rows: Mask) -> Mask:
    """The levels whose rows all have the same decision."""
    return levels[rows & (favored == 1)].any(axis=0) != levels[rows & (favored == 0)].any(axis=0)


def _logistic(
    fit: GroupFit, design: _Design, favored: Floats, share_of_rows: float, errors: dict[str, Any]
) -> GroupFit:
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM

    model = GLM(favored, design.matrix, Binomial(), var_weights=design.weights, hasconst=True)
    try:
        # It warns of separation and of overflow on the way there. Both are tested for below.
        with warnings.catch_warnings(action="ignore"):
            found = model.fit(maxiter=_MOST_ITERATIONS, **errors)
            plain = np.linalg.inv(-model.hessian(found.params))
    except (np.linalg.LinAlgError, ValueError):
        return replace(fit, failure=SEPARATED)
    if ((design.matrix @ found.params > 0) == favored).all():
        return replace(fit, failure=SEPARATED)
    if not (found.converged and np.isfinite(covariance := found.cov_params()).all()):
        return replace(fit, failure=_NOT_CONVERGED)
    rates, slopes = _rates_if_in_each_group(design, found.params, share_of_rows)
    return replace(
        fit,
        means=design.levels(rates, slopes @ covariance @ slopes.T),
        log_odds=design.levels(found.params, covariance),
        plain_log_odds=design.levels(found.params, plain),
        aliases=design.aliases,
    )


def _rates_if_in_each_group(
    design: _Design, coefficients: Floats, share_of_rows: float
) -> tuple[Floats, Floats]:
    """And their slopes in the coefficients, for the delta method."""
    groups, shares = design.groups, share_of_rows * design.weights / len(design.weights)
    controls = design.matrix[:, groups:]
    chances = special.expit(coefficients[:groups, None] + controls @ coefficients[groups:])
    steepness = chances * (1 - chances) * shares
    return chances @ shares, np.hstack([np.diag(steepness.sum(axis=1)), steepness @ controls])
