"""Everything that effects and checks start from."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from reportgen.arrays import Floats
from reportgen.data.dataset import Dataset
from reportgen.data.features import Feature, describe_feature
from reportgen.data.groups import Grouping, build_groupings
from reportgen.data.sampling import Draw
from reportgen.data.tally import Tally
from reportgen.intake.decision import decision_rule, weighted_median
from reportgen.intake.scoring import Scoring
from reportgen.intake.workers import Workers
from reportgen.models.predictor import Predictor
from reportgen.regulations.defaults import apply_profile
from reportgen.result.scope import DecisionRule, ModelRecord
from reportgen.spec import Spec

# Grids, histograms and proxy searches gain nothing from more rows than this.
WORKING_ROWS = 100_000


@dataclass(frozen=True)
class ScoredData:
    """`tally` counts every row. The rest describes the working rows: all, or a large reweighted sample."""

    spec: Spec  # resolved, and with its profile's defaults
    scoring: Scoring
    features: Mapping[str, Feature]  # every model input
    groupings: tuple[Grouping, ...]  # attributes first, then intersections
    tally: Tally
    decision: DecisionRule
    draw: Draw  # which of the working rows are behind the curves
    residual_range: tuple[float, float] | None
    score_range: tuple[float, float]
    workers: Workers = field(default_factory=Workers)

    @property
    def dataset(self) -> Dataset:
        return self.scoring.dataset

    @property
    def scores(self) -> Floats:
        return self.scoring.scores

    @property
    def predictor(self) -> Predictor | None:
        return self.scoring.predictor

    @property
    def model(self) -> ModelRecord:
        return self.scoring.model

    @property
    def attributes(self) -> tuple[Grouping, ...]:
        return tuple(grouping for grouping in self.groupings if not grouping.is_intersection)


def scored_data_of(spec: Spec, scoring: Scoring) -> ScoredData:
    spec = apply_profile(spec, scoring.dataset.table)
    groupings = build_groupings(spec, scoring.dataset.table)
    codes = {grouping.name: grouping.codes for grouping in groupings}
    tally = Tally.of_rows(scoring.scores, scoring.dataset.weights, scoring.dataset.target, codes)
    score_range = (float(scoring.scores.min()), float(scoring.scores.max()))
    residual_range = None
    if scoring.dataset.target is not None and not np.isnan(scoring.dataset.target).all():
        residuals = scoring.dataset.target - scoring.scores
        residual_range = (float(np.nanmin(residuals)), float(np.nanmax(residuals)))
    scoring, groupings = _working_rows(
        spec, scoring, groupings, working_size(spec, len(scoring.dataset.table))
    )
    return assemble(spec, scoring, groupings, tally, residual_range, score_range)


def assemble(
    spec: Spec,
    scoring: Scoring,
    groupings: tuple[Grouping, ...],
    tally: Tally,
    residual_range: tuple[float, float] | None,
    score_range: tuple[float, float],
) -> ScoredData:
    """`scoring` and `groupings` hold the working rows."""
    median = weighted_median(tally.score, tally.weight)
    decision = decision_rule(spec, scoring.model, scoring.model_threshold, median)
    names = scoring.predictor.inputs if scoring.predictor else ()
    features = {name: describe_feature(spec, scoring.dataset.table[name]) for name in names}
    draw = _draw(scoring, groupings, _curve_rows(spec, len(scoring.dataset.table)), spec.seed)
    return ScoredData(spec, scoring, features, groupings, tally, decision, draw, residual_range, score_range)


def working_size(spec: Spec, row_count: int) -> int:
    return max(WORKING_ROWS, _curve_rows(spec, row_count))


def _curve_rows(spec: Spec, row_count: int) -> int:
    return row_count if spec.effects.sample_rows == "all" else spec.effects.sample_rows


def _draw(scoring: Scoring, groupings: tuple[Grouping, ...], size: int, seed: int) -> Draw:
    strata = [grouping.codes for grouping in groupings if not grouping.is_intersection]
    return Draw.stratified(scoring.dataset.weights, strata, size, seed)


def _working_rows(
    spec: Spec, scoring: Scoring, groupings: tuple[Grouping, ...], size: int
) -> tuple[Scoring, tuple[Grouping, ...]]:
    if len(scoring.dataset.table) <= size:
        return scoring, groupings
    sample = _draw(scoring, groupings, size, spec.seed + 1).sample()
    return scoring.sampled(sample), tuple(one.with_codes(one.codes[sample.rows]) for one in groupings)
