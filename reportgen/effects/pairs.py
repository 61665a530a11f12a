"""Two features together: the 2D PDP, second-order ALE, Friedman's H, and a summary in words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from reportgen.arrays import Floats, Ints, sums_by
from reportgen.data.features import REGULAR, Feature
from reportgen.data.sampling import Sample
from reportgen.effects.ale import Link, LocalEffects, covering_sample
from reportgen.effects.grids import (
    bin_of,
    edges_for,
    points_for,
    stated_levels,
)
from reportgen.effects.ice import levels_that_matter
from reportgen.effects.scale import CurveScale
from reportgen.intake.scored_data import ScoredData
from reportgen.progress import Progress, tracked
from reportgen.result.base import Value
from reportgen.result.effects import Interaction, PairEffect, Surface
from reportgen.sweep.plain import Sweep
from reportgen.wording import percent

_POINTS = 12
_MOST_LEVELS = 16
MOST_STATED_POINTS = 60
WEAKEST_INTERACTION = 0.01  # in standard deviations of the output
_SLIGHT_SHARE = 0.02
_MOST_ANSWERS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class PairAxis:
    """One feature of a pair, cut into few enough places for a map."""

    feature: Feature
    places: Floats | Ints  # quantities, or level codes
    cell_of_row: Ints  # -1 for a row that lies in no cell
    cell_count: int

    @property
    def values(self) -> pd.Series:
        if self.feature.is_categorical:
            return self.feature.values_of_levels(self.places.astype(np.int64))
        return self.feature.values_of_numbers(self.places.astype(float))

    @property
    def shown(self) -> list[Value]:
        if self.feature.is_categorical:
            return [self.feature.levels[int(code)] for code in self.places]
        return self.feature.shown(self.places)


def pdp_axis(scored: ScoredData, local: LocalEffects) -> PairAxis:
    """For a PDP. Each row's cell is its nearest point."""
    feature = local.axis.feature
    if feature.is_categorical:
        stated = stated_levels(scored.spec, feature, "grid")
        return _level_axis(feature, _chosen_levels(local) if stated is None else stated[:MOST_STATED_POINTS])
    points = _thinned(points_for(scored, feature, min(_POINTS, scored.spec.effects.grid_points)))
    nearest = np.searchsorted((points[1:] + points[:-1]) / 2, feature.numbers)
    return PairAxis(feature, points, np.where(feature.codes == REGULAR, nearest, -1), len(points))


def ale_axis(scored: ScoredData, local: LocalEffects) -> PairAxis:
    """For ALE. Each row's cell is its bin, or its level."""
    feature = local.axis.feature
    if feature.is_categorical:
        return _level_axis(feature, _chosen_levels(local))
    edges = _thinned(edges_for(scored, feature, scored.spec.effects.pair_bins))
    inside = (feature.numbers >= edges[0]) & (feature.numbers <= edges[-1])
    return PairAxis(feature, edges, np.where(inside, bin_of(feature.numbers, edges), -1), len(edges) - 1)


def cell_weights(first: PairAxis, second: PairAxis, weights: Floats) -> tuple[Ints, Floats]:
    """Each row's cell in the flattened map, or -1, and the map of the rows' weight."""
    inside = (first.cell_of_row >= 0) & (second.cell_of_row >= 0)
    cells = np.where(inside, first.cell_of_row * second.cell_count + second.cell_of_row, -1)
    totals = sums_by(cells[inside], weights[inside], first.cell_count * second.cell_count)
    return cells, totals.reshape(first.cell_count, second.cell_count)


def _chosen_levels(local: LocalEffects) -> Ints:
    return levels_that_matter(local.fit(), _MOST_LEVELS)


def _level_axis(feature: Feature, levels: Ints) -> PairAxis:
    place_of = np.full(len(feature.levels), -1)
    place_of[levels] = np.arange(len(levels))
    return PairAxis(feature, levels, place_of[feature.codes], len(levels))


def _thinned(points: Floats) -> Floats:
    return points[np.linspace(0, len(points) - 1, min(len(points), MOST_STATED_POINTS)).round().astype(int)]


def pair_effect(
    scored: ScoredData,
    sweep: Sweep,
    scale: CurveScale,
    local_effects: tuple[LocalEffects, LocalEffects],
    interaction: Interaction,
    chosen_by: Literal["spec", "interaction"],
) -> PairEffect:
    first, second = (pdp_axis(scored, local) for local in local_effects)
    one, other = first.feature, second.feature
    ale = None
    if not (one.is_categorical and other.is_categorical):
        ale = _ale(scored, sweep, scale, *(ale_axis(scored, local) for local in local_effects))
    notes = [*_notes(first), *_notes(second)]
    if ale is None:
        notes.append(
            "The interaction alone is not drawn: that needs a numeric feature, and rows with both values."
        )
    return PairEffect(
        features=(one.name, other.name),
        labels=(one.label, other.label),
        units=(one.options.unit, other.options.unit),
        kinds=(one.kind, other.kind),
        chosen_by=chosen_by,
        pdp=_pdp(scored, sweep, scale, first, second),
        ale=ale,
        reading=_pair_summary(one.label, other.label, interaction, scale),
        notes=notes,
    )


