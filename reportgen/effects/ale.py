"""Apley's accumulated local effects, from stored per-row differences."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import stdtrit

from reportgen.arrays import Floats, Ints, Mask, sums_by
from reportgen.data.features import REGULAR, Feature
from reportgen.effects.grids import bin_of
from reportgen.stats import effective_rows, spread

Link = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Axis:
    """The nodes of an ALE curve: its bin edges, then its levels. Steps lead from node to node.

    A categorical feature has only levels, each one step from the one before. A numeric feature's levels are
    its special values, each one step from the edge `hub`.
    """

    feature: Feature
    edges: Floats
    levels: Ints
    hub: int = 0

    @property
    def node_count(self) -> int:
        return len(self.edges) + len(self.levels)

    @property
    def step_starts(self) -> Ints:
        """Step k leads from this node to node k + 1."""
        starts = np.arange(self.node_count - 1)
        if len(self.edges):
            starts[len(self.edges) - 1 :] = self.hub
        return starts

    def accumulate(self, steps: Floats) -> Floats:
        """Nodes from steps, along the first dimension; the first node is zero."""
        chained = len(self.edges) or self.node_count
        chain = np.cumsum(np.concatenate([np.zeros_like(steps[:1]), steps[: chained - 1]]), axis=0)
        return np.concatenate([chain, chain[self.hub] + steps[chained - 1 :]])

    def node_of_levels(self) -> Ints:
        """For each of the feature's levels its node, or -1 if it was too rare to be examined."""
        nodes = np.full(len(self.feature.levels) + 1, -1)  # the extra entry serves REGULAR rows
        nodes[self.levels] = len(self.edges) + np.arange(len(self.levels))
        return nodes

    def interpolation(self) -> sparse.csr_array:
        """Working rows by nodes: multiplied by a curve, it gives the curve's value at each row."""
        return self._interpolation

    @cached_property
    def _interpolation(self) -> sparse.csr_array:
        codes = self.feature.codes
        below = self.node_of_levels()[codes]
        above, fraction = below.copy(), np.zeros(len(codes))
        if len(self.edges):
            regular = codes == REGULAR
            numbers = self.feature.numbers[regular]
            bins = bin_of(numbers, self.edges)
            below[regular], above[regular] = bins, bins + 1
            fraction[regular] = ((numbers - self.edges[bins]) / np.diff(self.edges)[bins]).clip(0, 1)
        shares = np.column_stack([1 - fraction, fraction]) * (below >= 0)[:, None]
        nodes = np.column_stack([below, above]).clip(min=0)
        layout = (shares.ravel(), nodes.ravel(), np.arange(0, 2 * len(codes) + 1, 2))
        return sparse.csr_array(layout, shape=(len(codes), self.node_count))


@dataclass(frozen=True)
class AleFit:
    axis: Axis
    values: Floats  # at the nodes; averages zero over the rows
    steps: Floats
    step_covariance: Floats
    step_rows: Floats  # the effective number of rows behind each step
    node_shares: Floats  # how much of the rows' weight lies at each node
    centering_variance: float

    def at_rows(self) -> Floats:
        """The curve at every working row; zero for a level that was not examined."""
        return self.axis.interpolation() @ self.values

    def margins(self, mixes: Floats | None = None) -> Floats:
        """Half the width of the 95% interval at each node, or at each row of `mixes` times the nodes."""
        paths = self._centered(self.axis.accumulate(np.eye(len(self.steps))))
        if mixes is not None:
            paths = mixes @ paths
        variance = ((paths @ self.step_covariance) * paths).sum(axis=1).clip(min=0) + self.centering_variance
        # Satterthwaite: a node whose variance comes from a few rows gets a wider interval.
        parts = paths**2 * np.diag(self.step_covariance)
        parts = parts / np.maximum(parts.sum(axis=1, keepdims=True) + self.centering_variance, 1e-300)
        freedom = 1 / np.maximum((parts**2 / np.maximum(self.step_rows - 1, 2)).sum(axis=1), 1e-6)
        return stdtrit(freedom, 0.975) * np.sqrt(variance)

    def draws(self, rng: np.random.Generator, count: int) -> Floats:
        """Centered curves that other samples of rows might have given: `count` by nodes."""
        jitter = 1e-12 * np.diag(self.step_covariance).max() + 1e-300
        factor = np.linalg.cholesky(self.step_covariance + jitter * np.eye(len(self.steps)))
        steps = self.steps[:, None] + factor @ rng.standard_normal((len(self.steps), count))
        return self._centered(self.axis.accumulate(steps)).T

    def _centered(self, nodes: Floats) -> Floats:
        return nodes - self.node_shares @ nodes


@dataclass(frozen=True)
class LocalEffects:
    """One entry per row and step: the row's output at the start and at the end of the step."""

    axis: Axis
    rows: Ints  # positions among the working rows
    steps: Ints
    weights: Floats
    before: Floats  # in the output's own units
    after: Floats
    row_weights: Floats  # of all working rows

    def fit(self, link: Link = np.asarray, among: Mask | None = None) -> AleFit:
        """`among` keeps some of the working rows; a step that none of them takes is everyone's."""
        changes = link(self.after) - link(self.before)
        count = self.axis.node_count - 1
        weights, row_weights = self.weights, self.row_weights
        if among is not None:
            weights, row_weights = weights * among[self.rows], row_weights * among
        step_rows = _effective_rows_by(self.steps, weights, count)
        weights = np.where(step_rows[self.steps] > 0, weights, self.weights)
        shares = weights / np.bincount(self.steps, weights, count)[self.steps]
        steps = sums_by(self.steps, shares * changes, count)

        interpolation = self.axis.interpolation()
        node_shares = row_weights @ interpolation
        node_shares /= node_shares.sum()
        values = self.axis.accumulate(steps)
        values -= node_shares @ values
        centering_variance = spread(interpolation @ values, row_weights) ** 2 / effective_rows(row_weights)
        covariance = self._covariance(changes - steps[self.steps], shares)
        return AleFit(self.axis, values, steps, covariance, step_rows, node_shares, float(centering_variance))

    def _covariance(self, deviations: Floats, shares: Floats) -> Floats:
        """Steps covary where they share rows, as neighboring levels do."""
        count = self.axis.node_count - 1
        rows = _effective_rows_by(self.steps, shares, count)
        lonely = rows < 1.5
        correction = np.sqrt(rows / np.where(lonely, 1, rows - 1))
        influence = sparse.csr_array(
            (shares * deviations * correction[self.steps], (self.rows, self.steps)),
            shape=(len(self.row_weights), count),
        )
        covariance = (influence.T @ influence).toarray()
        # One row shows no spread, so its step borrows the typical spread of the others.
        if lonely.any() and not lonely.all():
            covariance += np.diag(lonely * np.mean((np.diag(covariance) * rows)[~lonely]))
        return covariance


def _effective_rows_by(steps: Ints, weights: Floats, count: int) -> Floats:
    squares = np.bincount(steps, weights**2, count)
    return np.bincount(steps, weights, count) ** 2 / np.where(squares > 0, squares, 1)
