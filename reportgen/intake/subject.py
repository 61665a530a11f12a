"""Everything that effects and checks start from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from reportgen.data.features import Feature, describe_feature
from reportgen.data.grouping import Grouping
from reportgen.data.groups import build_groupings
from reportgen.data.sampling import Draw
from reportgen.data.tally import Tally
from reportgen.intake.decision import decision_rule, weighted_median
from reportgen.intake.inputs import Inputs
from reportgen.intake.profile_defaults import apply_profile
from reportgen.intake.workers import Workers
from reportgen.result.scope import DecisionRule
from reportgen.spec import Spec

# Grids, histograms and proxy searches gain nothing from more rows than this.
WORKING_ROWS = 100_000


@dataclass(frozen=True)
class Subject:
    """`tally` counts every row. The rest describes the working rows: all, or a large reweighted sample."""

    spec: Spec  # resolved, and with its profile's defaults
    inputs: Inputs
    features: Mapping[str, Feature]  # every model input
    groupings: tuple[Grouping, ...]  # attributes first, then intersections
    tally: Tally
    decision: DecisionRule
    draw: Draw  # which of the working rows are behind the curves
    residual_range: tuple[float, float] | None
    score_range: tuple[float, float]
    workers: Workers = field(default_factory=Workers)

    @property
    def attributes(self) -> tuple[Grouping, ...]:
        return tuple(grouping for grouping in self.groupings if not grouping.is_intersection)


def subject_of(spec: Spec, inputs: Inputs) -> Subject:
    spec = apply_profile(spec, inputs.table)
    groupings = build_groupings(spec, inputs.table)
    codes = {grouping.name: grouping.codes for grouping in groupings}
    tally = Tally.of_rows(inputs.scores, inputs.weights, inputs.target, codes)
    score_range = (float(inputs.scores.min()), float(inputs.scores.max()))
    residual_range = None
    if inputs.target is not None and not np.isnan(inputs.target).all():
        residuals = inputs.target - inputs.scores
        residual_range = (float(np.nanmin(residuals)), float(np.nanmax(residuals)))
    inputs, groupings = _working_rows(spec, inputs, groupings, working_size(spec, len(inputs.table)))
    return assemble(spec, inputs, groupings, tally, residual_range, score_range)


def assemble(
    spec: Spec,
    inputs: Inputs,
    groupings: tuple[Grouping, ...],
    tally: Tally,
    residual_range: tuple[float, float] | None,
    score_range: tuple[float, float],
) -> Subject:
    """`inputs` and `groupings` hold the working rows."""
    median = weighted_median(tally.score, tally.weight)
    decision = decision_rule(spec, inputs.model, inputs.model_threshold, median)
    names = inputs.predictor.inputs if inputs.predictor else ()
    features = {name: describe_feature(spec, inputs.table[name]) for name in names}
    draw = _draw(inputs, groupings, _curve_rows(spec, len(inputs.table)), spec.seed)
    return Subject(spec, inputs, features, groupings, tally, decision, draw, residual_range, score_range)


def working_size(spec: Spec, row_count: int) -> int:
    return max(WORKING_ROWS, _curve_rows(spec, row_count))


def _curve_rows(spec: Spec, row_count: int) -> int:
    return row_count if spec.effects.sample_rows == "all" else spec.effects.sample_rows


def _draw(inputs: Inputs, groupings: tuple[Grouping, ...], size: int, seed: int) -> Draw:
    strata = [grouping.codes for grouping in groupings if not grouping.is_intersection]
    return Draw.stratified(inputs.weights, strata, size, seed)


def _working_rows(
    spec: Spec, inputs: Inputs, groupings: tuple[Grouping, ...], size: int
) -> tuple[Inputs, tuple[Grouping, ...]]:
    if len(inputs.table) <= size:
        return inputs, groupings
    sample = _draw(inputs, groupings, size, spec.seed + 1).sample()
    narrowed = replace(
        inputs,
        table=inputs.table.take(sample.rows).reset_index(drop=True),
        scores=inputs.scores[sample.rows],
        target=None if inputs.target is None else inputs.target[sample.rows],
        weights=sample.weights,
    )
    return narrowed, tuple(replace(grouping, codes=grouping.codes[sample.rows]) for grouping in groupings)
