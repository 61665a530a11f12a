"""A sample of rows with a recorded outcome, and the regression that asks whether a pattern shows in them."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from reportgen.arrays import Floats, Ints, Mask
from reportgen.checks.context import CheckContext
from reportgen.data.sampling import PrioritySampler
from reportgen.effects.grids import WeightedValues
from reportgen.result.base import Estimate
from reportgen.result.findings import Support
from reportgen.stats import MIN_ROWS, around, effective_rows, undefined

_MOST_ROWS = 10_000
_VALUES_AVERAGED = 6
_MOST_RIVALS = 8
_LEAST_SLOPE = 0.25
_SLOPE_OF_REAL_USE = 0.75
_LEAST_CHANCE = 0.05  # so that a few rows that the model is sure of cannot decide


@dataclass(frozen=True)
class Pattern:
    """The part of each sampled row's output that a flag is about."""

    values: Floats
    among: Mask  # the rows on which it is judged
    controls: list[Floats] = field(default_factory=list)  # what it gets no credit for
    is_steady: bool = False  # whether it moves the people concerned one way
    mean_change: Floats | None = None  # of a direct use: the pattern, had it moved the whole group alike


@dataclass(frozen=True)
class OutcomeRows:
    context: CheckContext
    rows: Ints  # among the working rows
    outcomes: Floats

    @classmethod
    def of(cls, context: CheckContext, target: Floats) -> "OutcomeRows":
        """Small groups are kept whole. A regression needs no reweighting for that."""
        known = np.flatnonzero(~np.isnan(target))
        strata = [grouping.strata()[known] for grouping in context.scored.attributes]
        sampler = PrioritySampler.stratified(context.weights[known], strata, _MOST_ROWS, context.spec.seed)
        rows = known[sampler.sample().rows]
        return cls(context, rows, target[rows])

    @cached_property
    def outputs(self) -> Floats:
        return self.context.scored.scores[self.rows]

    @cached_property
    def weights(self) -> Floats:
        return self.context.weights[self.rows]

    @property
    def everyone(self) -> Mask:
        return np.ones(len(self.rows), dtype=bool)

    @cached_property
    def overall_slope(self) -> Estimate:
        """Of outcome on output. It puts a score, or a rebalanced probability, on the outcome's scale."""
        return _slope(self.outcomes, self.outputs, [], self.weights, self.variances)

    @cached_property
    def variances(self) -> Floats:
        """Of each row's outcome, up to a factor. A yes or no varies most where its chance is one half."""
        if not np.isin(self.outcomes, (0, 1)).all():
            return np.ones(len(self.rows))
        chances = self.outcomes - unexplained(self.outcomes, [self.outputs], self.weights)
        chances = chances.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)
        return chances * (1 - chances)

    @property
    def repeats_the_output(self) -> bool:
        """Whether a higher output never has a lower outcome."""
        return bool((np.diff(self.outcomes[np.argsort(self.outputs)]) >= 0).all())

    def rest(self, values: Floats) -> Floats:
        """The output without a pattern, in standard units."""
        return (self.outputs - values - self.outputs.mean()) / self.context.sd

    @cached_property
    def main_effects(self) -> dict[str, Floats]:
        return {name: fit.at_rows()[self.rows] for name, fit in self.context.ale_fits.items()}

    def _rivals(self, values: Floats, name: str) -> list[Floats]:
        """The main effects of the other inputs that go most with a pattern.

        Without them, a pattern that only offsets the model's error in a related input would look real.
        """
        derivations = self.context.scored.derivations
        others = set(derivations.own_inputs).difference(derivations.roots(name))
        effects = [
            one - one.mean() for key, one in self.main_effects.items() if key in others and np.ptp(one)
        ]
        return sorted(effects, key=lambda one: -abs(one @ values) / np.linalg.norm(one))[:_MOST_RIVALS]

    def slope(self, pattern: Pattern, about: str | None = None) -> Estimate:
        """How much of the pattern shows in the outcomes, given the rest of the output: 1 for all of it.

        `about` is the input that the pattern belongs to, if there is one.
        """
        rest, among = self.rest(pattern.values), pattern.among
        rivals = self._rivals(pattern.values, about) if about else []
        controls = [control[among] for control in (rest, rest**2, *pattern.controls, *rivals)]
        scaled = self.outcomes[among] / (self.overall_slope.value or 1)
        return _slope(scaled, pattern.values[among], controls, self.weights[among], self.variances[among])

    def joint_slope(self, pieces: list[Floats], controls: list[Floats]) -> Estimate:
        """Of several parts of the output as one pattern.

        Parts overlap where inputs interact, so their sum is scaled to how far the output moves with it.
        """
        total = np.sum(pieces, axis=0)
        if len(pieces) > 1:
            left = unexplained(total, [*self.main_effects.values(), *controls], self.weights)
            moves = self.weights @ (left * self.outputs) / (self.weights @ left**2 or 1)
            total = total * np.clip(moves, 1 / len(pieces), 1)
        return self.slope(Pattern(total, self.everyone, controls))

    def beyond_controls(self, pattern: Pattern) -> Floats:
        """The pattern less what it gets no credit for, and zero outside its rows."""
        values, among = np.zeros(len(self.rows)), pattern.among
        controls = [control[among] for control in pattern.controls]
        values[among] = unexplained(pattern.values[among], controls, self.weights[among])
        return values

    def part_of(self, name: str) -> Floats:
        """Each row's output, less its mean over the input's values."""
        return self.context.once(("part", name), lambda: self.outputs - self._averaged_over(name))

    def _averaged_over(self, name: str) -> Floats:
        feature, weights = self.context.scored.features[name], self.context.weights
        if feature.is_categorical and len(feature.levels) <= _VALUES_AVERAGED:
            donors, shares = feature.level_rows, feature.level_weights(weights)
        else:
            # A few rows' values stand for all, taken from across the range of the input's effect.
            effects = self.context.ale_fits[name].at_rows().round(12)
            ranks = (np.arange(_VALUES_AVERAGED) + 0.5) / _VALUES_AVERAGED
            wanted = WeightedValues.of(effects, weights).quantiles(ranks)
            donors, shares = (effects == wanted[:, None]).argmax(axis=1), np.ones(_VALUES_AVERAGED)
        values = feature.column.take(donors).reset_index(drop=True)
        return np.average(self.context.sweep.across(self.rows, values.to_frame(name)), axis=1, weights=shares)


