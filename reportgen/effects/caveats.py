"""Reasons to read a feature's curves with care. Each is raised by a measurement."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.data.features import REGULAR
from reportgen.effects.ale import AleAxis, AleFit, LocalEffects, measure_local_effects, numeric_query
from reportgen.effects.association import Associations
from reportgen.effects.curves import ale_places, drawn_range
from reportgen.effects.grids import bin_edges, values_of
from reportgen.effects.ice import IceCurves
from reportgen.effects.scale import CurveScale
from reportgen.intake.scored_data import ScoredData
from reportgen.result.effects import Caveat
from reportgen.stats import MIN_ROWS, mean_with_margin, spread
from reportgen.sweep.plain import Sweep
from reportgen.wording import feature_value, level_name, listing, percent, shortened

# In standard deviations of the output.
_NOTICEABLE, _CLEAR_MOVE = 0.05, 0.2
# Of the larger of the two effects compared.
_DISAGREEMENT = 0.3
_EACH_WAY = 0.15  # of the rows
_THIN_SHARE = 0.03  # of the rows
_THIN_STRETCH = 0.2  # of the drawn range
_THIN_BIN_ROWS = 10
_COMPARISON_ROWS = 500
_MOST_NAMED = 3


def with_finer_bins(scored: ScoredData, sweep: Sweep, axes: Sequence[AleAxis]) -> dict[str, LocalEffects]:
    """Local effects on more bins, for each numeric feature that has values between its edges."""
    queries = []
    for axis in (axis for axis in axes if not axis.feature.is_categorical):
        edges = axis.edges
        observed = values_of(scored, axis.feature).between(edges[0], edges[-1])
        if len(np.setdiff1d(observed.values, edges)):
            finer = np.union1d(edges, bin_edges(observed, len(edges) - 1 + len(edges) // 2))
            queries.append(numeric_query(scored, axis.feature, finer))
    return {local.axis.feature.name: local for local in measure_local_effects(scored, sweep, queries)}


@dataclass(frozen=True)
class CaveatFinder:
    scored: ScoredData
    sweep: Sweep
    scale: CurveScale
    associations: Associations
    finer: Mapping[str, LocalEffects]

    def about(self, ice: IceCurves, fit: AleFit) -> list[Caveat]:
        found = (self._disagreement(ice, fit), self._opposites(ice), self._bin_sensitivity(fit))
        return [*filter(None, found), *self._thin_data(ice, fit)]

    def _differ(self, first: Floats, second: Floats, weights: Floats) -> bool:
        """Whether two curves differ in shape enough to change what a reader concludes."""
        gap = spread(first - second, weights)
        larger = max(float(spread(first, weights)), float(spread(second, weights)))
        return bool(gap > max(_DISAGREEMENT * larger, _NOTICEABLE * self.scale.sd, self.scale.rounding_noise))

    def _disagreement(self, ice: IceCurves, fit: AleFit) -> Caveat | None:
        feature, (x, mixes) = ice.feature, ale_places(ice, fit)
        ale, shares = mixes @ fit.values, (mixes > 0) @ fit.node_shares
        if feature.is_categorical:
            outputs, weights = ice.matrix[:, [ice.x.index(level) for level in x]], ice.sample.weights
        elif self._differ(np.interp(fit.axis.edges, ice.raw.points, ice.mean), ale, shares):
            # Asked again at the ALE's own edges, or the two grids alone could make the curves differ.
            sample = self.scored.draw.plain(_COMPARISON_ROWS)
            settings = feature.values_of_numbers(fit.axis.edges).to_frame(feature.name)
            outputs, weights = self.scale.link(self.sweep.across(sample.rows, settings)), sample.weights
        else:
            return None
        shares = shares / shares.sum()
        pdp, margins = mean_with_margin(outputs - (outputs @ shares)[:, None], weights)
        gaps = pdp - (ale - ale @ shares)
        by_chance = np.sqrt(shares @ (margins**2 + fit.margins(mixes) ** 2))
        if not (self._differ(pdp, ale, shares) and np.sqrt(shares @ gaps**2) > by_chance):
            return None
        partners = [other.label for other in self.associations.partners(feature)[:_MOST_NAMED]]
        return Caveat(
            kind="pdp_ale_disagree",
            text=f"PDP and ALE disagree, typically by {self.scale.amount(np.sqrt(shares @ gaps**2))}. "
            f"In the data, {feature.label} goes with {listing(partners) or 'other features'}, so the PDP "
            "asks about combinations that rarely occur. Prefer ALE where data is dense, and read it "
            "locally, from one value to the next.",
        )

    def _opposites(self, ice: IceCurves) -> Caveat | None:
        weights, shapes = ice.sample.weights / ice.sample.weights.sum(), ice.shapes
        scaled = shapes * np.sqrt(ice.shares)
        strongest = np.linalg.eigh(scaled.T @ (scaled * weights[:, None]))[1][:, -1]
        start, end = ice.contrast((weights * (scaled @ strongest)) @ shapes)
        changes = shapes[:, end] - shapes[:, start]
        clear = max(_CLEAR_MOVE * self.scale.sd, self.scale.rounding_noise)
        up, down = weights @ (changes > clear), weights @ (changes < -clear)
        is_flat = np.ptp(ice.mean[ice.populated]) < 0.5 * (weights @ np.abs(changes))
        if min(up, down) < _EACH_WAY or not is_flat:
            return None
        return Caveat(
            kind="opposite_ice",
            text=f"The average hides opposite effects: {ice.range_text(start, end)}, the output clearly "
            f"rises for {percent(up)} of rows and clearly falls for {percent(down)}.",
        )

    def _bin_sensitivity(self, fit: AleFit) -> Caveat | None:
        feature, edges, weights = fit.axis.feature, fit.axis.edges, self.scored.dataset.weights
        if feature.name not in self.finer:
            return None
        other = self.finer[feature.name].fit(self.scale.link)
        regular = weights * (feature.codes == REGULAR)
        if not self._differ(fit.at_rows(), other.at_rows(), regular):
            return None
        finer = other.axis.edges
        gap = self.scale.amount(float(spread(fit.at_rows() - other.at_rows(), regular)))
        return Caveat(
            kind="bin_sensitive",
            text=f"The ALE curve changes shape with the number of bins: with {len(finer) - 1} in place of "
            f"{len(edges) - 1}, it typically moves by {gap}. Do not rely on its detail.",
        )

    def _thin_data(self, ice: IceCurves, fit: AleFit) -> list[Caveat]:
        feature = ice.feature
        if feature.is_categorical:
            rows = np.bincount(feature.codes)
            return _rare([feature.levels[code] for code in ice.raw.levels], rows[ice.raw.levels])
        numbers = np.sort(feature.numbers[feature.codes == REGULAR])
        values, rows = np.unique(numbers, return_counts=True)
        if len(values) <= len(fit.axis.edges) and np.isin(ice.raw.points, values).all():
            return _rare([feature_value(value) for value in feature.shown(values)], rows)
        low, high = drawn_range(feature, values_of(self.scored, feature))
        drawn = np.clip([*ice.raw.points, *fit.axis.edges], low, high)
        caveats = []
        for stretch in _thin_stretches(numbers, drawn.min(), drawn.max()):
            start, end = feature.shown(stretch)
            place = f"between {feature_value(start)} and {feature_value(end, feature.options.unit)}"
            bound = MIN_ROWS * (1 + _rows_inside(numbers, *stretch) // MIN_ROWS)
            text = f"Data is thin {place}: fewer than {bound:,} rows lie there."
            caveats.append(Caveat(kind="thin_data", text=text, start=start, end=end))
        if len(numbers) < _THIN_BIN_ROWS * (len(fit.axis.edges) - 1):
            text = f"Data is thin throughout: the ALE bins average fewer than {_THIN_BIN_ROWS} rows."
            caveats.append(Caveat(kind="thin_data", text=text))
        return caveats


def _rare(values: list[str], rows: Ints) -> list[Caveat]:
    names = [level_name(value) for value, size in zip(values, rows, strict=True) if size < MIN_ROWS]
    if not names:
        return []
    if len(names) == len(values):
        names = ["every value shown"]
    names = shortened(names, _MOST_NAMED + 1, "other value")
    each = " each" if len(names) > 1 else ""
    text = f"Data is thin for {listing(names)}: fewer than {MIN_ROWS} rows{each}."
    return [Caveat(kind="thin_data", text=text)]


def _thin_stretches(numbers: Floats, low: float, high: float) -> list[tuple[float, float]]:
    """Up to two wide parts of the axis that hold very few of the sorted `numbers`."""
    most = max(1, min(MIN_ROWS, int(_THIN_SHARE * len(numbers))))
    inside = numbers[(numbers >= low) & (numbers <= high)]
    padded = np.concatenate([np.full(most, low), inside, np.full(most, high)])
    starts, ends = padded[:-most], padded[most:]
    widths, stretches = ends - starts, []
    for _ in range(2):
        widest = int(widths.argmax())
        if widths[widest] > _THIN_STRETCH * (high - low):
            stretches.append((float(starts[widest]), float(ends[widest])))
            widths = np.where((starts < ends[widest]) & (ends > starts[widest]), 0, widths)
    stretches.sort()
    if len(stretches) == 2 and stretches[1][0] - stretches[0][1] < _THIN_STRETCH / 4 * (high - low):
        joined = (stretches[0][0], stretches[1][1])
        return [joined] if _rows_inside(numbers, *joined) < _THIN_SHARE * len(numbers) else stretches
    return stretches


def _rows_inside(numbers: Floats, start: float, end: float) -> int:
    return int(np.count_nonzero((numbers > start) & (numbers < end)))
