"""The model calls behind every one-feature curve. Curves and checks then work from what is stored here."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Ints
from reportgen.data.features import Feature
from reportgen.effects.ale import LocalEffects
from reportgen.effects.grids import Observed, bin_edges
from reportgen.effects.ice import MOST_LEVELS_SHOWN, Ice, at_levels, categorical_ice, numeric_ice
from reportgen.effects.local import categorical_effects, numeric_effects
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
    measured = {}
    for feature in tracked(varying, "Sweeping features", progress):
        local = _measure_local(subject, sweep, feature, similarity)
        ice = measure_ice(subject, sweep, local) if feature.name in shown else None
        measured[feature.name] = Measured(feature, local, ice)
    return measured


def measure_ice(subject: Subject, sweep: Sweep, local: LocalEffects) -> Ice:
    feature = local.axis.feature
    if feature.is_categorical:
        return categorical_ice(subject, sweep, feature, local.fit())
    return numeric_ice(subject, sweep, feature)


def _measure_local(subject: Subject, sweep: Sweep, feature: Feature, similarity: Similarity) -> LocalEffects:
    spec = subject.spec
    if not feature.is_categorical:
        edges = stated_edges(spec, feature)
        if edges is None:
            edges = bin_edges(Observed.of(feature.numbers, subject.inputs.weights), spec.effects.ale_bins)
        return numeric_effects(subject, sweep, feature, edges)
    order = stated_order(spec, feature)
    if order is None or len(order) > MOST_LEVELS_EXAMINED:
        few = len(feature.levels) <= MOST_LEVELS_SHOWN
        order = similarity.order(feature) if few else _order_by_effect(subject, sweep, feature)
    return categorical_effects(subject, sweep, feature, order)


def _order_by_effect(subject: Subject, sweep: Sweep, feature: Feature) -> Ints:
    """For many levels. In any other order the steps' errors pile up and swamp the curve."""
    by_size = np.argsort(-feature.level_weights(subject.inputs.weights), kind="stable")
    levels = np.sort(by_size[:MOST_LEVELS_EXAMINED])
    sample = subject.draw.plain(_SCREENING_ROWS)
    means = np.average(at_levels(sweep, sample.rows, feature, levels), axis=0, weights=sample.weights)
    # Rounded, so that levels which the model treats alike stay in the order of their names.
    return levels[np.argsort(np.round(means / (np.abs(means).max() or 1), 9), kind="stable")]
