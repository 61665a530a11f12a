"""Friedman's H: how much of what two features do, they do only together."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.effects.scale import Scale
from reportgen.effects.sweep import Sweep
from reportgen.intake.subject import Subject
from reportgen.progress import Progress, tracked
from reportgen.result.effects import Interaction

_MOST_ANSWERS_AT_ONCE = 2_000_000


def measure_interactions(
    subject: Subject, sweep: Sweep, scale: Scale, pairs: Sequence[tuple[str, str]], progress: Progress
) -> list[Interaction]:
    """Strongest first."""
    sample = subject.draw.plain(subject.spec.effects.interaction_rows)
    shares = sample.weights / sample.weights.sum()

    def dependence(*names: str) -> Floats:
        """The partial dependence on these features at each row's own values, centered."""
        features = [subject.features[name] for name in names]
        keys = [part[sample.rows] for f in features for part in (np.nan_to_num(f.numbers), f.codes)]
        _, firsts, own = np.unique(np.column_stack(keys), axis=0, return_index=True, return_inverse=True)
        settings = pd.DataFrame({f.name: f.column.take(sample.rows[firsts]) for f in features})
        size = max(1, _MOST_ANSWERS_AT_ONCE // len(sample.rows))
        parts = [settings[at : at + size].reset_index(drop=True) for at in range(0, len(settings), size)]
        means = np.concatenate([shares @ scale.link(sweep.across(sample.rows, part)) for part in parts])
        return means[own.ravel()] - shares @ means[own.ravel()]

    alone = {name: dependence(name) for name in sorted({name for pair in pairs for name in pair})}
    found = []
    for first, second in tracked(pairs, "Measuring interactions", progress):
        joint = dependence(first, second)
        strength = float(np.sqrt(shares @ (joint - alone[first] - alone[second]) ** 2))
        strength *= strength > scale.rounding_noise
        joint_size = float(np.sqrt(shares @ joint**2))
        h_squared = (strength / joint_size) ** 2 if joint_size > scale.rounding_noise else None
        found.append(Interaction(features=(first, second), h_squared=h_squared, strength=strength))
    return sorted(found, key=lambda one: (-round(one.strength / (scale.sd or 1), 9), one.features))
