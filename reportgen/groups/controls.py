"""The spec's `controls` as terms of a regression, and each group's gap once they are allowed for."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from reportgen.arrays import Floats, Mask
from reportgen.data.features import MISSING_LABEL, REGULAR, Feature, describe_feature
from reportgen.data.loads import OneEstimator
from reportgen.data.slices import recorded_favor, slices_of
from reportgen.groups.comparisons import Contrast, GroupComparison, Population
from reportgen.groups.overlap import Overlap, overlap_of
from reportgen.groups.probable.estimates import correlation
from reportgen.groups.regression import Cases, GroupFit, Term, fit_linear, fit_logistic, standardized
from reportgen.groups.statistics import GroupStatistics
from reportgen.result.base import Estimate
from reportgen.result.controlled import Compared, ControlledGap
from reportgen.stats import MIN_ROWS, Mean, Share, around, difference, effective_rows, normal_p, undefined
from reportgen.wording import capitalized, listing

MOST_LEVELS = 300  # of all controls together; each is a column as long as the working rows
_FEWEST_OF_EACH_DECISION = 5
_ROUNDING = 1e-9  # in standard deviations of the output


@dataclass(frozen=True)
class Controls:
    """On the working rows."""

    population: Population

    @cached_property
    def features(self) -> list[Feature]:
        scored = self.population.scored
        return [describe_feature(scored.spec, scored.dataset.table[name]) for name in scored.spec.controls]

    @cached_property
    def too_many_levels(self) -> str | None:
        if sum(len(feature.levels) for feature in self.features) <= MOST_LEVELS:
            return None
        most = max(self.features, key=lambda feature: len(feature.levels))
        return (
            f"the controls have over {MOST_LEVELS} levels in all, and {most.label} has {len(most.levels):,}"
        )

    @cached_property
    def terms(self) -> dict[str, Term]:
        weights = self.population.scored.dataset.weights
        return {} if self.too_many_levels else {one.name: _term(one, weights) for one in self.features}

    @cached_property
    def complete(self) -> Mask:
        return ~np.any([is_missing(feature) for feature in self.features], axis=0)

    @cached_property
    def values(self) -> dict[Compared, Floats]:
        """What the groups are compared on. NaN where it is not known."""
        scored = self.population.scored
        values: dict[Compared, Floats] = {"decision": scored.favored(scored.scores).astype(float)}
        values["output"] = scored.scores
        if scored.spec.data.decision:
            sampled = slices_of(scored.spec, scored.dataset.table)["decision"]
            labels = sampled.set_categories(scored.tally.slices["decision"].categories)
            values["recorded_decision"] = recorded_favor(scored.spec, {"decision": labels})
        return values


def is_missing(feature: Feature) -> Mask:
    has_missing = MISSING_LABEL in feature.levels
    return (
        feature.codes == feature.levels.index(MISSING_LABEL)
        if has_missing
        else np.zeros(len(feature.codes), bool)
    )


def _term(feature: Feature, weights: Floats) -> Term:
    """A special code is a level. So are the two values of a yes-or-no number, which fits the same."""
    levels, regular = feature.codes[:, None] == np.arange(len(feature.levels)), feature.codes == REGULAR
    if len(distinct := np.unique(feature.numbers[regular])) <= 2:
        levels = np.hstack([levels, feature.numbers[:, None] == distinct])
        return Term(feature.label, np.empty((len(regular), 0)), levels)
    quantities = np.zeros((len(regular), 1))
    quantities[regular] = standardized(feature.numbers[regular, None], weights[regular])
    return Term(feature.label, quantities, levels)


@dataclass(frozen=True)
class AdjustedGap:
    record: ControlledGap
    p_value: float
    doubt: str | None


@dataclass(frozen=True)
class Adjustment:
    """One attribute's regressions."""

    controls: Controls
    comparison: GroupComparison
    _fits: dict[tuple[Compared, OneEstimator], GroupFit] = field(default_factory=dict)
    _overlaps: dict[tuple[int, int], Overlap] = field(default_factory=dict)

    @cached_property
    def terms(self) -> list[Term]:
        """An attribute is no control for itself."""
        return [term for name, term in self.controls.terms.items() if name != self.comparison.grouping.name]

    @cached_property
    def _membership(self) -> Floats:
        return self.comparison.grouping.membership().toarray()

    @property
    def _weights(self) -> Floats:
        return self.controls.population.scored.dataset.weights

    def _rows(self, of: Compared) -> Mask:
        return self.controls.complete & self._membership.any(axis=1) & ~np.isnan(self.controls.values[of])

    def _fit(self, of: Compared, estimator: OneEstimator) -> GroupFit:
        if not self.terms:
            return GroupFit(
                failure=self.controls.too_many_levels or "the only control is the attribute itself"
            )
        if (of, estimator) not in self._fits:
            cases = Cases(
                self.controls.values[of], self._membership, self.terms, self._weights, self._rows(of)
            )
            self._fits[of, estimator] = (fit_linear if of == "output" else fit_logistic)(cases.by(estimator))
        return self._fits[of, estimator]

    def record(self, contrast: Contrast, of: Compared) -> ControlledGap:
        record = self.gap(contrast, of).record
        if contrast.grouping.probable is None:
            return record
        weighted = self.gap(contrast.by("weighted"), of).record
        names = ("raw", "adjusted", "odds_ratio")
        return record.model_copy(update={f"{name}_weighted": getattr(weighted, name) for name in names})

    def gap(self, contrast: Contrast, of: Compared) -> AdjustedGap:
        pair, fit = (
            (contrast.code, contrast.comparison.reference),
            self._fit(of, contrast.comparison.estimator),
        )
        weights = [self._weights * self._membership[:, code] * self._rows(of) for code in pair]
        rows = min(effective_rows(side[side > 0]) for side in weights)
        overlap = self._overlap(pair) if rows >= MIN_ROWS else Overlap()
        doubt = contrast.doubt or fit.why_not(*pair) or self._doubt(of, pair, rows, overlap)
        adjusted = odds_ratio = undefined(capitalized(f"{fit.why_not(*pair)}."))
        p_value = 1.0
        if fit.means and not fit.why_not(*pair):
            gap, population = fit.means.gap(*pair), self.controls.population
            # Where the controls give the output exactly, what is left is rounding.
            exact = of == "output" and max(abs(gap.value), gap.error) < _ROUNDING * population.sd
            adjusted = around(0, 0) if exact else around(gap.value, gap.error, rows)
            p_value = 1.0 if exact else normal_p(gap.value, gap.error, rows)
            odds_ratio = _odds_ratio(fit, pair, rows)
        own, other = (self._level(side, of) for side in contrast.statistics)
        record = ControlledGap(
            attribute=contrast.grouping.name,
            group=contrast.group,
            reference=contrast.reference,
            of=of,
            raw=difference(own.estimate(), other.estimate(), correlation=correlation(own, other)),
            adjusted=adjusted,
            odds_ratio=odds_ratio,
            rows_left_out=self._left_out(contrast),
            notes=self._notes(contrast, fit, overlap),
        )
        return AdjustedGap(record, p_value, doubt)

    def _overlap(self, pair: tuple[int, int]) -> Overlap:
        if pair not in self._overlaps:
            own, other = (self._weights * self._membership[:, code] for code in pair)
            self._overlaps[pair] = overlap_of(own, other, self.terms, self.controls.complete)
        return self._overlaps[pair]

    def _doubt(self, of: Compared, pair: tuple[int, int], rows: float, overlap: Overlap) -> str | None:
        if round(rows) < MIN_ROWS:
            return f"one group has fewer than {MIN_ROWS} rows in the regression"
        if overlap.is_slight:
            return "the two groups barely overlap in the controls"
        decisions = [self._rows(of) & (self.controls.values[of] == side) for side in (0, 1) if of != "output"]
        if any(
            self._membership[one][:, pair].sum(axis=0).min() < _FEWEST_OF_EACH_DECISION for one in decisions
        ):
            return "nearly everyone in one group gets the same decision"
        return None

    def _level(self, people: GroupStatistics, of: Compared) -> Share | Mean:
        if of != "recorded_decision":
            return people.output if of == "output" else people.selection_rate
        favor = recorded_favor(self.controls.population.spec, people.tally.slices)
        known = people.where(~np.isnan(favor[people.index]))
        return known.share(favor[known.index] == 1)

    def _left_out(self, contrast: Contrast) -> int:
        """Scaled up to all the group's rows, if the working rows are a sample."""
        members = self._membership[:, contrast.code]
        lacking = members[~self.controls.complete].sum()
        return round(contrast.statistics[0].rows * lacking / members.sum()) if lacking else 0

    def _notes(self, contrast: Contrast, fit: GroupFit, overlap: Overlap) -> list[str]:
        notes = []
        if overlap.is_slight:
            notes.append(f"Few in {contrast.who} have controls like those of anyone in {contrast.whom}.")
        if overlap.revealing:
            notes.append(
                f"It is nearly possible to tell {contrast.who} from {contrast.whom} by "
                f"{listing(overlap.revealing, 'or')} alone. Allowing for that may explain a real gap away."
            )
        if fit.separating:
            notes.append(
                f"At some values of {listing(fit.separating)}, everyone gets the same decision. "
                "Those rows count as having no gap."
            )
        return notes


def _odds_ratio(fit: GroupFit, pair: tuple[int, int], rows: float) -> Estimate:
    if fit.log_odds is None:
        return undefined("The output is not a decision, so it has no odds.")
    favorable = fit.log_odds.gap(*pair)
    log = around(-favorable.value, favorable.error, rows)
    value, low, high = (math.exp(min(end or 0, 700)) for end in (log.value, log.low, log.high))
    return Estimate(value=value, low=low, high=high)
