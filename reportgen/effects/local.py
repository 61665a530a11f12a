"""Asking the model for the local differences that ALE accumulates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.data.features import REGULAR, Feature
from reportgen.data.sampling import Sample
from reportgen.effects.ale import Axis, LocalEffects
from reportgen.effects.grids import bin_of
from reportgen.intake.scored_data import ScoredData
from reportgen.sweep.plain import Sweep
from reportgen.sweep.tiling import Question

_ROWS_PER_CELL = 40
_MOST_ADDED_ROWS = 6000


@dataclass(frozen=True)
class Crossing:
    """Which row takes which step of an axis, and what to ask the model about it."""

    axis: Axis
    rows: Ints
    steps: Ints
    weights: Floats
    question: Question
    answer_of: Ints  # for the start of each entry, and then for its end


def local_effects(scored: ScoredData, sweep: Sweep, crossings: Sequence[Crossing]) -> Iterator[LocalEffects]:
    for one, outputs in zip(crossings, sweep.each_many([one.question for one in crossings]), strict=True):
        before, after = outputs[one.answer_of].reshape(2, -1)
        yield LocalEffects(one.axis, one.rows, one.steps, one.weights, before, after, scored.dataset.weights)


def numeric_crossing(scored: ScoredData, feature: Feature, edges: Floats) -> Crossing:
    """Each row crosses its own bin. A row with a special value moves there from the middle of the range."""
    weights = scored.dataset.weights
    regular = feature.codes == REGULAR
    bins = len(edges) - 1
    step_of_row = np.where(regular, bin_of(feature.numbers, edges), bins + feature.codes)
    below = np.bincount(step_of_row[regular], weights[regular], bins).cumsum()
    hub = int(np.abs(np.append(0, below) - below[-1] / 2).argmin())
    axis = Axis(feature, edges, np.arange(len(feature.levels)), hub)

    step_of_row[(feature.numbers < edges[0]) | (feature.numbers > edges[-1])] = -1
    sample = covering_sample(scored, step_of_row)
    entries = [(sample.rows, step_of_row[sample.rows], sample.weights)]
    # Only the spec's own edges can leave a bin empty. The nearest rows then cross it.
    for empty in np.setdiff1d(np.arange(bins), step_of_row):
        gaps = np.abs(feature.numbers - edges[empty : empty + 2].mean())
        nearest = np.argsort(gaps, kind="stable")[: min(_ROWS_PER_CELL, regular.sum())]
        entries.append((nearest, np.full(len(nearest), empty), weights[nearest]))
    nodes = [feature.values_of_numbers(edges), feature.values_of_levels(axis.levels)]
    values = pd.concat([part for part in nodes if len(part)], ignore_index=True)
    return _crossing(axis, values, entries)


def categorical_crossing(scored: ScoredData, feature: Feature, order: Ints) -> Crossing:
    """Each row takes the steps to and from its own level."""
    axis = Axis(feature, np.empty(0), order)
    node_of_row = axis.node_of_levels()[feature.codes]
    sample = covering_sample(scored, node_of_row)
    nodes = node_of_row[sample.rows]
    entries = [
        (sample.rows[takes], steps[takes], sample.weights[takes])
        for steps, takes in ((nodes - 1, nodes > 0), (nodes, nodes < len(order) - 1))
    ]
    return _crossing(axis, feature.values_of_levels(order), entries)


def covering_sample(scored: ScoredData, cell_of_row: Ints) -> Sample:
    """The audit's sample, topped up so that no bin or level goes unseen. Cell -1 is left out."""
    sizes = np.bincount(cell_of_row + 1)
    wanted = max(2, min(_ROWS_PER_CELL, _MOST_ADDED_ROWS // len(sizes)))
    sample = scored.draw.sample(at_least=scored.draw.chances_for(wanted, cell_of_row))
    kept = cell_of_row[sample.rows] >= 0
    return Sample(sample.rows[kept], sample.weights[kept])


def _crossing(axis: Axis, node_values: pd.Series, entries: list[tuple[Ints, Ints, Floats]]) -> Crossing:
    rows, steps, weights = (np.concatenate(parts) for parts in zip(*entries, strict=True))
    nodes = np.concatenate([axis.step_starts[steps], steps + 1])
    questions, answer_of = np.unique(np.tile(rows, 2) * axis.node_count + nodes, return_inverse=True)
    asked_rows, asked_nodes = np.divmod(questions, axis.node_count)
    settings = node_values.take(asked_nodes).reset_index(drop=True).to_frame(axis.feature.name)
    return Crossing(axis, rows, steps, weights, (asked_rows, settings), answer_of)
