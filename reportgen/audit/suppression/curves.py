"""Guards a feature's small bins and levels.

A curve's average over the rows is known, so the height of a rare level would give away its share. Such a
level is taken off the curves and the maps, and ALE is centered on the rows whose counts are shown.
"""

from typing import Any

import numpy as np

from reportgen.arrays import Floats, Mask
from reportgen.audit.suppression.cells import Cell, WithheldCells
from reportgen.audit.suppression.fields import SUPPRESSED
from reportgen.data.features import Feature
from reportgen.intake.scored_data import ScoredData
from reportgen.result.audit import AuditResult
from reportgen.result.base import Curve, Estimate
from reportgen.result.effects import Effect, IceLines, PairEffect, SpecialPoint, Surface

_LEFT_OFF = "Levels with few people are left off, to protect their counts."


def guarded_effect(
    effect: Effect, result: AuditResult, scored: ScoredData, withheld: WithheldCells
) -> Effect:
    bins, feature = effect.distribution, scored.features[effect.feature]
    counts = [rows or 0 for rows in (*bins.rows, *(point.rows for point in effect.special))]
    hidden = _hidden_bins(effect, counts, result, withheld)
    if not hidden.any():
        return effect
    of_bins, of_special = np.split(hidden, [len(bins.rows)])
    blanked = {
        key: [None if hide else value for value, hide in zip(getattr(bins, key), of_bins, strict=True)]
        for key in ("rows", "share")
    }
    center, size = _center_and_size(effect, feature, scored.dataset.weights, of_bins)
    rare = _rare_levels(feature, scored)
    special = [_guarded_point(*one, center, rare) for one in zip(effect.special, of_special, strict=True)]
    effect = effect.model_copy(
        update={
            "distribution": bins.model_copy(update=blanked),
            "special": special,
            "ale": _lowered(effect.ale, center),
            "ale_shifted": _lowered(effect.ale_shifted, center),
            "size": size,
            # Each is centered on one group's rows, whose shares of the bins are shown nowhere.
            "by_group": [one.model_copy(update={"ale": None}) for one in effect.by_group],
        }
    )
    if not feature.is_categorical:
        return effect
    pooled = [level for level, rows in zip(bins.levels, counts, strict=True) if _is_small(rows, scored)]
    return _without_levels(effect, {*rare, *pooled})


def guarded_pair(pair: PairEffect, scored: ScoredData) -> PairEffect:
    rare = [_rare_levels(scored.features[name], scored) for name in pair.features]
    if not (rare[0].intersection(pair.pdp.x) or rare[1].intersection(pair.pdp.y)):
        return pair
    maps = {"pdp": _without_lines(pair.pdp, *rare), "ale": pair.ale and _without_lines(pair.ale, *rare)}
    return pair.model_copy(update=maps | {"reading": _LEFT_OFF, "notes": []})


def _is_small(rows: float, scored: ScoredData) -> bool:
    return 0 < rows < (scored.spec.report.min_cell or 0)


def _rare_levels(feature: Feature, scored: ScoredData) -> set[str]:
    rows = feature.level_weights(np.ones(len(feature.codes)))
    return {level for level, size in zip(feature.levels, rows, strict=True) if _is_small(size, scored)}


def _hidden_bins(effect: Effect, counts: list[int], result: AuditResult, withheld: WithheldCells) -> Mask:
    min_cell, rows = result.spec.report.min_cell or 0, np.array(counts)
    crossed = {one.attribute for one in result.attributes if effect.feature in one.parts}
    if any(cell.attribute in crossed and cell.part is None for cell in withheld.sizes):
        # The feature is a sensitive attribute too: it may only repeat what its group table shows.
        shown = {
            (row.group, row.n)
            for row in result.groups
            if row.attribute == effect.feature and Cell(row.attribute, row.group) not in withheld.sizes
        }
        levels = effect.distribution.levels or [""] * len(counts)
        return np.array([one not in shown for one in zip(levels, counts, strict=True)])
    hidden = (rows > 0) & (rows < min_cell)
    for index in np.argsort(rows, kind="stable"):
        if rows[index] and hidden.any() and (hidden.sum() < 2 or rows[hidden].sum() < min_cell):
            hidden[index] = True
    return hidden


