"""Where the model is asked about a feature: the spec's points, edges and levels, or else the data's own."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from reportgen.arrays import Floats, Ints, sums_by
from reportgen.data.features import MISSING_LABEL, Feature
from reportgen.data.labels import find_label
from reportgen.data.level_labels import keys_of_labels
from reportgen.data.level_order import levels_in_order, ordered_first
from reportgen.errors import InputError, Problem, suggest
from reportgen.intake.scored_data import ScoredData
from reportgen.spec import Spec

_TAIL_SHARE = 0.01
MOST_INTERACTION_ROWS = 5_000


@dataclass(frozen=True)
class WeightedValues:
    """A feature's distinct quantities, ascending, with the weight of the rows at each."""

    values: Floats
    weights: Floats

    @classmethod
    def of(cls, numbers: Floats, weights: Floats) -> "WeightedValues":
        regular = ~np.isnan(numbers)
        values, places = np.unique(numbers[regular], return_inverse=True)
        return cls(values, sums_by(places, weights[regular]))

    def quantiles(self, shares: Floats | list[float]) -> Floats:
        """The smallest values with at least these shares of the weight at or below them."""
        cumulative = np.cumsum(self.weights)
        # The slack keeps a rank that is a whole number from being pushed up by rounding.
        return self.values[np.searchsorted(cumulative, np.multiply(shares, cumulative[-1] * (1 - 1e-13)))]

    def median(self) -> float:
        return float(self.quantiles([0.5])[0])

    def between(self, low: float, high: float) -> "WeightedValues":
        """The values strictly between the two."""
        inside = slice(np.searchsorted(self.values, low, "right"), np.searchsorted(self.values, high, "left"))
        return WeightedValues(self.values[inside], self.weights[inside])

    def bulk(self) -> tuple[float, float]:
        """The range without outliers: values further from the middle 98% than that is wide."""
        low, high = self.quantiles([_TAIL_SHARE, 1 - _TAIL_SHARE])
        near = self.between(2 * low - high, 2 * high - low).values if high > low else self.values
        return float(near[0]), float(near[-1])


def bin_edges(observed: WeightedValues, bins: int) -> Floats:
    """Quantile edges. A bin lost to ties is spent on halving the bin that has the most rows inside it."""
    if len(observed.values) <= bins + 1:
        return observed.values
    edges = list(np.unique(observed.quantiles(np.arange(bins + 1) / bins)))
    insides = [observed.between(edges[k], edges[k + 1]) for k in range(len(edges) - 1)]
    loads = [inside.weights.sum() for inside in insides]
    while len(edges) <= bins:
        k = int(np.argmax(np.round(np.divide(loads, max(loads)), 9)))
        edges.insert(k + 1, insides[k].median())
        insides[k : k + 1] = [observed.between(edges[j], edges[j + 1]) for j in (k, k + 1)]
        loads[k : k + 1] = [inside.weights.sum() for inside in insides[k : k + 2]]
    return np.array(edges)


