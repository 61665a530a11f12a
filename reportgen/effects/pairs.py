"""Two features together: the 2D PDP, the pure interaction, and a reading."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
import pandas as pd

from reportgen.effects.ale import LocalEffects
from reportgen.effects.pair_ale import second_order_ale
from reportgen.effects.pair_axes import MOST_STATED_POINTS, Side, binned_side, cell_weights, grid_side
from reportgen.effects.scale import Scale
from reportgen.intake.scored_data import ScoredData
from reportgen.result.effects import Interaction, PairEffect, Surface
from reportgen.sweep.plain import Sweep
from reportgen.wording import percent

WEAKEST_INTERACTION = 0.01  # in standard deviations of the output
_SLIGHT_SHARE = 0.02
_MOST_ANSWERS_AT_ONCE = 2_000_000


def pair_effect(
    scored: ScoredData,
    sweep: Sweep,
    scale: Scale,
    locals_: tuple[LocalEffects, LocalEffects],
    interaction: Interaction,
    chosen_by: Literal["spec", "interaction"],
) -> PairEffect:
    first, second = (grid_side(scored, local) for local in locals_)
    one, other = first.feature, second.feature
    ale = None
    if not (one.is_categorical and other.is_categorical):
        ale = _ale(scored, sweep, scale, *(binned_side(scored, local) for local in locals_))
    notes = [*_notes(first), *_notes(second)]
    if ale is None:
        notes.append("Second-order ALE needs a numeric feature, and rows that have a value of both.")
    return PairEffect(
        features=(one.name, other.name),
        labels=(one.label, other.label),
        units=(one.options.unit, other.options.unit),
        kinds=(one.kind, other.kind),
        chosen_by=chosen_by,
        pdp=_pdp(scored, sweep, scale, first, second),
        ale=ale,
        reading=_reading(one.label, other.label, interaction, scale),
        notes=notes,
    )


def _pdp(scored: ScoredData, sweep: Sweep, scale: Scale, first: Side, second: Side) -> Surface:
    sample = scored.draw.plain(scored.spec.effects.pair_rows)
    shape = (len(first.places), len(second.places))
    settings = pd.DataFrame(
        {
            side.feature.name: side.values.take(picks.ravel()).reset_index(drop=True)
            for side, picks in zip((first, second), np.indices(shape), strict=True)
        }
    )
    size = max(1, _MOST_ANSWERS_AT_ONCE // len(settings))
    blocks = (slice(start, start + size) for start in range(0, len(sample.rows), size))
    sums = sum(sample.weights[b] @ scale.link(sweep.across(sample.rows[b], settings)) for b in blocks)
    has_data = cell_weights(first, second, scored.dataset.weights)[1] > 0
    z = np.reshape(sums / sample.weights.sum(), shape)
    return Surface(x=first.shown, y=second.shown, z=z.tolist(), has_data=has_data.tolist())


def _ale(scored: ScoredData, sweep: Sweep, scale: Scale, first: Side, second: Side) -> Surface | None:
    has_data = cell_weights(first, second, scored.dataset.weights)[1] > 0
    if not has_data.any():
        return None
    z = second_order_ale(scored, sweep, scale.link, first, second)
    z[np.abs(z) <= scale.rounding_noise] = 0
    return Surface(x=first.shown, y=second.shown, z=z.tolist(), has_data=has_data.tolist())


def _notes(side: Side) -> Iterator[str]:
    feature = side.feature
    if feature.is_categorical and len(side.places) < len(feature.levels):
        yield f"The maps show {len(side.places)} of the {len(feature.levels):,} levels of {feature.label}."
    if not feature.is_categorical and feature.levels:
        yield f"Missing and special values of {feature.label} are not on the maps."
    if max(len(feature.options.grid or ()), len(feature.options.ale_edges or ())) > MOST_STATED_POINTS:
        yield f"The maps use {MOST_STATED_POINTS} of the values that the spec lists for {feature.label}."


def _reading(first: str, second: str, interaction: Interaction, scale: Scale) -> str:
    if interaction.strength <= WEAKEST_INTERACTION * scale.sd:
        hardly = "hardly depends" if interaction.strength else "does not depend"
        return f"The effect of {first} {hardly} on {second}: their separate effects add up."
    a_little = " a little" * (interaction.h_squared is not None and interaction.h_squared < _SLIGHT_SHARE)
    text = (
        f"The effect of {first} depends{a_little} on {second}: together they typically move the "
        f"{scale.units.name} {scale.amount(interaction.strength)} away from what their separate effects "
        "add up to"
    )
    # H² can pass 1 for correlated features, and is then no share.
    if interaction.h_squared is None or interaction.h_squared > 1:
        return f"{text}."
    return f"{text}, which is {percent(interaction.h_squared)} of the variation that the two cause."
