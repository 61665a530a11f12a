"""`explanations.changeable`: the values that each input may be changed to, and what a change costs."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints, sums_by
from reportgen.data.features import MISSING_LABEL, Feature
from reportgen.data.labels import quoted
from reportgen.effects.grids import WeightedValues, stated_order
from reportgen.errors import InputError
from reportgen.explanations.explained_data import ExplainedData
from reportgen.spec.explanations import ChangeableSpec
from reportgen.stats import spread
from reportgen.wording import feature_value, listing

MOST_CHANGEABLE = 50
_FEW_VALUES = 50  # an input with no more, such as a loan's term, takes only values that occur
_STEPS_PER_SD, _MOST_STEPS = 100, 20_000


@dataclass(frozen=True)
class ChangeableInput:
    """A pick is an index in `values`."""

    feature: Feature
    values: pd.Series
    places: Floats  # of `values`, ascending: quantities, or the ranks of levels
    own: Floats  # each row's place; NaN for a missing value or a code, from which no step can be measured
    weights: Floats  # of the audited rows at or near each of `values`
    only: str | None
    sd: float | None  # None for levels

    def costs(self, rows: Ints, picks: Ints) -> Floats:
        """Infinite for what is not allowed, or is no change. The two arguments broadcast."""
        moves = self.places[picks] - self.own[rows]
        allowed = {"up": moves, "down": -moves, None: np.abs(moves)}[self.only] > 0
        return np.where(allowed, np.abs(moves) / self.sd if self.sd else 1.0, np.inf)

    def grid(self, count: int) -> Ints:
        """Both ends; half of the rest evenly spaced, and half where the rows are."""
        picks = np.arange(len(self.values))
        if len(picks) <= count:
            return picks
        if not self.sd:
            return np.sort(np.argsort(-self.weights, kind="stable")[:count])
        even = np.linspace(0, picks[-1], max(2, count - count // 2)).round().astype(int)
        shares = np.linspace(0, 1, count - len(even) + 2)[1:-1]
        return np.union1d(even, np.searchsorted(np.cumsum(self.weights), shares * self.weights.sum()))

    @property
    def limits_text(self) -> str:
        """For a sentence: "savings (only up, 0 to 20,000 USD)"."""
        limits = [f"only {self.only}"] * bool(self.only)
        if self.sd:
            low, high = self.feature.shown(self.places[[0, -1]])
            limits.append(f"{feature_value(low)} to {feature_value(high, self.feature.options.unit)}")
        return f"{self.feature.label} ({', '.join(limits)})" if limits else self.feature.label


def changeable_inputs(data: ExplainedData) -> list[ChangeableInput]:
    stated, derivations = data.settings.changeable, data.scored.derivations
    if len(stated) > MOST_CHANGEABLE:
        cause = f"{len(stated)} inputs are listed, and the limit is {MOST_CHANGEABLE}."
        raise _refusal(data, (), cause, "List only what a person could really change.")
    inputs: dict[str, ChangeableInput] = {}
    for written, options in stated.items():
        name = data.column_named(("explanations", "changeable", written), written)
        if name in inputs:
            raise _refusal(data, (written,), "One input is listed twice, in two spellings.", "Keep one.")
        if derivations.is_derived(name):
            cause = f"{name!r} follows from {quoted(derivations.roots(name))}, so it cannot change alone."
            raise _refusal(data, (written,), cause, "List its source, and it will move along.")
        if attributes := data.attributes_behind([name]):
            cause = f"Nobody can be asked to change a sensitive attribute ({listing(attributes)})."
            raise _refusal(data, (written,), cause, "Remove it. A case shows what it changes all the same.")
        if (segment := data.scored.decision.segment) and name in (segment, *derivations.roots(segment)):
            cause = f"{name!r} decides which cutoff applies, so a change would be another application."
            raise _refusal(data, (written,), cause, "Remove it.")
        feature = data.features[name]
        inputs[name] = (_of_levels if feature.is_categorical else _of_quantities)(
            data, written, feature, options
        )
    return list(inputs.values())


def _refusal(data: ExplainedData, keys: tuple[str, ...], cause: str, fix: str) -> InputError:
    return InputError(data.spec.problem(("explanations", "changeable", *keys), cause, fix))


def _of_levels(data: ExplainedData, key: str, feature: Feature, options: ChangeableSpec) -> ChangeableInput:
    if options.min is not None or options.max is not None:
        cause = f"{feature.name!r} has levels or a single value, so `min` and `max` do not apply."
        raise _refusal(data, (key,), cause, "Remove them, or set its `kind`.")
    order = stated_order(data.spec, feature)
    if options.only and order is None:
        cause = f"The levels of {feature.name!r} have no order, so none is {options.only}."
        raise _refusal(data, (key, "only"), cause, "Give it an `order` under `features`, or remove `only`.")
    order = np.arange(len(feature.levels)) if order is None else order
    weights, ranks = data.level_weights(feature), np.argsort(order).astype(float)
    is_missing = np.array(feature.levels) == MISSING_LABEL
    levels = order[((weights > 0) & ~is_missing)[order]]
    if not len(levels):
        raise _refusal(data, (key,), f"{feature.name!r} is missing in every audited row.", "Remove it.")
    own = np.where(is_missing & bool(options.only), np.nan, ranks)[feature.codes]
    values = feature.values_of_levels(levels)
    return ChangeableInput(feature, values, ranks[levels], own, weights[levels], options.only, None)


def _of_quantities(
    data: ExplainedData, key: str, feature: Feature, options: ChangeableSpec
) -> ChangeableInput:
    observed = data.observed(feature)
    if len(observed.values) < 2:
        raise _refusal(data, (key,), f"{feature.name!r} does not vary among the audited rows.", "Remove it.")
    try:
        low = observed.values[0] if options.min is None else feature.number_of(options.min)
        high = observed.values[-1] if options.max is None else feature.number_of(options.max)
    except ValueError as error:
        fix = "Give dates such as 2026-01-31." if feature.kind == "date" else "Give plain numbers."
        raise _refusal(data, (key,), f"{feature.name!r} is {feature.kind}.", fix) from error
    sd = float(spread(observed.values, observed.weights))
    places = _steps(observed, max(low, observed.values[0]), min(high, observed.values[-1]), sd)
    places = places[(places >= low) & (places <= high) & ~np.isin(places, feature.options.special)]
    if not len(places):
        ends = " to ".join(map(feature_value, feature.shown(observed.values[[0, -1]])))
        cause = f"No value of {feature.name!r} lies within these limits."
        raise _refusal(data, (key,), cause, f"In the data it runs from {ends}.")
    nearest = np.searchsorted(places, observed.values).clip(max=len(places) - 1)
    inside = (observed.values >= low) & (observed.values <= high)
    weights = sums_by(nearest, observed.weights * inside, len(places))
    values = feature.values_of_numbers(places)
    return ChangeableInput(feature, values, places, feature.numbers, weights, options.only, sd)


def _steps(observed: WeightedValues, low: float, high: float, sd: float) -> Floats:
    """Round numbers, whole where the data's are, and both ends."""
    if low > high:
        return np.empty(0)
    if len(observed.values) <= _FEW_VALUES:
        return observed.values
    power = math.floor(math.log10(max(sd / _STEPS_PER_SD, 10 * (high - low) / _MOST_STEPS)))
    if (observed.values % 1 == 0).all():
        power, low, high = max(power, 0), math.ceil(low), math.floor(high)
    step = 10.0**power
    inner = (np.arange(math.ceil(low / step), math.floor(high / step) + 1) * step).round(max(-power, 0))
    return np.union1d(inner[(inner > low) & (inner < high)], [low, high])
