"""Choosing how the sweep runs."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from reportgen.effects.cluster_sweep import ClusterSweep
from reportgen.effects.fast.sweep import FastSweep
from reportgen.effects.sweep import Sweep
from reportgen.intake.subject import Subject
from reportgen.intake.workers import job_count


@contextmanager
def open_sweep(subject: Subject) -> Iterator[Sweep | None]:
    """Yields None when there is no model to ask."""
    inputs, execution, jobs = subject.inputs, subject.spec.execution, job_count(subject.spec)
    if inputs.predictor is None:
        yield None
    elif execution.dask:
        yield ClusterSweep(
            inputs.predictor, inputs.table, inputs.scores, execution.fast_paths, subject.workers
        )
    elif execution.fast_paths:
        with ThreadPoolExecutor(jobs) as pool:
            yield FastSweep(inputs.predictor, inputs.table, inputs.scores, pool.map if jobs > 1 else map)
    else:
        yield Sweep(inputs.predictor, inputs.table)