def _center_and_size(effect: Effect, feature: Feature, weights: Floats, hidden: Mask) -> tuple[float, float]:
    """The mean and the standard deviation of ALE over the rows whose bins are shown."""
    bins, heights = effect.distribution, np.array(effect.ale.y, dtype=float)
    if feature.is_categorical:
        height_of = dict(zip(effect.ale.x, heights, strict=True))
        values = np.array([height_of.get(level, np.nan) for level in bins.levels])
        weights, shown = np.array(bins.share, dtype=float), ~hidden
    else:
        values = np.interp(feature.numbers, [feature.number_of(x) for x in effect.ale.x], heights)
        inner_edges = [feature.number_of(edge) for edge in bins.edges[1:-1]]
        shown = ~hidden[np.searchsorted(inner_edges, feature.numbers, side="right")]
    shown = shown & np.isfinite(values)
    if len(np.unique(values[shown])) < 2:  # too few bins are shown to describe the curve
        return float(np.nanmean(heights)), float(f"{effect.size:.1g}")
    center = np.average(values[shown], weights=weights[shown])
    return float(center), float(np.sqrt(np.average((values[shown] - center) ** 2, weights=weights[shown])))


def _lowered(curve: Curve, by: float) -> Curve:
    moved = {key: [y if y is None else y - by for y in getattr(curve, key)] for key in ("y", "low", "high")}
    return curve.model_copy(update=moved)


def _guarded_point(point: SpecialPoint, hidden: bool, center: float, rare: set[str]) -> SpecialPoint:
    ends = {
        key: end - center for key in ("value", "low", "high") if (end := getattr(point.ale, key)) is not None
    }
    changes: dict[str, Any] = {"ale": Estimate(**ends, reason=point.ale.reason)}
    if hidden:
        changes |= {"rows": None, "share": None}
    if point.label in rare:
        changes |= {"pdp": SUPPRESSED, "ale": SUPPRESSED}
    return point.model_copy(update=changes)


def _without_levels(effect: Effect, rare: set[str]) -> Effect:
    kept = [place for place, level in enumerate(effect.pdp.x) if level not in rare]
    if len(kept) == len(effect.pdp.x) or not kept:
        return effect

    def cut(curve: Curve) -> Curve:
        places = [place for place, level in enumerate(curve.x) if level not in rare]
        return Curve(**{key: [values[k] for k in places] if values else [] for key, values in curve})

    anchor = kept.index(effect.ice.anchor) if effect.ice.anchor in kept else 0
    changes: dict[str, Any] = {
        key: cut(getattr(effect, key)) for key in ("pdp", "centered_pdp", "ale", "ale_shifted")
    }
    highest, lowest = (pick(zip(changes["pdp"].y, changes["pdp"].x, strict=True))[1] for pick in (max, min))
    reading = f"The output is highest at {highest}, and lowest at {lowest}. " if highest != lowest else ""
    return effect.model_copy(
        update=changes
        | {
            "ice": IceLines(lines=[[line[k] for k in kept] for line in effect.ice.lines], anchor=anchor),
            "by_group": [one.model_copy(update={"pdp": cut(one.pdp)}) for one in effect.by_group],
            "reading": reading + _LEFT_OFF,
            "caveats": [],
            "split": None,
            "importance_curves": None,
        }
    )


def _without_lines(surface: Surface, rare_x: set[str], rare_y: set[str]) -> Surface:
    gone_x = [place for place, level in enumerate(surface.x) if level in rare_x]
    gone_y = [place for place, level in enumerate(surface.y) if level in rare_y]

    def cut(grid: list[list[Any]]) -> list[list[Any]]:
        return np.delete(np.delete(grid, gone_x, axis=0), gone_y, axis=1).tolist()

    return Surface(
        x=[level for level in surface.x if level not in rare_x],
        y=[level for level in surface.y if level not in rare_y],
        z=cut(surface.z),
        has_data=cut(surface.has_data),
    )