def _pdp(scored: ScoredData, sweep: Sweep, scale: CurveScale, first: PairAxis, second: PairAxis) -> Surface:
    sample = scored.draw.plain(scored.spec.effects.pair_rows)
    shape = (len(first.places), len(second.places))
    settings = pd.DataFrame(
        {
            axis.feature.name: axis.values.take(picks.ravel()).reset_index(drop=True)
            for axis, picks in zip((first, second), np.indices(shape), strict=True)
        }
    )
    size = max(1, _MOST_ANSWERS_AT_ONCE // len(settings))
    blocks = (slice(start, start + size) for start in range(0, len(sample.rows), size))
    sums = sum(sample.weights[b] @ scale.link(sweep.across(sample.rows[b], settings)) for b in blocks)
    has_data = cell_weights(first, second, scored.dataset.weights)[1] > 0
    z = np.reshape(sums / sample.weights.sum(), shape)
    return Surface(x=first.shown, y=second.shown, z=z.tolist(), has_data=has_data.tolist())


def _ale(
    scored: ScoredData, sweep: Sweep, scale: CurveScale, first: PairAxis, second: PairAxis
) -> Surface | None:
    has_data = cell_weights(first, second, scored.dataset.weights)[1] > 0
    if not has_data.any():
        return None
    z = second_order_ale(scored, sweep, scale.link, first, second)
    z[np.abs(z) <= scale.rounding_noise] = 0
    return Surface(x=first.shown, y=second.shown, z=z.tolist(), has_data=has_data.tolist())


def _notes(axis: PairAxis) -> Iterator[str]:
    feature = axis.feature
    if feature.is_categorical and len(axis.places) < len(feature.levels):
        yield f"The maps show {len(axis.places)} of the {len(feature.levels):,} levels of {feature.label}."
    if not feature.is_categorical and feature.levels:
        yield f"Missing and special values of {feature.label} are not on the maps."
    if max(len(feature.options.grid or ()), len(feature.options.ale_edges or ())) > MOST_STATED_POINTS:
        yield f"The maps use {MOST_STATED_POINTS} of the values that the spec lists for {feature.label}."


def _pair_summary(first: str, second: str, interaction: Interaction, scale: CurveScale) -> str:
    if interaction.strength <= WEAKEST_INTERACTION * scale.sd:
        hardly = "hardly depends" if interaction.strength else "does not depend"
        return f"The effect of {first} {hardly} on {second}: their separate effects add up."
    share = interaction.h_squared
    a_little = " a little" if share is not None and share < _SLIGHT_SHARE else ""
    text = (
        f"The effect of {first} depends{a_little} on {second}: together they typically move the "
        f"{scale.units.name} {scale.amount(interaction.strength)} away from what their separate effects "
        "add up to"
    )
    # H² can pass 1 for correlated features, and is then no share.
    if share is None or share > 1:
        return f"{text}."
    return f"{text}, which is {percent(share)} of the variation that the two cause."


def second_order_ale(
    scored: ScoredData, sweep: Sweep, link: Link, first: PairAxis, second: PairAxis
) -> Floats:
    """By ALEPlot's conventions, at `first.places` by `second.places`. At most one is categorical."""
    if second.feature.is_categorical:
        return second_order_ale(scored, sweep, link, second, first).T
    counts = cell_weights(first, second, scored.dataset.weights)[1]
    differences = _mean_double_differences(scored, sweep, link, first, second)
    surface = np.pad(differences.cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0)))
    # A level is a line of the surface, where a bin lies between two lines.
    is_levels = first.feature.is_categorical
    down = _main_effect(_between(surface.T).T, _between(counts) if is_levels else counts)
    across = _main_effect((surface if is_levels else _between(surface)).T, counts.T)
    surface = surface - down[:, None] - across
    cells = _between((surface if is_levels else _between(surface)).T).T
    return surface - np.average(cells, weights=counts)


