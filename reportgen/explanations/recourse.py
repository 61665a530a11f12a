"""For an audit: whether people with an unfavorable decision have a way to a favorable one, and how long."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats, Mask
from reportgen.data.sampling import Sample
from reportgen.explanations.changeable import changeable_inputs
from reportgen.explanations.counterfactuals import Search
from reportgen.explanations.explained_data import ExplainedData
from reportgen.intake.scored_data import ScoredData
from reportgen.progress import Progress, silent, tracked
from reportgen.stats import Mean, Share
from reportgen.sweep.plain import Sweep

_WAYS_SHORTENED = 2
_ROWS_TOGETHER = 4_096
_MOST_FULL_GROUPS = 8  # of one attribute; more than these share as many rows
_FEWEST_PER_GROUP = 100


@dataclass(frozen=True)
class Recourse:
    """Masks are of the working rows."""

    sample: Sample
    costs: Floats  # of each sampled person's shortest way; infinite if none was found

    def share_with_a_way(self, among: Mask) -> Share:
        chosen = among[self.sample.rows]
        return Share.of(np.isfinite(self.costs[chosen]), self.sample.weights[chosen])

    def cost(self, among: Mask) -> Mean:
        chosen = among[self.sample.rows] & np.isfinite(self.costs)
        return Mean.of(self.costs[chosen], self.sample.weights[chosen])


def unfavorable_sample(data: ExplainedData, per_group: int | str) -> Sample:
    """Up to so many unfavorable decisions from each group of each attribute, weighted to stand for all."""
    draw, unfavorable = data.scored.draw, ~data.favored(data.audited)
    chances = np.full(len(unfavorable), float(isinstance(per_group, str)))
    strata = [one.strata() for one in data.scored.recorded_attributes]
    for codes in strata or [np.zeros(len(unfavorable), dtype=int)]:
        if isinstance(per_group, int):
            shared = per_group * _MOST_FULL_GROUPS // max(codes.max() + 1, 1)
            size = min(per_group, max(shared, _FEWEST_PER_GROUP))
            chances = np.maximum(chances, draw.chances_for(size, np.where(unfavorable, codes + 1, -1)))
    rows = np.flatnonzero(unfavorable & (draw.tickets < chances))
    return Sample(rows, draw.row_weights[rows] / chances[rows])


def recourse_of(scored: ScoredData, sweep: Sweep | None, progress: Progress = silent) -> Recourse | None:
    """None without a model, an `outcome` or anything that may change."""
    spec = scored.spec
    if not (sweep and spec.outcome and spec.explanations and spec.explanations.changeable):
        return None
    data = ExplainedData.of(scored)
    search, sample = (
        Search(data, changeable_inputs(data), sweep),
        unfavorable_sample(data, data.settings.rows),
    )
    costs = np.full(len(data.outputs), np.inf)
    for start in tracked(range(0, len(sample.rows), _ROWS_TOGETHER), "Searching for recourse", progress):
        ways = search.ways(sample.rows[start : start + _ROWS_TOGETHER], _WAYS_SHORTENED)
        np.minimum.at(costs, ways.rows, ways.costs)
    return Recourse(sample, costs[sample.rows])
