"""The model calls behind every one-feature curve. Curves and checks then work from what is stored here."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Ints
from reportgen.data.features import Feature
from reportgen.effects.ale import (
    AleQuery,
    LocalEffects,
    categorical_query,
    measure_local_effects,
    numeric_query,
)
from reportgen.effects.association import LevelSimilarity
from reportgen.effects.grids import (
    edges_for,
    shown_features,
    stated_order,
)
from reportgen.effects.ice import MOST_LEVELS_SHOWN, Ice, sweep_ice
from reportgen.intake.scored_data import ScoredData
from reportgen.progress import Progress, silent, tracked
from reportgen.sweep.plain import Sweep

MOST_LEVELS_EXAMINED = 1500
_SCREENING_ROWS = 60


@dataclass(frozen=True)
class FeatureResponse:
    """The model's outputs as one feature is changed."""

    feature: Feature
    local: LocalEffects
    ice: Ice | None  # None for an input that the spec's `features` leaves out


def measure_all(scored: ScoredData, sweep: Sweep, progress: Progress = silent) -> dict[str, FeatureResponse]:
    """Every input that varies, in alphabetical order, so that nothing depends on the columns' order."""
    similarity = LevelSimilarity(scored.features, scored.dataset.weights)
    shown = set(shown_features(scored))
    varying = [feature for _, feature in sorted(scored.features.items()) if not feature.is_constant]
    planned = tracked(varying, "Choosing bins and levels", progress)
    queries = [_ale_query(scored, sweep, one, similarity) for one in planned]
    found = measure_local_effects(scored, sweep, queries)
    local_effects = {one.name: next(found) for one in tracked(varying, "Measuring local effects", progress)}
    drawn = [name for name in local_effects if name in shown]
    swept = sweep_ice(scored, sweep, [local_effects[name] for name in drawn])
    ice = {name: next(swept) for name in tracked(drawn, "Sweeping features", progress)}
    return {one.name: FeatureResponse(one, local_effects[one.name], ice.get(one.name)) for one in varying}


def measure_ice(scored: ScoredData, sweep: Sweep, local: LocalEffects) -> Ice:
    return next(sweep_ice(scored, sweep, [local]))


def _ale_query(scored: ScoredData, sweep: Sweep, feature: Feature, similarity: LevelSimilarity) -> AleQuery:
    spec = scored.spec
    if not feature.is_categorical:
        return numeric_query(scored, feature, edges_for(scored, feature, spec.effects.ale_bins))
    order = stated_order(spec, feature)
    if order is None or len(order) > MOST_LEVELS_EXAMINED:
        few = len(feature.levels) <= MOST_LEVELS_SHOWN
        order = similarity.order(feature) if few else _order_by_effect(scored, sweep, feature)
    return categorical_query(scored, feature, order)


def _order_by_effect(scored: ScoredData, sweep: Sweep, feature: Feature) -> Ints:
    """For many levels. In any other order the steps' errors pile up and swamp the curve."""
    by_size = np.argsort(-feature.level_weights(scored.dataset.weights), kind="stable")
    levels = np.sort(by_size[:MOST_LEVELS_EXAMINED])
    sample = scored.draw.plain(_SCREENING_ROWS)
    outputs = sweep.across(sample.rows, feature.values_of_levels(levels).to_frame(feature.name))
    means = np.average(outputs, axis=0, weights=sample.weights)
    # Rounded, so that levels which the model treats alike stay in the order of their names.
    return levels[np.argsort(np.round(means / (np.abs(means).max() or 1), 9), kind="stable")]
