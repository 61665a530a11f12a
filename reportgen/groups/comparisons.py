"""A grouping with its groups' statistics and its reference, and the comparisons that follow from them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from reportgen.arrays import Floats, Ints, Mask
from reportgen.data.groups import Grouping
from reportgen.data.loads import ESTIMATORS, OneEstimator, row_weights
from reportgen.groups.probable.statistics import ProbableCells
from reportgen.groups.statistics import GroupStatistics
from reportgen.intake.scored_data import ScoredData
from reportgen.regulations import regulation_of
from reportgen.result.base import Estimate
from reportgen.result.phrases import group_phrase
from reportgen.spec import Spec
from reportgen.stats import MIN_ROWS
from reportgen.wording import OutputUnits, percent

MIN_REFERENCE_SHARE = 0.02


def is_small(group: GroupStatistics) -> bool:
    return min(group.rows, round(group.effective_rows)) < MIN_ROWS


@dataclass(frozen=True)
class GroupComparison:
    """The groups of one attribute or intersection, and which of them the others are compared with."""

    grouping: Grouping
    statistics: list[GroupStatistics]  # by group
    unknown: GroupStatistics
    reference: int  # what findings compare with
    divisor: int  # what the table's impact ratios divide by: the reference, unless a profile says otherwise
    reason: str  # for the divisor
    picked_by_rate: bool  # whether the reference was chosen for having the highest rate
    # With probabilities, each estimator's statistics, and which of them `statistics` are.
    estimates: Mapping[OneEstimator, list[GroupStatistics]] = field(default_factory=dict)
    estimator: OneEstimator = "regression"

    @classmethod
    def of(cls, spec: Spec, grouping: Grouping, everyone: GroupStatistics) -> "GroupComparison":
        if grouping.probable is None:
            unknown, *statistics = everyone.split(grouping)
            return cls._with_reference(spec, grouping, everyone, unknown, statistics, statistics)
        unknown = everyone.where(~grouping.for_tally(everyone.tally).known()[everyone.index])
        cells = ProbableCells.of(everyone, grouping.probable.key, spec.model.task == "classification")
        estimates = {name: cells.split(grouping, grouping.probable, name) for name in ESTIMATORS}
        # The regression rate of a small group is too noisy to pick a reference by.
        found = cls._with_reference(
            spec, grouping, everyone, unknown, estimates["regression"], estimates["weighted"]
        )
        return replace(found, estimates=estimates)

    @classmethod
    def _with_reference(
        cls,
        spec: Spec,
        grouping: Grouping,
        everyone: GroupStatistics,
        unknown: GroupStatistics,
        statistics: list[GroupStatistics],
        ranked_by: list[GroupStatistics],
    ) -> "GroupComparison":
        codes = range(len(statistics))

        def highest(among: list[int]) -> int:
            return max(among, key=lambda code: (ranked_by[code].selection_rate.value, ranked_by[code].rows))

        if not statistics:
            return cls(grouping, statistics, unknown, -1, -1, "No row has a known group.", False)
        largest = max(codes, key=lambda code: statistics[code].rows)
        sizable = [code for code in codes if not is_small(statistics[code])]
        if reason := regulation_of(spec.profile).divides_by_highest:
            divisor = highest(list(codes))
            return cls(grouping, statistics, unknown, highest(sizable or [divisor]), divisor, reason, True)
        if (named := grouping.named_reference) is not None:
            return cls(grouping, statistics, unknown, named, named, "The spec names it.", False)
        eligible = [code for code in sizable if statistics[code].rows / everyone.rows >= MIN_REFERENCE_SHARE]
        enough = f"at least {MIN_ROWS} rows and {percent(MIN_REFERENCE_SHARE)} of the data"
        if not eligible:
            reason = f"It is the largest group; none has {enough}."
            return cls(grouping, statistics, unknown, largest, largest, reason, False)
        reason = f"It has the highest favorable rate among the groups with {enough}."
        return cls(grouping, statistics, unknown, highest(eligible), highest(eligible), reason, True)

    def by(self, estimator: OneEstimator) -> "GroupComparison":
        """For probable groups: the same comparison, by this estimator."""
        return replace(self, statistics=self.estimates[estimator], estimator=estimator)

    def row_weights(self, weights: Floats, rows: Ints | slice = slice(None)) -> Floats:
        """For probable groups, these working rows by groups: each row's weight times its load."""
        return row_weights(self.grouping.take(rows), weights, self.estimator)[0]

    def phrase(self, code: int) -> str:
        return group_phrase(self.grouping.name, self.grouping.label, self.grouping.groups[code])

    def contrasts(self) -> Iterator["Contrast"]:
        return (Contrast(self, code) for code in range(len(self.statistics)) if code != self.reference)


