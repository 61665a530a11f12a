"""Apley's accumulated local effects: asking the model for each row's differences, and accumulating them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import stdtrit

from reportgen.arrays import Floats, Ints, Mask, sums_by
from reportgen.data.features import REGULAR, Feature
from reportgen.data.sampling import Sample
from reportgen.effects.grids import bin_of
from reportgen.intake.scored_data import ScoredData
from reportgen.stats import effective_rows, spread
from reportgen.sweep.plain import Sweep
from reportgen.sweep.tiling import Question

Link = Callable[[Floats], Floats]
_ROWS_PER_CELL = 40
_MOST_ADDED_ROWS = 6000


@dataclass(frozen=True)
class AleAxis:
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
    axis: AleAxis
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

    axis: AleAxis
    rows: Ints  # positions among the working rows
    steps: Ints
    weights: Floats
    before: Floats  # in the output's own units
    after: Floats
    row_weights: Floats  # of all working rows

    def fit(self, link: Link = np.asarray, among: Mask | Floats | None = None) -> AleFit:
        """`among` keeps or weights some working rows; a step that none of them takes is everyone's."""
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
        single_row = rows < 1.5
        correction = np.sqrt(rows / np.where(single_row, 1, rows - 1))
        influence = sparse.csr_array(
            (shares * deviations * correction[self.steps], (self.rows, self.steps)),
            shape=(len(self.row_weights), count),
        )
        covariance = (influence.T @ influence).toarray()
        # One row shows no spread, so its step borrows the typical spread of the others.
        if single_row.any() and not single_row.all():
            covariance += np.diag(single_row * np.mean((np.diag(covariance) * rows)[~single_row]))
        return covariance


def _effective_rows_by(steps: Ints, weights: Floats, count: int) -> Floats:
    squares = np.bincount(steps, weights**2, count)
    return np.bincount(steps, weights, count) ** 2 / np.where(squares > 0, squares, 1)


@dataclass(frozen=True)
class AleQuery:
    """Which row takes which step of an axis, and what to ask the model about it."""

    axis: AleAxis
    rows: Ints
    steps: Ints
    weights: Floats
    question: Question
    answer_of: Ints  # for the start of each entry, and then for its end


def measure_local_effects(
    scored: ScoredData, sweep: Sweep, queries: Sequence[AleQuery]
) -> Iterator[LocalEffects]:
    for one, outputs in zip(queries, sweep.each_many([one.question for one in queries]), strict=True):
        before, after = outputs[one.answer_of].reshape(2, -1)
        yield LocalEffects(one.axis, one.rows, one.steps, one.weights, before, after, scored.dataset.weights)


def numeric_query(scored: ScoredData, feature: Feature, edges: Floats) -> AleQuery:
    """Each row crosses its own bin. A row with a special value moves there from the middle of the range."""
    weights = scored.dataset.weights
    regular = feature.codes == REGULAR
    bins = len(edges) - 1
    step_of_row = np.where(regular, bin_of(feature.numbers, edges), bins + feature.codes)
    below = np.bincount(step_of_row[regular], weights[regular], bins).cumsum()
    hub = int(np.abs(np.append(0, below) - below[-1] / 2).argmin())
    axis = AleAxis(feature, edges, np.arange(len(feature.levels)), hub)

    step_of_row[(feature.numbers < edges[0]) | (feature.numbers > edges[-1])] = -1
    sample = _rows_that_step(scored, step_of_row)
    entries = [(sample.rows, step_of_row[sample.rows], sample.weights)]
    # Only the spec's own edges can leave a bin empty. The nearest rows then cross it.
    for empty in np.setdiff1d(np.arange(bins), step_of_row):
        gaps = np.abs(feature.numbers - edges[empty : empty + 2].mean())
        nearest = np.argsort(gaps, kind="stable")[: min(_ROWS_PER_CELL, regular.sum())]
        entries.append((nearest, np.full(len(nearest), empty), weights[nearest]))
    nodes = [feature.values_of_numbers(edges), feature.values_of_levels(axis.levels)]
    values = pd.concat([part for part in nodes if len(part)], ignore_index=True)
    return _query_for_steps(axis, values, entries)


def categorical_query(scored: ScoredData, feature: Feature, order: Ints) -> AleQuery:
    """Each row takes the steps to and from its own level."""
    axis = AleAxis(feature, np.empty(0), order)
    node_of_row = axis.node_of_levels()[feature.codes]
    sample = _rows_that_step(scored, node_of_row)
    nodes = node_of_row[sample.rows]
    entries = [
        (sample.rows[takes], steps[takes], sample.weights[takes])
        for steps, takes in ((nodes - 1, nodes > 0), (nodes, nodes < len(order) - 1))
    ]
    return _query_for_steps(axis, feature.values_of_levels(order), entries)


def _rows_that_step(scored: ScoredData, cell_of_row: Ints) -> Sample:
    """Every row while that is cheap, since the parts of a gap rest on these and put its causes in order."""
    if not scored.steps_every_row:
        return covering_sample(scored, cell_of_row)
    rows = np.flatnonzero(cell_of_row >= 0)
    return Sample(rows, scored.dataset.weights[rows])


def covering_sample(scored: ScoredData, cell_of_row: Ints) -> Sample:
    """The audit's sample, topped up so that no bin or level goes unseen. Cell -1 is left out."""
    sizes = np.bincount(cell_of_row + 1)
    wanted = max(2, min(_ROWS_PER_CELL, _MOST_ADDED_ROWS // len(sizes)))
    sample = scored.draw.sample(at_least=scored.draw.chances_for(wanted, cell_of_row))
    kept = cell_of_row[sample.rows] >= 0
    return Sample(sample.rows[kept], sample.weights[kept])


def _query_for_steps(
    axis: AleAxis, node_values: pd.Series, entries: list[tuple[Ints, Ints, Floats]]
) -> AleQuery:
    rows, steps, weights = (np.concatenate(parts) for parts in zip(*entries, strict=True))
    nodes = np.concatenate([axis.step_starts[steps], steps + 1])
    questions, answer_of = np.unique(np.tile(rows, 2) * axis.node_count + nodes, return_inverse=True)
    asked_rows, asked_nodes = np.divmod(questions, axis.node_count)
    settings = node_values.take(asked_nodes).reset_index(drop=True).to_frame(axis.feature.name)
    return AleQuery(axis, rows, steps, weights, (asked_rows, settings), answer_of)
