"""The group tables of each segment, and what taking the segments together does to a gap."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from reportgen.groups.comparisons import Contrast, Population
from reportgen.groups.performance import performance
from reportgen.groups.probable.estimates import as_independent
from reportgen.groups.slices import parts_of, plain_rows
from reportgen.groups.statistics import GroupStatistics
from reportgen.groups.stratified import Stratified, mantel_haenszel
from reportgen.groups.tables import attribute_summaries
from reportgen.result.base import Estimate
from reportgen.result.slices import SegmentTable, WithinSegments
from reportgen.stats import ALPHA, MIN_ROWS, Share
from reportgen.wording import capitalized, ratio_text

_LEAST_SHARE_COMPARED = 0.5


@dataclass(frozen=True)
class SegmentedContrast:
    """A group against its reference, within the segments that have both."""

    population: Population
    contrast: Contrast

    @cached_property
    def strata(self) -> list[tuple[Share, Share]]:
        own, other = map(self._rates_by_segment, self.contrast.statistics)
        pairs = zip(own, other, strict=True)
        return [as_independent(*pair) for pair in pairs if all(one.whole and one.rows for one in pair)]

    def _rates_by_segment(self, people: GroupStatistics) -> list[Share]:
        segments = people.tally.slices["segment"][people.index]
        return [people.where(segments.codes == k).selection_rate for k in range(len(segments.categories))]

    @cached_property
    def within(self) -> Stratified:
        return mantel_haenszel(self.strata)

    @cached_property
    def pooled(self) -> Estimate:
        own, other = self.contrast.statistics
        return own.selection_rate.ratio_to(other.selection_rate)

    @property
    def doubt(self) -> str | None:
        fewest = min(sum(pair[side].rows for pair in self.strata) for side in (0, 1))
        compared, whole = (
            sum(own.whole for own, _ in self.strata),
            self.contrast.statistics[0].selection_rate.whole,
        )
        apart = round(fewest) < MIN_ROWS or compared < _LEAST_SHARE_COMPARED * whole
        return self.contrast.doubt or ("the two groups are seldom in the same segment" if apart else None)

    @property
    def mix_matters(self) -> bool:
        """Whether the ratio of all rows together lies outside the interval of that within segments."""
        within, pooled = self.within.ratio, self.pooled.value
        if self.doubt or pooled is None or within.low is None or within.high is None:
            return False
        return not within.low <= pooled <= within.high

    @cached_property
    def pooling(self) -> Literal["hides", "invents"] | None:
        """A gap counts in either direction, since the reference may be the group that is behind."""
        if not self.mix_matters:
            return None
        limit = -math.log(self.population.spec.checks.outcome_disparity.min_ratio)
        pooled, within = (math.log(max(one.value or 0, 1e-9)) for one in (self.pooled, self.within.ratio))
        if abs(within) > limit and self.within.p_value < ALPHA and pooled * math.copysign(1, within) <= limit:
            return "hides"
        left = within * math.copysign(1, pooled)  # of the pooled gap
        return "invents" if abs(pooled) > limit and left <= min(limit, abs(pooled) / 2) else None

    @property
    def reading(self) -> str:
        """What the two ratios say together, without their numbers."""
        mix = f"the groups are spread differently over {segment_label(self.population)}"
        if self.pooling == "hides":
            return f"Taking all rows together hides a gap, because {mix}."
        if self.pooling == "invents":
            return f"Taking all rows together makes a gap that is not there within segments, because {mix}."
        if self.doubt:
            return f"No conclusion is drawn, because {self.doubt}."
        return f"They differ because {mix}." if self.mix_matters else "The two agree, to within chance."

    def record(self) -> WithinSegments:
        contrast, within, summary = self.contrast, self.within, None
        if self.pooled.value is not None and within.ratio.value is not None:
            least = self.population.spec.checks.outcome_disparity.min_ratio
            by = "by the regression estimate, " if contrast.grouping.probable else ""
            summary = capitalized(
                f"{by}{contrast.who} has a ratio of {ratio_text(self.pooled.value, least)} to "
                f"{contrast.whom} over all rows, and of {ratio_text(within.ratio.value, least)} within "
                f"segments. {self.reading}"
            )
            differ = within.p_strata_differ
            tests = sum(len(one.statistics) - 1 for one in self.population.attribute_comparisons)
            if not self.doubt and differ is not None and differ * tests < ALPHA:
                summary += " The gap is not the same in every segment, so read each segment’s own table."
        weighted = contrast.grouping.probable and replace(self, contrast=contrast.by("weighted"))
        return WithinSegments(
            attribute=contrast.grouping.name,
            group=contrast.group,
            reference=contrast.reference,
            pooled_ratio=self.pooled,
            impact_ratio=within.ratio,
            pooled_ratio_weighted=weighted.pooled if weighted else None,
            impact_ratio_weighted=weighted.within.ratio if weighted else None,
            odds_ratio=within.odds_ratio,
            p_segments_differ=within.p_strata_differ,
            pooling=self.pooling,
            summary=summary,
        )


def segment_label(population: Population) -> str:
    return population.spec.label_of(population.spec.data.segment or "")


def segment_tables(population: Population) -> list[SegmentTable]:
    return [
        SegmentTable(
            segment=segment,
            n=part.everyone.rows,
            selection_rate=part.everyone.selection_rate.estimate(),
            attributes=attribute_summaries(part),
            groups=plain_rows(part),
            performance=performance(part.scored),
        )
        for segment, part in parts_of(population, "segment").items()
    ]


def within_segments(population: Population) -> list[WithinSegments]:
    comparisons = population.attribute_comparisons if population.spec.data.segment else ()
    contrasts = (contrast for comparison in comparisons for contrast in comparison.contrasts())
    return [SegmentedContrast(population, contrast).record() for contrast in contrasts]