@dataclass(frozen=True)
class Contrast:
    """One group against its attribute's reference."""

    comparison: GroupComparison
    code: int

    @property
    def grouping(self) -> Grouping:
        return self.comparison.grouping

    @property
    def group(self) -> str:
        return self.grouping.groups[self.code]

    @property
    def reference(self) -> str:
        return self.grouping.groups[self.comparison.reference]

    @property
    def who(self) -> str:
        return self.comparison.phrase(self.code)

    @property
    def whom(self) -> str:
        return self.comparison.phrase(self.comparison.reference)

    @property
    def statistics(self) -> tuple[GroupStatistics, GroupStatistics]:
        return self.comparison.statistics[self.code], self.comparison.statistics[self.comparison.reference]

    @cached_property
    def masks(self) -> tuple[Mask, Mask]:
        """Of the working rows: the group's, and the reference's."""
        return self.grouping.members(self.code), self.grouping.members(self.comparison.reference)

    def row_weights(self, weights: Floats, rows: Ints | slice = slice(None)) -> list[Floats]:
        """How much each of these working rows counts for the group, and for the reference."""
        if self.grouping.probable is None:
            return [weights * mask[rows] for mask in self.masks]
        return [*self.comparison.row_weights(weights, rows).T[[self.code, self.comparison.reference]]]

    @property
    def test_count(self) -> float:
        """How many tests this counts as: to pick the reference by its rate is to test every pair."""
        return len(self.comparison.statistics) / 2 if self.comparison.picked_by_rate else 1

    def by(self, estimator: OneEstimator) -> "Contrast":
        return Contrast(self.comparison.by(estimator), self.code)

    def against(self, reference: int) -> "Contrast":
        return Contrast(replace(self.comparison, reference=reference), self.code)

    def against_largest(self) -> "Contrast | None":
        """A reference picked for its rate may be a small lucky group, against which no gap can be shown."""
        comparison = self.comparison
        largest = int(np.argmax([group.rows for group in comparison.statistics]))
        is_other = comparison.statistics[largest].rows > max(side.rows for side in self.statistics)
        return self.against(largest) if comparison.picked_by_rate and is_other else None

    @property
    def doubt(self) -> str | None:
        """Why no conclusion can be drawn, whatever the numbers."""
        # Whichever estimate decides, only the regression's size shows that probabilities say little.
        probable = self.grouping.probable
        sides = self.by("regression").statistics if probable else self.statistics
        for side, name in zip(sides, ("the group", "the reference group"), strict=True):
            if side.rows < MIN_ROWS:
                return f"{name} has fewer than {MIN_ROWS} rows"
            if is_small(side) and probable:
                return f"the probabilities say less about {name} than {MIN_ROWS} known rows would"
            if is_small(side):
                return f"{name}’s weighted rows are worth fewer than {MIN_ROWS} plain ones"
        return None

    def doubt_of_sample(self, *rows: float) -> str | None:
        """`doubt`, also given how many rows of each side the model was asked about."""
        few = f"the sample has fewer than {MIN_ROWS} rows of one group (see `effects.sample_rows`)"
        return self.doubt or (few if min(rows) < MIN_ROWS else None)


@dataclass(frozen=True)
class Population:
    """Everyone in one scored data set, and their groups. The group tables need nothing else."""

    scored: ScoredData

    @property
    def spec(self) -> Spec:
        return self.scored.spec

    @property
    def units(self) -> OutputUnits:
        return self.scored.model.units

    @cached_property
    def everyone(self) -> GroupStatistics:
        return GroupStatistics.everyone(self.scored.tally, self.scored.decision)

    @cached_property
    def sd(self) -> float:
        """Zero if the outputs differ only by rounding, as those of a saturated model do."""
        output, (low, high) = self.everyone.output, self.scored.tally.score_range
        varies = high - low > (1e-9 if self.units.probability else 1e-13 * max(abs(low), abs(high)))
        return float(np.sqrt(output.variance * (output.rows - 1) / output.rows)) if varies else 0.0

    @cached_property
    def comparisons(self) -> list[GroupComparison]:
        return [GroupComparison.of(self.spec, grouping, self.everyone) for grouping in self.scored.groupings]

    @property
    def attribute_comparisons(self) -> list[GroupComparison]:
        return [comparison for comparison in self.comparisons if not comparison.grouping.is_intersection]

    def bounded(self, estimate: Estimate, least: float = -1, most: float = 1) -> Estimate:
        """For probabilities, an interval from a few rows stops at what is possible."""
        if not self.units.probability or estimate.low is None or estimate.high is None:
            return estimate
        return estimate.model_copy(update={"low": max(estimate.low, least), "high": min(estimate.high, most)})
