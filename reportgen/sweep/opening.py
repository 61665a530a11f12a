"""Choosing how the sweep runs."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from reportgen.intake.scored_data import ScoredData
from reportgen.intake.workers import job_count
from reportgen.sweep.cluster import ClusterSweep
from reportgen.sweep.fast.sweep import FastSweep
from reportgen.sweep.plain import Sweep


@contextmanager
def open_sweep(scored: ScoredData) -> Iterator[Sweep | None]:
    """Yields None when there is no model to ask."""
    scoring, execution, jobs = scored.scoring, scored.spec.execution, job_count(scored.spec)
    predictor, table, derivations = scoring.predictor, scoring.dataset.table, scoring.derivations
    if predictor is None:
        yield None
    elif execution.dask:
        yield ClusterSweep(
            predictor, table, scoring.scores, execution.fast_paths, scored.workers, derivations
        )
    elif execution.fast_paths:
        with ThreadPoolExecutor(jobs) as pool:
            yield FastSweep(predictor, table, scoring.scores, pool.map if jobs > 1 else map, derivations)
    else:
        yield Sweep(predictor, table, derivations)
