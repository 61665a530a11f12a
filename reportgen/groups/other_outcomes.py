"""`data.other_outcomes`: how groups with the same output differ in something else, such as need."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.arrays import Floats, Ints, Mask
from reportgen.data.features import describe_feature
from reportgen.data.loads import ESTIMATORS, OneEstimator
from reportgen.groups.comparisons import Contrast, GroupComparison, Population
from reportgen.groups.regression import Cases, GroupFit, Term, fit_linear, standardized
from reportgen.result.base import Curve, Estimate
from reportgen.result.controlled import OtherOutcome
from reportgen.stats import MIN_ROWS, Mean, Z, around, effective_rows, normal_p, spread, undefined
from reportgen.wording import capitalized

_TENTHS = np.arange(1, 10) / 10
_KNOTS = np.array([0.02, *_TENTHS, 0.98])
_FEWEST_ROWS_IN_A_POINT = 15


@dataclass(frozen=True)
class EqualOutput:
    """One outcome and one attribute, on the working rows. The output enters as a linear spline."""

    population: Population
    outcome: str
    comparison: GroupComparison

    @cached_property
    def _values(self) -> Floats:
        """NaN where missing, or a special code."""
        scored = self.population.scored
        return describe_feature(scored.spec, scored.dataset.table[self.outcome]).numbers

    @cached_property
    def _membership(self) -> Floats:
        return self.comparison.grouping.membership().toarray()

    @cached_property
    def _rows(self) -> Mask:
        return self._membership.any(axis=1) & ~np.isnan(self._values)

    @property
    def _weights(self) -> Floats:
        return self.population.scored.dataset.weights

    @cached_property
    def sd(self) -> float:
        known = ~np.isnan(self._values)
        return float(spread(self._values[known], self._weights[known])) if known.any() else 0.0

    @cached_property
    def direction(self) -> int:
        """1 if the outcome rises with the output within groups, -1 if it falls, and 0 if unclear."""
        rows, root = self._rows, np.sqrt(self._weights[self._rows, None])
        pair = np.column_stack([self._values, self.population.scored.scores])[rows] * root
        groups = self._membership[rows] * root
        products = (pair - groups @ np.linalg.lstsq(groups, pair, rcond=None)[0]).prod(axis=1)
        return int(np.sign(products.sum())) if abs(products.sum()) > Z * np.linalg.norm(products) else 0

    @cached_property
    def _fits(self) -> dict[OneEstimator, GroupFit]:
        scores = self.population.scored.scores
        spline = np.column_stack([scores, np.maximum(scores[:, None] - self._quantiles(_KNOTS), 0)])
        term = Term("output", standardized(spline, self._weights), np.empty((len(scores), 0), bool))
        estimators = ESTIMATORS if self.comparison.grouping.probable else [self.comparison.estimator]
        return {estimator: fit_linear(self._cases(term).by(estimator)) for estimator in estimators}

    @cached_property
    def _raw_fit(self) -> GroupFit:
        constant = Term("", np.empty((len(self._rows), 0)), self._rows[:, None])
        return fit_linear(self._cases(constant))

    def _cases(self, term: Term) -> Cases:
        return Cases(self._values, self._membership, [term], self._weights, self._rows)

    def _quantiles(self, shares: Floats) -> Floats:
        everyone = self.population.everyone
        cumulative = np.cumsum(everyone.weights) / everyone.weights.sum()
        return np.unique(everyone.scores[np.searchsorted(cumulative, shares - 1e-9)])

    @cached_property
    def _tenths(self) -> Ints:
        return np.searchsorted(self._quantiles(_TENTHS), self.population.scored.scores)

    def _weights_of(self, code: int) -> Floats:
        return self._weights * self._membership[:, code] * self._rows

    def gap(self, contrast: Contrast) -> tuple[Estimate, float, str | None]:
        """The group minus the reference at equal output, its p-value, and any reason for doubt."""
        return self._gap(contrast, self._fits[contrast.comparison.estimator])

    def _gap(self, contrast: Contrast, fit: GroupFit) -> tuple[Estimate, float, str | None]:
        pair = contrast.code, contrast.comparison.reference
        if (failure := fit.why_not(*pair)) or fit.means is None:
            return undefined(capitalized(f"{failure}.")), 1.0, contrast.doubt or failure
        rows = min(effective_rows(side[side > 0]) for side in map(self._weights_of, pair))
        few = f"one group has fewer than {MIN_ROWS} rows with a value" if round(rows) < MIN_ROWS else None
        gap = fit.means.gap(*pair)
        return around(gap.value, gap.error, rows), normal_p(gap.value, gap.error, rows), contrast.doubt or few

    def record(self, contrast: Contrast) -> OtherOutcome:
        own, other = map(self._weights_of, (contrast.code, contrast.comparison.reference))
        return OtherOutcome(
            outcome=self.outcome,
            attribute=contrast.grouping.name,
            group=contrast.group,
            reference=contrast.reference,
            raw=self._gap(contrast, self._raw_fit)[0],
            at_equal_output=self.gap(contrast)[0],
            at_equal_output_weighted=self.gap(contrast.by("weighted"))[0]
            if contrast.grouping.probable
            else None,
            curve=self._curve(own),
            reference_curve=self._curve(other),
        )

    def _curve(self, weights: Floats) -> Curve:
        tenths = (weights * (self._tenths == tenth) for tenth in np.unique(self._tenths))
        shown = [one for one in tenths if (one / self._weights).sum() >= _FEWEST_ROWS_IN_A_POINT]
        points = [_mean(self._values, one).estimate() for one in shown]
        return Curve(
            x=[_mean(self.population.scored.scores, one).value for one in shown],
            y=[point.value for point in points],
            low=[point.low for point in points],
            high=[point.high for point in points],
        )


def _mean(values: Floats, weights: Floats) -> Mean:
    return Mean.of(values[weights > 0], weights[weights > 0])
