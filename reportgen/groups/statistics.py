"""The statistics of one set of the tally's buckets: a group, or everyone."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.arrays import Floats, Ints, Mask, sums_by
from reportgen.data.groups import Grouping
from reportgen.data.tally import Tally
from reportgen.intake.decision import cutoffs_in, is_favored
from reportgen.result.base import Estimate
from reportgen.result.scope import DecisionRule
from reportgen.stats import Auc, Mean, Share


@dataclass(frozen=True)
class GroupStatistics:
    tally: Tally
    rule: DecisionRule
    index: Ints  # positions in the tally, in rising order of score

    @classmethod
    def everyone(cls, tally: Tally, rule: DecisionRule) -> "GroupStatistics":
        return cls(tally, rule, np.argsort(tally.score, kind="stable"))

    def where(self, chosen: Mask | Ints | slice) -> "GroupStatistics":
        return GroupStatistics(self.tally, self.rule, self.index[chosen])

    def split(self, grouping: Grouping) -> list["GroupStatistics"]:
        """The rows of unknown group, then those of each group."""
        own = grouping.for_tally(self.tally).take(self.index)
        return [self.where(~own.known()), *(self.where(own.member_rows(k)) for k in range(len(own.groups)))]

    @cached_property
    def scores(self) -> Floats:
        return self.tally.score[self.index]

    @cached_property
    def weights(self) -> Floats:
        return self.tally.weight[self.index]

    @cached_property
    def rows(self) -> int:
        return int(self.tally.rows[self.index].sum())

    @cached_property
    def effective_rows(self) -> float:
        return self.tally.effective_rows(self.index)

    def share(self, chosen: Mask) -> Share:
        return Share(float(self.weights[chosen].sum()), float(self.weights.sum()), self.effective_rows)

    def mean(self, values: Floats, within: Floats | float = 0) -> Mean:
        return Mean.of_buckets(values, self.weights, self.effective_rows, within)

    @cached_property
    def cutoffs(self) -> Floats:
        return cutoffs_in(self.rule, self.tally, self.index)

    @cached_property
    def favored(self) -> Mask:
        return is_favored(self.rule, self.scores, self.cutoffs)

    @cached_property
    def decided_positive(self) -> Mask:
        """Meaningful only with a real threshold, not the median."""
        return self.scores >= self.cutoffs

    @cached_property
    def selection_rate(self) -> Share:
        return self.share(self.favored)

    @cached_property
    def unfavorable_rate(self) -> Share:
        return self.share(~self.favored)

    @cached_property
    def output(self) -> Mean:
        return self.mean(self.scores, self.tally.score_variance[self.index])

    @cached_property
    def outcomes(self) -> "Outcomes":
        """The buckets whose true outcome is known."""
        target = self.tally.target
        known = self.index[:0] if target is None else self.index[~np.isnan(target[self.index])]
        return Outcomes(self.tally, self.rule, known)


class Outcomes(GroupStatistics):
    """Buckets with a true outcome. The error rates and the AUC are for a classifier only."""

    def _column(self, values: Floats | None) -> Floats:
        return np.empty(0) if values is None else values[self.index]

    @cached_property
    def target(self) -> Floats:
        return self._column(self.tally.target)

    @cached_property
    def squared_errors(self) -> Floats:
        return self._column(self.tally.squared_error)

    @cached_property
    def residual_variances(self) -> Floats:
        """Inside each bucket."""
        return np.maximum(self.squared_errors - (self.target - self.scores) ** 2, 0)

    @cached_property
    def residual(self) -> Mean:
        return self.mean(self.target - self.scores, self.residual_variances)

    @cached_property
    def calibration_gap(self) -> Mean:
        """For probabilities. With a rare outcome, rows that lack it show far less spread than they have."""
        expected = self.mean(self.scores * (1 - self.scores)).value
        return replace(self.residual, variance=max(self.residual.variance, expected))

    @cached_property
    def absolute_error(self) -> Mean:
        errors = self._column(self.tally.absolute_error)
        return self.mean(errors, np.maximum(self.squared_errors - errors**2, 0))

    @cached_property
    def negatives(self) -> GroupStatistics:
        return self.where(self.target == 0)

    @cached_property
    def positives(self) -> GroupStatistics:
        return self.where(self.target == 1)

    @cached_property
    def outcome_rate(self) -> Share:
        """The share whose true outcome is the favorable one."""
        return self.share(self.target == (0 if self.rule.favorable == "low" else 1))

    @cached_property
    def false_positive_rate(self) -> Share:
        return self.negatives.share(self.negatives.decided_positive)

    @cached_property
    def false_negative_rate(self) -> Share:
        return self.positives.share(~self.positives.decided_positive)

    def error_rates(self) -> dict[str, Estimate]:
        return {
            "false_positive_rate": self.false_positive_rate.estimate("No row is truly negative."),
            "false_negative_rate": self.false_negative_rate.estimate("No row is truly positive."),
        }

    @cached_property
    def auc(self) -> Auc:
        ranks = (np.diff(self.scores, prepend=self.scores[:1]) > 0).astype(np.intp).cumsum()
        positive, negative = (sums_by(ranks, self.weights * (self.target == label)) for label in (1, 0))
        return Auc.of(positive, negative, self.positives.effective_rows, self.negatives.effective_rows)
