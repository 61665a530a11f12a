"""Everything that effects and checks start from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from reportgen.arrays import Floats, Ints, Mask
from reportgen.data.dataset import Dataset
from reportgen.data.features import Feature, describe_feature
from reportgen.data.group_scheme import build_groupings, probabilities_of
from reportgen.data.groups import Grouping, numeric_ages
from reportgen.data.sampling import PrioritySampler
from reportgen.data.slices import slices_of
from reportgen.data.tally import Tally
from reportgen.derived.derivations import Derivations
from reportgen.errors import InputError
from reportgen.intake.decision import cutoffs_of, decision_rule, is_favored, weighted_median
from reportgen.intake.deriving import feature_names
from reportgen.intake.scoring import Scoring
from reportgen.intake.workers import Workers
from reportgen.models.predictor import Predictor
from reportgen.regulations import regulation_of
from reportgen.result.scope import DecisionRule, ModelRecord
from reportgen.spec import Spec

# Grids, histograms and proxy searches gain nothing from more rows than this.
WORKING_ROWS = 100_000
# `sample_rows: auto` takes every row up to this many rows times features, and else the usual sample.
_CHEAP_CELLS, _USUAL_SAMPLE = 40_000, 2000
_CHEAP_CELLS_FOR_STEPS = 150_000


@dataclass(frozen=True)
class ScoredData:
    """`tally` counts every row. The rest describes the working rows: all, or a large reweighted sample."""

    spec: Spec  # resolved, and with its profile's defaults
    scoring: Scoring
    features: Mapping[str, Feature]  # the own inputs, and the derived columns that the spec asks about
    groupings: tuple[Grouping, ...]  # attributes first, then intersections
    tally: Tally
    decision: DecisionRule
    draw: PrioritySampler  # which of the working rows are behind the curves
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
    def derivations(self) -> Derivations:
        return self.scoring.derivations

    @property
    def model(self) -> ModelRecord:
        return self.scoring.model

    @property
    def attributes(self) -> tuple[Grouping, ...]:
        return tuple(grouping for grouping in self.groupings if not grouping.is_intersection)

    @property
    def recorded_attributes(self) -> tuple[Grouping, ...]:
        """Those in which each row has one group, and not probabilities."""
        return tuple(grouping for grouping in self.attributes if not grouping.probable)

    @cached_property
    def cutoffs(self) -> Floats:
        """Of each working row. They differ when each segment has its own."""
        return cutoffs_of(self.decision, self.dataset.table)

    @property
    def steps_every_row(self) -> bool:
        """Whether ALE, trends and direct use take every row. They ask far less of the model than ICE."""
        wanted, rows = self.spec.effects.sample_rows, self.scoring.data.rows_used
        is_cheap = rows * len(self.features) <= _CHEAP_CELLS_FOR_STEPS and rows <= WORKING_ROWS
        return wanted == "all" or (wanted == "auto" and is_cheap)

    def rows_for_a_check(self, usual: int) -> int:
        return len(self.scores) if self.steps_every_row else usual

    def favored(self, outputs: Floats, rows: Ints | slice = slice(None)) -> Mask:
        """Whether these working rows would get the favorable decision with these outputs."""
        return is_favored(self.decision, outputs, self.cutoffs[rows])


def scored_data_of(scoring: Scoring) -> ScoredData:
    """For any scoring: the audited model's, another model's, or a segment's."""
    dataset, scores = scoring.dataset, scoring.scores
    spec = spec_with_profile(scoring)
    groupings = build_groupings(spec, dataset.table)
    codes = {grouping.name: grouping.codes for grouping in groupings}
    tally = Tally.of_rows(scores, dataset.weights, dataset.target, codes)
    tally = replace(tally, slices=slices_of(spec, dataset.table), probabilities=probabilities_of(groupings))
    if len(scores) > (size := working_size(spec, len(scores))):
        sample = _sampler(scoring, groupings, size, spec.seed + 1).sample()
        scoring = scoring.sampled(sample)
        groupings = tuple(grouping.take(sample.rows) for grouping in groupings)
    return assemble(spec, scoring, groupings, tally)


def spec_with_profile(scoring: Scoring) -> Spec:
    spec = scoring.spec
    return regulation_of(spec.profile).with_defaults(spec, numeric_ages(spec, scoring.dataset.table))


def assemble(spec: Spec, scoring: Scoring, groupings: tuple[Grouping, ...], tally: Tally) -> ScoredData:
    """`scoring` and `groupings` hold the working rows."""
    median = weighted_median(tally.score, tally.weight)
    decision = decision_rule(spec, scoring.model, scoring.model_threshold, median)
    _require_passable_gaps(spec, scoring.model, decision)
    names = feature_names(spec, scoring.derivations)
    features = {name: describe_feature(spec, scoring.dataset.table[name]) for name in names}
    size = curve_rows(spec, len(scoring.dataset.table), len(features))
    draw = _sampler(scoring, groupings, size, spec.seed)
    return ScoredData(spec, scoring, features, groupings, tally, decision, draw)


def _require_passable_gaps(spec: Spec, model: ModelRecord, decision: DecisionRule) -> None:
    """`threshold: 2`, meant as two points, would clear every group."""
    of_shares = {
        "threshold": model.task != "regression" or decision.basis != "median",
        "output_threshold": model.output == "probability",
    }
    for key, is_share in of_shares.items():
        stated = getattr(spec.checks.controlled_disparity, key)
        if is_share and stated is not None and stated >= 1:
            cause = f"This is a gap between shares of 0 to 1, so none could pass {stated:g}."
            keys = ("checks", "controlled_disparity", key)
            raise InputError(spec.problem(keys, cause, "Write 2 points as 0.02."))


def working_size(spec: Spec, row_count: int) -> int:
    return max(WORKING_ROWS, curve_rows(spec, row_count, 1))


def curve_rows(spec: Spec, row_count: int, feature_count: int) -> int:
    wanted = spec.effects.sample_rows
    if wanted == "auto":
        return row_count if row_count * max(feature_count, 1) <= _CHEAP_CELLS else _USUAL_SAMPLE
    return row_count if wanted == "all" else wanted


def _sampler(scoring: Scoring, groupings: tuple[Grouping, ...], size: int, seed: int) -> PrioritySampler:
    strata = [grouping.strata() for grouping in groupings if not grouping.is_intersection]
    return PrioritySampler.stratified(scoring.dataset.weights, strata, size, seed)
