"""The model calls behind every one-feature curve. Curves and checks then work from what is stored here."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Ints
from reportgen.data.features import Feature
from reportgen.effects.ale import LocalEffects
from reportgen.effects.grids import Observed, bin_edges
from reportgen.effects.ice import MOST_LEVELS_SHOWN, Ice, ice_of
from reportgen.effects.local import Crossing, categorical_crossing, local_effects, numeric_crossing
from reportgen.effects.plan import shown_features, stated_edges, stated_order
from reportgen.effects.similarity import Similarity
from reportgen.effects.sweep import Sweep
from reportgen.intake.subject import Subject
from reportgen.progress import Progress, silent, tracked

MOST_LEVELS_EXAMINED = 1500
_SCREENING_ROWS = 60


@dataclass(frozen=True)
class Measured:
    feature: Feature
    local: LocalEffects
    ice: Ice | None  # None for an input that the spec's `features` leaves out


def measure_all(subject: Subject, sweep: Sweep, progress: Progress = silent) -> dict[str, Measured]:
    """Every input that varies, in alphabetical order, so that nothing depends on the columns' order."""
    similarity = Similarity(subject.features, subject.inputs.weights)
    shown = set(shown_features(subject))
    varying = [feature for _, feature in sorted(subject.features.items()) if not feature.is_constant]
    found = local_effects(subject, sweep, [_crossing(subject, sweep, one, similarity) for one in varying])
    locals_ = {one.name: next(found) for one in tracked(varying, "Measuring local effects", progress)}
    drawn = [name for name in locals_ if name in shown]
    swept = ice_of(subject, sweep, [locals_[name] for name in drawn])
    ice = {name: next(swept) for name in tracked(drawn, "Sweeping features", progress)}
    return {one.name: Measured(one, locals_[one.name], ice.get(one.name)) for one in varying}


def measure_ice(subject: Subject, sweep: Sweep, local: LocalEffects) -> Ice:
    return next(ice_of(subject, sweep, [local]))


def _crossing(subject: Subject, sweep: Sweep, feature: Feature, similarity: Similarity) -> Crossing:
    spec = subject.spec
    if not feature.is_categorical:
        edges = stated_edges(spec, feature)
        if edges is None:
            edges = bin_edges(Observed.of(feature.numbers, subject.inputs.weights), spec.effects.ale_bins)
        return numeric_crossing(subject, feature, edges)
    order = stated_order(spec, feature)
    if order is None or len(order) > MOST_LEVELS_EXAMINED:
        few = len(feature.levels) <= MOST_LEVELS_SHOWN
        order = similarity.order(feature) if few else _order_by_effect(subject, sweep, feature)
    return categorical_crossing(subject, feature, order)


def _order_by_effect(subject: Subject, sweep: Sweep, feature: Feature) -> Ints:
    """For many levels. In any other order the steps' errors pile up and swamp the curve."""
    by_size = np.argsort(-feature.level_weights(subject.inputs.weights), kind="stable")
    levels = np.sort(by_size[:MOST_LEVELS_EXAMINED])
    sample = subject.draw.plain(_SCREENING_ROWS)
    outputs = sweep.across(sample.rows, feature.values_of_levels(levels).to_frame(feature.name))
    means = np.average(outputs, axis=0, weights=sample.weights)
    # Rounded, so that levels which the model treats alike stay in the order of their names.
    return levels[np.argsort(np.round(means / (np.abs(means).max() or 1), 9), kind="stable")]
