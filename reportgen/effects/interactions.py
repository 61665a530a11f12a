"""Friedman's H: how much of what two features do, they do only together."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.data.sampling import Sample
from reportgen.effects.scale import CurveScale
from reportgen.intake.scored_data import ScoredData
from reportgen.progress import Progress, tracked
from reportgen.result.effects import Interaction
from reportgen.sweep.plain import Sweep

_MOST_ANSWERS_AT_ONCE = 2_000_000


def measure_interactions(
    scored: ScoredData, sweep: Sweep, scale: CurveScale, pairs: Sequence[tuple[str, str]], progress: Progress
) -> list[Interaction]:
    """Strongest first."""
    sample = scored.draw.plain(scored.spec.effects.interaction_rows)
    shares = sample.weights / sample.weights.sum()
    names = sorted({name for pair in pairs for name in pair})
    dependences = _dependences(scored, sweep, scale, sample, [*((name,) for name in names), *pairs])
    alone = {name: next(dependences) for name in names}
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
