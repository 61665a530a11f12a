"""Which gaps the search tries to close, and which groups it must not harm."""

from dataclasses import dataclass

import numpy as np

from reportgen.groups.comparisons import Contrast, Population
from reportgen.refit.paired import Statistic
from reportgen.refit.yardstick import Measured
from reportgen.stats import ALPHA

# A ratio is markedly off parity, or has fallen markedly, when it is by this much.
MARKED = 0.05


@dataclass(frozen=True)
class Gaps:
    contrasts: list[Contrast]  # every group that is watched. Those with a gap come first, most people first
    shares: list[float]  # for each of those with a gap, its part of their people
    min_ratio: float

    @classmethod
    def of(cls, population: Population) -> "Gaps":
        """An intersection counts only where its parts show no gap, or its people would count twice."""
        sizable = [one for of in population.comparisons for one in of.contrasts() if not one.doubt]
        watched = [one for one in sizable if not one.grouping.is_intersection]
        behind = [one for one in watched if _is_behind(one)]
        uneven = {one.grouping.name for one in behind}
        crossed = (one for one in sizable if one.grouping.is_intersection)
        behind += [one for one in crossed if uneven.isdisjoint(one.grouping.parts) and _is_behind(one)]
        behind.sort(key=lambda one: -_people(one) * (1 - _ratio(one)))
        people = np.array([_people(one) for one in behind])
        rest = [one for one in watched if not _is_behind(one)]
        min_ratio = population.spec.checks.outcome_disparity.min_ratio
        return cls(behind + rest, (people / people.sum()).tolist(), min_ratio)

    @property
    def to_close(self) -> list[Contrast]:
        return self.contrasts[: len(self.shares)]

    @property
    def unproven(self) -> list[Contrast]:
        return [one for one in self.contrasts[len(self.shares) :] if _ratio(one) < self.min_ratio]

    def size(self, measured: Measured) -> Statistic:
        """The average distance from parity, over the people of the groups with a gap."""
        total = Statistic(0, np.zeros(len(measured.scores)))
        for share, rates in zip(self.shares, measured.rates, strict=False):
            if not np.isnan((gap := distance_from_parity(*rates)).value):
                total += gap * share
        return total

    def harmed(self, before: Measured, after: Measured) -> str | None:
        """A group that falls markedly behind its reference, or a reference that is left far behind."""
        for contrast, was, now in zip(self.contrasts, before.ratios, after.ratios, strict=True):
            if (now - was).falls(MARKED) and now.value < 1 - MARKED:
                return contrast.who
            if (was - now).falls(MARKED) and now.value * self.min_ratio > 1:
                return contrast.whom
        return None


def distance_from_parity(own: Statistic, reference: Statistic) -> Statistic:
    """1 less the lower rate over the higher, so that overshooting is no gain.

    The influence keeps its sign past parity. Else a model that just closes a gap would lose its pairing
    with one that has it, and the largest gains would look least certain.
    """
    behind = (reference - own) / max(own, reference, key=lambda rate: rate.value)
    return Statistic(abs(behind.value), behind.influence)


def _people(contrast: Contrast) -> float:
    return contrast.statistics[0].selection_rate.whole


def _ratio(contrast: Contrast) -> float:
    own, reference = (side.selection_rate for side in contrast.statistics)
    return own.value / reference.value if reference.value else np.inf


def _is_behind(contrast: Contrast) -> bool:
    own, reference = (side.selection_rate for side in contrast.statistics)
    tests = contrast.test_count * (len(contrast.comparison.statistics) - 1)
    return _ratio(contrast) < 1 - MARKED and own.p_against(reference) * tests < ALPHA
