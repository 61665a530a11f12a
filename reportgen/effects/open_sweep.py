"""Choosing how the sweep runs."""

from collections.abc import Iterator
from contextlib import contextmanager

from reportgen.effects.sweep import Sweep
from reportgen.intake.subject import Subject


@contextmanager
def open_sweep(subject: Subject) -> Iterator[Sweep | None]:
    """Yields None when there is no model to ask."""
    predictor = subject.inputs.predictor
    yield None if predictor is None else Sweep(predictor, subject.inputs.table)