def grid_points(observed: WeightedValues, count: int) -> Floats:
    """Half of the points follow the rows; the others fill the widest gaps, to draw the tails too."""
    if len(observed.values) <= count:
        return observed.values
    low, high = observed.bulk()
    points = bin_edges(observed, max(count // 2, 1))
    if count >= len(points) + 2:
        points = np.union1d(points, [low, high])
    while len(points) < count:
        places = np.searchsorted(observed.values, points)
        widths = np.diff(points.clip(low, high)) + 1e-12 * np.diff(points)
        k = int(np.argmax(np.where(np.diff(places) > 1, widths, -1)))
        inside = observed.values[places[k] + 1 : places[k + 1]]
        points = np.insert(points, k + 1, inside[np.argmin(np.abs(inside - (points[k] + points[k + 1]) / 2))])
    return points


def bin_of(numbers: Floats, edges: Floats) -> np.ndarray:
    """Bins are closed on the right, the first on both sides. A value outside the edges joins the nearest."""
    return (np.searchsorted(edges, numbers, "left") - 1).clip(0, len(edges) - 2)


def shown_features(scored: ScoredData) -> list[str]:
    """The spec's list gains the sources of the derived columns in it, which is where their effect shows."""
    if scored.spec.features is None:
        return list(scored.features)
    listed = (one for name in scored.spec.features for one in (*scored.derivations.roots(name), name))
    return list(dict.fromkeys(listed))


def values_of(scored: ScoredData, feature: Feature) -> WeightedValues:
    return WeightedValues.of(feature.numbers, scored.dataset.weights)


def points_for(scored: ScoredData, feature: Feature, count: int) -> Floats:
    """The spec's `grid`, or else `count` points from the data."""
    stated = stated_numbers(scored.spec, feature, "grid")
    return grid_points(values_of(scored, feature), count) if stated is None else stated


def edges_for(scored: ScoredData, feature: Feature, bins: int) -> Floats:
    """The spec's `ale_edges`, or else the edges of `bins` bins from the data."""
    stated = stated_edges(scored.spec, feature)
    return bin_edges(values_of(scored, feature), bins) if stated is None else stated


def stated_numbers(spec: Spec, feature: Feature, key: str) -> Floats | None:
    """A numeric feature's `grid`, `ale_edges` or `anchor`, ascending."""
    points = _stated(feature, key)
    if points is None:
        return None
    try:
        numbers = np.unique([feature.number_of(point) for point in points])
    except ValueError as error:
        wanted = "dates such as 2026-01-31" if feature.kind == "date" else "numbers"
        cause = f"{feature.name!r} is {feature.kind}."
        raise _refusal(spec, feature, key, cause, f"Give {wanted}.") from error
    if len(numbers) < len(points):
        raise _refusal(spec, feature, key, "A value is listed twice.", "Remove the repeat.")
    return numbers


def stated_levels(spec: Spec, feature: Feature, key: str) -> Ints | None:
    """A categorical feature's `grid` or `anchor`, as written."""
    points = _stated(feature, key)
    if points is None:
        return None
    codes = [find_label(point, feature.written_levels) for point in points]
    for point, code in zip(points, codes, strict=True):
        if code is None:
            cause = f"No audited row has {str(point)!r} for {feature.name!r}."
            raise _refusal(spec, feature, key, cause, suggest(str(point), feature.written_levels))
    return np.array(list(dict.fromkeys(codes)))


def stated_order(spec: Spec, feature: Feature) -> Ints | None:
    """Every level, in the spec's order or the column's own. The spec may list levels that no row has."""
    if feature.options.order is None:
        has_trend = feature.options.expect_output or feature.name in spec.sensitive_attributes
        if has_trend and (order := levels_in_order(spec, feature.name, feature.written_levels)):
            return np.array(ordered_first(order, len(feature.levels)))
        return np.arange(len(feature.levels)) if getattr(feature.column.dtype, "ordered", False) else None
    found = (find_label(level, feature.written_levels) for level in (*feature.options.order, MISSING_LABEL))
    codes = list(dict.fromkeys(code for code in found if code is not None))
    if unlisted := [level for code, level in enumerate(feature.written_levels) if code not in codes]:
        cause = f"The order leaves out {len(unlisted)} of the levels, such as {unlisted[0]!r}."
        raise _refusal(spec, feature, "order", cause, "List every level, spelled as in the data.")
    return np.array(codes)


def plan_problems(scored: ScoredData) -> list[Problem]:
    """Everything that would stop the effects, found without asking the model."""
    spec = scored.spec
    problems = [
        problem
        for feature in scored.features.values()
        if not feature.is_constant
        for problem in _feature_problems(spec, feature)
    ]
    problems += _unused_labels(scored)
    if spec.effects.scale == "logit" and scored.model.output != "probability":
        cause = "Only a probability has a logit, and this model's output is not one."
        problems.append(spec.problem(("effects", "scale"), cause, "Remove `scale`."))
    wanted, rows = spec.effects.interaction_rows, len(scored.dataset.table)
    if (rows if wanted == "all" else min(wanted, rows)) > MOST_INTERACTION_ROWS and scored.features:
        cause = f"Friedman's H costs the square of its rows, so the limit is {MOST_INTERACTION_ROWS:,}."
        problems.append(spec.problem(("effects", "interaction_rows"), cause, "Give a smaller number."))
    return problems


def _unused_labels(scored: ScoredData) -> Iterator[Problem]:
    """A codebook may list more than the data holds, but one that matches nothing is a mistake."""
    written = {name: [*feature.written_levels] for name, feature in scored.features.items()}
    for grouping in scored.attributes:
        written.setdefault(grouping.name, []).extend(map(grouping.written, grouping.groups))
    for name, levels in written.items():
        labels, distinct = scored.spec.level_labels_of(name), list(dict.fromkeys(levels))
        if labels and all(find_label(level, distinct) is None for level in labels):
            first = next(iter(labels))
            fix = (
                suggest(first, distinct) if distinct else "Add `kind: categorical` if its numbers are codes."
            )
            cause = f"{name!r} has none of the labeled levels, such as {first!r}."
            yield scored.spec.problem(keys_of_labels(scored.spec, name), cause, fix)


def _feature_problems(spec: Spec, feature: Feature) -> Iterator[Problem]:
    misplaced = "ale_edges" if feature.is_categorical else "order"
    if getattr(feature.options, misplaced):
        cause = f"{feature.name!r} is {feature.kind}, so `{misplaced}` does not apply."
        yield spec.problem(("features", feature.name, misplaced), cause, "Remove it, or set `kind`.")
    read_values = stated_levels if feature.is_categorical else stated_numbers
    read_steps = stated_order if feature.is_categorical else stated_edges
    for read in (partial(read_values, key="grid"), partial(read_values, key="anchor"), read_steps):
        try:
            read(spec, feature)
        except InputError as error:
            yield from error.problems


def stated_edges(spec: Spec, feature: Feature) -> Floats | None:
    edges = stated_numbers(spec, feature, "ale_edges")
    if edges is not None and not ((feature.numbers >= edges[0]) & (feature.numbers <= edges[-1])).any():
        low, high = feature.shown([np.nanmin(feature.numbers), np.nanmax(feature.numbers)])
        fix = f"The values run from {low} to {high}."
        raise _refusal(spec, feature, "ale_edges", "No row lies between these edges.", fix)
    return edges


def _stated(feature: Feature, key: str) -> tuple[float | str, ...] | None:
    value = getattr(feature.options, key)
    return value if value is None or isinstance(value, tuple) else (value,)


def _refusal(spec: Spec, feature: Feature, key: str, cause: str, fix: str) -> InputError:
    return InputError(spec.problem(("features", feature.name, key), cause, fix))
