"""Flags that follow no steady rule. Each may be too faint to judge, so they borrow evidence from the rest."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.arrays import Floats
from reportgen.checks.support.outcome_rows import (
    OutcomeRows,
    Pattern,
    is_surely_over,
    leans_real,
    shows_no_sign,
    support_of,
    unexplained,
)
from reportgen.checks.support.patterns import pattern_of
from reportgen.result.base import Estimate
from reportgen.result.findings import Finding

_ADDS_TO_ACCURACY = 0.5  # the slope from which a pattern lowers the squared error
_MOST_STEADY = 0.5  # of the variance of an input's part
_WIDEST_BEYOND_CHANCE = 2 * 1.96 / 1.5  # the 95% interval of a slope, for a shift of 1.5 standard errors


@dataclass(frozen=True)
class Scatter:
    sample: OutcomeRows
    flags: list[Finding]

    @cached_property
    def patterns(self) -> dict[str, Pattern]:
        """By id, for the flags that the sampled rows can show."""
        found = {flag.id: pattern_of(self.sample, flag) for flag in self.flags}
        return {key: pattern for key, pattern in found.items() if pattern and pattern.among.any()}

    @cached_property
    def slopes(self) -> dict[str, Estimate]:
        return {flag.id: self.sample.slope(self.patterns[flag.id], flag.feature) for flag in self._shown}

    @cached_property
    def borrowers(self) -> list[Finding]:
        return [flag for flag in self._shown if self._may_borrow(flag)]

    def _may_borrow(self, flag: Finding) -> bool:
        """Any sign that a pattern is a rule, or real, makes it stand alone."""
        pattern = self.patterns[flag.id]
        if pattern.is_steady or leans_real(self.slopes[flag.id]):
            return False
        if pattern.mean_change is None:
            return True
        # A direct use includes every curve that differs for its group, and any penalty under the scatter.
        if any((one.attribute, one.group) == (flag.attribute, flag.group) for one in self._real):
            return False
        return not is_surely_over(self._mean_change_slopes[flag.id], 0)

    @cached_property
    def _mean_change_slopes(self) -> dict[str, Estimate]:
        return {
            key: self.sample.slope(Pattern(one.mean_change, one.among, [one.values - one.mean_change]))
            for key, one in self.patterns.items()
            if one.mean_change is not None
        }

    def _may_hide_a_penalty(self, flag: Finding) -> bool:
        """Whether a direct use shifts its group further than chance in the outcomes would teach a model."""
        if (mean_change := self.patterns[flag.id].mean_change) is None:
            return False
        # The slope's error is the chance in the group's mean outcome, as a multiple of the shift.
        slope = self._mean_change_slopes[flag.id]
        is_beyond_chance = slope.low is not None and (slope.high or 0) - slope.low < _WIDEST_BEYOND_CHANCE
        return bool(is_beyond_chance and np.ptp(mean_change) >= (flag.threshold or 0) / 2)

    def noise_source(self, flag: Finding) -> str | None:
        """The sensitive input, if any, that the model uses to no purpose and that the flag comes from."""
        return next((name for name in self._sources(flag) if name in self._noisy_inputs), None)

    @cached_property
    def is_absent(self) -> bool:
        """Whether the outcomes lack all of it: the flags, and what else their inputs do beyond real rules."""
        sample = self.sample
        flags = [one for one in self._shown if not self.patterns[one.id].is_steady and one not in self._real]
        names = sorted({name for flag in self.borrowers for name in self._inputs(flag)})
        # What an input's part holds already must not count twice.
        apart = [flag for flag in flags if not any(self._carries(name, flag) for name in names)]
        pieces = [sample.beyond_controls(self.patterns[flag.id]) for flag in apart]
        rules = []
        for name in names:
            part = sample.part_of(name)
            real = [one for one in self._real if name in (one.attribute, one.feature)]
            shapes = [self.patterns[one.id].values for one in real] + [sample.main_effects[name]]
            own_rules = self._with_curvature(shapes, sample.rest(part)) if real else []
            pieces.append(unexplained(part, own_rules, sample.weights))
            rules += own_rules
        return shows_no_sign(sample.joint_slope(pieces, rules))

    @cached_property
    def _shown(self) -> list[Finding]:
        return [flag for flag in self.flags if flag.id in self.patterns]

    @cached_property
    def _real(self) -> list[Finding]:
        return [flag for flag in self._shown if support_of(self.slopes[flag.id]) == "in_outcomes"]

    def _inputs(self, flag: Finding) -> list[str]:
        context = self.sample.context
        taken = context.spec.sensitive_attributes.keys() & context.measured.keys()
        return [name for name in (flag.attribute, flag.feature) if name and name in taken]

    def _sources(self, flag: Finding) -> list[str]:
        names = self._inputs(flag) if flag in self.borrowers and not self._may_hide_a_penalty(flag) else []
        # Much of a zigzag is the roughness that all groups share, so no input carries half of it.
        return [name for name in names if flag.check == "erratic_response" or self._carries(name, flag)]

    def _carries(self, name: str, flag: Finding) -> bool:
        """Whether over half of the pattern goes when the output is averaged over the input."""
        own, weights = self.sample.beyond_controls(self.patterns[flag.id]), self.sample.weights
        return bool(weights @ (own * self.sample.part_of(name)) > weights @ own**2 / 2)

    @cached_property
    def _noisy_inputs(self) -> list[str]:
        """An input with too small a part to be judged alone is judged together with the others like it."""
        sample = self.sample
        suspects = sorted({name for flag in self._shown for name in self._sources(flag)})
        slopes = {
            name: sample.slope(Pattern(sample.part_of(name), sample.everyone), name) for name in suspects
        }
        useless = [
            name
            for name, slope in slopes.items()
            if slope.value is not None and slope.value < _ADDS_TO_ACCURACY and not leans_real(slope)
            if self._steady_share(name) < _MOST_STEADY
        ]
        if len(useless) > 1 and shows_no_sign(sample.joint_slope([*map(sample.part_of, useless)], [])):
            return useless
        return [name for name in useless if shows_no_sign(slopes[name])]

    def _steady_share(self, name: str) -> float:
        """How much of the input's part follows from its main effect and from the curves that were flagged."""
        part, weights = self.sample.part_of(name), self.sample.weights
        curves = [
            self.patterns[flag.id].values
            for flag in self._shown
            if flag.check in ("adverse_trend", "subgroup_divergence")
            and name in (flag.attribute, flag.feature)
        ]
        columns = self._with_curvature([self.sample.main_effects[name], *curves], self.sample.rest(part))
        left, whole = (weights @ unexplained(part, of, weights) ** 2 for of in (columns, []))
        return float(1 - left / whole)

    @staticmethod
    def _with_curvature(rules: list[Floats], rest: Floats) -> list[Floats]:
        """A steady change in the odds is larger in the middle of the range than at its ends."""
        return [rule * rest**power for rule in rules for power in range(3)]