def _mean_double_differences(
    scored: ScoredData, sweep: Sweep, link: Link, first: PairAxis, second: PairAxis
) -> Floats:
    sample = covering_sample(scored, cell_weights(first, second, scored.dataset.weights)[0])
    rows, weights = sample.rows, sample.weights
    down, across = first.cell_of_row[rows], second.cell_of_row[rows]
    shape = (len(first.places) - 1, len(second.places) - 1)
    if first.feature.is_categorical:
        # Each row takes the steps to and from its own level.
        down = np.concatenate([down - 1, down])
        takes = (down >= 0) & (down < shape[0])
        twice = np.tile(np.arange(len(rows)), 2)[takes]
        down, rows, weights, across = down[takes], rows[twice], weights[twice], across[twice]
    corners = {
        first.feature.name: first.values.take(np.concatenate([down, down, down + 1, down + 1])),
        second.feature.name: second.values.take(np.concatenate([across, across + 1, across, across + 1])),
    }
    settings = pd.DataFrame({name: values.reset_index(drop=True) for name, values in corners.items()})
    outputs = link(sweep.each(np.tile(rows, 4), settings)).reshape(4, -1)
    cells, size = down * shape[1] + across, shape[0] * shape[1]
    totals = sums_by(cells, weights, size)
    sums = sums_by(cells, weights * ((outputs[3] - outputs[2]) - (outputs[1] - outputs[0])), size)
    # An empty cell copies the nearest one that has rows.
    middles = np.stack(np.meshgrid(_middles(first), _middles(second), indexing="ij"), axis=-1).reshape(-1, 2)
    filled = np.flatnonzero(totals)
    nearest = filled[cdist(middles, middles[filled]).argmin(axis=1)]
    return (sums[nearest] / totals[nearest]).reshape(shape)


def _middles(axis: PairAxis) -> Floats:
    places = np.arange(len(axis.places)) if axis.feature.is_categorical else axis.places
    return _between(places.astype(float)) / float(np.ptp(places))


def _between(lines: Floats) -> Floats:
    return (lines[1:] + lines[:-1]) / 2


def _main_effect(lines: Floats, counts: Floats) -> Floats:
    """The steps from line to line, averaged over the rows that take them, and accumulated."""
    counts = np.where(counts.any(axis=1, keepdims=True), counts, counts.sum(axis=0))
    return np.append(0, np.average(np.diff(lines, axis=0), axis=1, weights=counts).cumsum())


def measure_interactions(
    scored: ScoredData, sweep: Sweep, scale: CurveScale, pairs: Sequence[tuple[str, str]], progress: Progress
) -> list[Interaction]:
    """Friedman's H for each pair, strongest first: how much the two features do only together."""
    sample = scored.draw.plain(scored.spec.effects.interaction_rows)
    shares = sample.weights / sample.weights.sum()
    names = sorted({name for pair in pairs for name in pair})
    dependences = _dependences(scored, sweep, scale, sample, [*((name,) for name in names), *pairs])
    alone = {name: next(dependences) for name in tracked(names, "Preparing interactions", progress)}
    found = []
    for first, second in tracked(pairs, "Measuring interactions", progress):
        joint = next(dependences)
        strength = scale.above_noise(float(np.sqrt(shares @ (joint - alone[first] - alone[second]) ** 2)))
        joint_size = float(np.sqrt(shares @ joint**2))
        h_squared = (strength / joint_size) ** 2 if joint_size > scale.rounding_noise else None
        found.append(Interaction(features=(first, second), h_squared=h_squared, strength=strength))
    return sorted(found, key=lambda one: (-scale.in_sds(one.strength), one.features))


def _dependences(
    scored: ScoredData, sweep: Sweep, scale: CurveScale, sample: Sample, sets: Sequence[tuple[str, ...]]
) -> Iterator[Floats]:
    """The partial dependence on each set of features at each row's own values, centered."""
    shares = sample.weights / sample.weights.sum()
    asked = [_own_values(scored, sample.rows, names) for names in sets]
    answers = sweep.across_many(sample.rows, [part for parts, _ in asked for part in parts])
    for parts, own in asked:
        means = np.concatenate([shares @ scale.link(next(answers)) for _ in parts])[own]
        yield means - shares @ means


def _own_values(scored: ScoredData, rows: Ints, names: Sequence[str]) -> tuple[list[pd.DataFrame], Ints]:
    """The rows' distinct values of these features, in parts, and each row's place among them."""
    features = [scored.features[name] for name in names]
    keys = [part[rows] for f in features for part in (np.nan_to_num(f.numbers), f.codes)]
    _, firsts, own = np.unique(np.column_stack(keys), axis=0, return_index=True, return_inverse=True)
    settings = pd.DataFrame({f.name: f.column.take(rows[firsts]) for f in features})
    size = max(1, _MOST_ANSWERS_AT_ONCE // len(rows))
    parts = [settings[at : at + size].reset_index(drop=True) for at in range(0, len(settings), size)]
    return parts, own.ravel()
