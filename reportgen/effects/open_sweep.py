"""Choosing how the sweep runs."""

from reportgen.effects.sweep import Sweep
from reportgen.intake.subject import Subject


def open_sweep(subject: Subject) -> Sweep | None:
    """None when there is no model to ask."""
    predictor = subject.inputs.predictor
    return None if predictor is None else Sweep(predictor, subject.inputs.table)
