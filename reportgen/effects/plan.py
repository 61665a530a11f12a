"""What the spec asks of each feature, checked against the values that the feature has."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.data.features import MISSING_LABEL, Feature
from reportgen.data.labels import find_label
from reportgen.effects.grids import WeightedValues, bin_edges, grid_points
from reportgen.errors import InputError, Problem, suggest
from reportgen.intake.scored_data import ScoredData
from reportgen.spec import Spec

MOST_INTERACTION_ROWS = 5_000


def shown_features(scored: ScoredData) -> list[str]:
    return list(scored.features if scored.spec.features is None else scored.spec.features)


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
    codes = [find_label(point, feature.levels) for point in points]
    for point, code in zip(points, codes, strict=True):
        if code is None:
            cause = f"No audited row has {str(point)!r} for {feature.name!r}."
            raise _refusal(spec, feature, key, cause, suggest(str(point), feature.levels))
    return np.array(list(dict.fromkeys(codes)))


def stated_order(spec: Spec, feature: Feature) -> Ints | None:
    """Every level, in the spec's order or the column's own. The spec may list levels that no row has."""
    if feature.options.order is None:
        return np.arange(len(feature.levels)) if getattr(feature.column.dtype, "ordered", False) else None
    found = (find_label(level, feature.levels) for level in (*feature.options.order, MISSING_LABEL))
    codes = list(dict.fromkeys(code for code in found if code is not None))
    if unlisted := [level for code, level in enumerate(feature.levels) if code not in codes]:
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
    if spec.effects.scale == "logit" and scored.model.output != "probability":
        cause = "Only a probability has a logit, and this model's output is not one."
        problems.append(spec.problem(("effects", "scale"), cause, "Remove `scale`."))
    wanted, rows = spec.effects.interaction_rows, len(scored.dataset.table)
    if (rows if wanted == "all" else min(wanted, rows)) > MOST_INTERACTION_ROWS and scored.features:
        cause = f"Friedman's H costs the square of its rows, so the limit is {MOST_INTERACTION_ROWS:,}."
        problems.append(spec.problem(("effects", "interaction_rows"), cause, "Give a smaller number."))
    return problems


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