def support_of(slope: Estimate) -> Support:
    """Size decides, and not significance: a pure proxy still has a small slope that is not chance."""
    if slope.value is None or slope.high is None:
        return "unknown"
    if slope.value >= _LEAST_SLOPE:
        return "in_outcomes" if is_surely_over(slope, 0) else "unknown"
    return "not_in_outcomes" if slope.high < 2 * _LEAST_SLOPE else "unknown"


def leans_real(slope: Estimate) -> bool:
    """Whether the outcomes give a sign of the pattern, if not yet proof."""
    return (slope.value or 0) >= _LEAST_SLOPE and (slope.low or 0) > 0


def shows_no_sign(slope: Estimate) -> bool:
    """For the scatter of a whole input or model: the outcomes give no sign of it, as they would if real."""
    return slope.high is not None and slope.high < _SLOPE_OF_REAL_USE and not leans_real(slope)


def is_surely_over(slope: Estimate, bound: float) -> bool:
    """By three standard errors, since one audit can have many flags."""
    if slope.value is None or slope.low is None:
        return False
    return slope.value - 1.5 * (slope.value - slope.low) > bound


def unexplained(values: Floats, columns: list[Floats], weights: Floats) -> Floats:
    """What a weighted regression on the columns and a constant leaves of the values."""
    table, roots = np.column_stack([np.ones(len(values)), *columns]), np.sqrt(weights)
    table = table / np.maximum(np.abs(table).max(axis=0), 1e-300)
    return values - table @ np.linalg.lstsq(table * roots[:, None], values * roots, rcond=1e-10)[0]


def _slope(
    outcomes: Floats, values: Floats, controls: list[Floats], weights: Floats, variances: Floats
) -> Estimate:
    """With the larger of the robust and the plain error: a group without any rare event fools the first."""
    freedom = effective_rows(weights) - len(controls) - 2
    if freedom < MIN_ROWS:
        return undefined("Too few rows have a recorded outcome.")
    precisions = weights / variances
    left, outcomes_left = (unexplained(one, controls, precisions) for one in (values, outcomes))
    variation = precisions @ left**2
    if not variation > 1e-12 * (precisions @ values**2):
        return undefined("The pattern cannot be told from the rest of the output.")
    slope = precisions @ (left * outcomes_left) / variation
    squares, loads = (outcomes_left - slope * left) ** 2, (precisions * left / variation) ** 2
    variance = max(loads @ squares, loads @ variances * np.average(squares / variances, weights=weights))
    return around(float(slope), math.sqrt(variance * effective_rows(weights) / freedom), freedom)
