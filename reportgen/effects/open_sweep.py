"""Choosing how the sweep runs."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import joblib

from reportgen.effects.fast.sweep import FastSweep
from reportgen.effects.sweep import Sweep
from reportgen.intake.subject import Subject

_MOST_JOBS = 8


@contextmanager
def open_sweep(subject: Subject) -> Iterator[Sweep | None]:
    """Yields None when there is no model to ask."""
    inputs, execution = subject.inputs, subject.spec.execution
    if inputs.predictor is None:
        yield None
    elif not execution.fast_paths:
        yield Sweep(inputs.predictor, inputs.table)
    else:
        jobs = execution.jobs or min(joblib.cpu_count(), _MOST_JOBS)
        with ThreadPoolExecutor(jobs) as pool:
            yield FastSweep(inputs.predictor, inputs.table, inputs.scores, pool.map if jobs > 1 else map)
