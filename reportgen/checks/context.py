"""What every check works from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np

from reportgen.arrays import Floats, Mask
from reportgen.checks.verdicts import Threshold
from reportgen.data.features import Feature
from reportgen.data.sampling import generator
from reportgen.effects.ale import AleFit
from reportgen.effects.measure import FeatureResponse
from reportgen.explanations.recourse import Recourse
from reportgen.groups.comparisons import GroupComparison, Population
from reportgen.result.findings import Chart, Series
from reportgen.spec.checks import CheckSettings
from reportgen.stats import effective_rows
from reportgen.sweep.plain import Sweep
from reportgen.wording import RATE_POINTS, feature_value, number, percent

SET_IN_SPEC = "Set in the spec"
_Value = TypeVar("_Value")


class NotApplicable(Exception):
    """A whole check cannot run. The message is the reason, as a sentence."""


@dataclass(frozen=True)
class CheckContext(Population):
    available_sweep: Sweep | None
    measured: Mapping[str, FeatureResponse]
    recourse: Recourse | None = None  # if the audit has measured it already
    _computed: dict[tuple[str, ...], Any] = field(default_factory=dict, init=False)

    @property
    def sweep(self) -> Sweep:
        self.require_model()
        return cast(Sweep, self.available_sweep)

    @property
    def weights(self) -> Floats:
        return self.scored.dataset.weights

    @property
    def sign(self) -> int:
        """Multiplies an output so that higher is better for the person."""
        return -1 if self.scored.decision.favorable == "low" else 1

    @cached_property
    def ale_fits(self) -> dict[str, AleFit]:
        return {name: self.measured[name].local.fit() for name in sorted(self.measured)}

    def require_model(self) -> None:
        if self.available_sweep is None:
            raise NotApplicable("The audit has recorded scores only, not the model itself.")

    def others(self, comparison: GroupComparison) -> list[FeatureResponse]:
        """Every own input but the attribute's, by name, so that the columns' order does not matter."""
        derivations = self.scored.derivations
        names = set(derivations.own_inputs).difference(derivations.roots(comparison.grouping.name))
        return [self.measured[name] for name in sorted(self.measured) if name in names]

    def random(self, *purpose: str) -> np.random.Generator:
        return generator(self.spec.seed, "checks", *purpose)

    def people(self, chosen: Mask) -> int:
        """How many of all rows the chosen working rows stand for."""
        if len(chosen) == self.everyone.rows:
            return int(chosen.sum())
        return round(self.everyone.rows * self.weights[chosen].sum() / self.weights.sum())

    def once(self, key: tuple[str, ...], compute: Callable[[], _Value]) -> _Value:
        """Computes a value that several checks need, the first time that it is asked for."""
        if key not in self._computed:
            self._computed[key] = compute()
        return self._computed[key]

    def group_sizes(self, comparison: GroupComparison) -> list[float]:
        """The effective number of working rows in each group."""
        grouping = comparison.grouping
        if grouping.probable:
            return [effective_rows(own) if own.any() else 0.0 for own in self.row_weights(comparison).T]
        groups = (self.weights[grouping.member_rows(code)] for code in range(len(grouping.groups)))
        return self.once(("sizes", grouping.name), lambda: [*map(effective_rows, groups)])

    def row_weights(self, comparison: GroupComparison) -> Floats:
        """For probable groups: working rows by groups, how much each counts in the comparison's estimates."""
        key = ("row weights", comparison.grouping.name, comparison.estimator)
        return self.once(key, lambda: comparison.row_weights(self.weights))

    def change(self, amount: float) -> str:
        """A change in the output, as a verb and its size: "falls 12 points"."""
        return f"{'rises' if amount > 0 else 'falls'} {self.units.amount(amount)}"

    def chart(self, feature: Feature, series: list[Series], y_label: str = "") -> Chart:
        y, x = y_label or f"Effect on the {self.units.name}", feature.axis_label
        return Chart(kind=feature.kind, x_label=x, y_label=y, series=series, measures="change")

    def output_threshold(self, settings: CheckSettings, stated: float | None, sds: float) -> Threshold:
        """A threshold in the output's units: as the spec states it, or else a multiple of SD."""
        if stated is not None:
            return Threshold(
                stated, "output", self.units.amount(stated), settings.source or SET_IN_SPEC, self.units
            )
        if not self.sd > 0:
            raise NotApplicable("The output is the same for every row, so there is no default threshold.")
        source = settings.source or f"Default: {sds:g} times the standard deviation of the output"
        return Threshold(sds * self.sd, "output", self.units.amount(sds * self.sd), source, self.units)


def value_text(feature: Feature, quantity: float) -> str:
    return feature_value(feature.shown([quantity])[0], feature.options.unit)


def points(share: float) -> str:
    """The size of a difference between shares."""
    return RATE_POINTS.amount(share)


def rate_text(share: float) -> str:
    """With a decimal, so that a reader who subtracts or divides two rates gets the stated result."""
    return f"{number(100 * share)}%" if 0.1 <= share <= 0.99 else percent(share)


def share_threshold(settings: CheckSettings, stated: float | None, default: float) -> Threshold:
    value = default if stated is None else stated
    source = settings.source or ("Default" if value == default else SET_IN_SPEC)
    return Threshold(value, "share", points(value), source, RATE_POINTS)
