"""From a spec to the scored data of an audit, on the workers that the spec asks for."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

from reportgen.errors import InputError
from reportgen.intake.other_rows import read_refit_data
from reportgen.intake.partitioned.folder import large_folder, scored_folder
from reportgen.intake.scored_data import ScoredData, scored_data_of
from reportgen.intake.scoring import load_and_score
from reportgen.intake.workers import Workers
from reportgen.progress import Progress, silent
from reportgen.spec import Spec


@contextmanager
def open_scored_data(
    spec: Spec, model: Any = None, data: Any = None, progress: Progress = silent
) -> Iterator[ScoredData]:
    """`model` and `data` replace what the spec names."""
    with open_workers(spec) as workers:
        if folder := large_folder(spec, model, data):
            scored = scored_folder(spec, model, folder, workers, progress)
        else:
            scored = scored_data_of(load_and_score(spec, model, data, progress))
        scoring = replace(scored.scoring, refit_data=read_refit_data(scored.scoring, model))
        yield replace(scored, scoring=scoring, workers=workers)


@contextmanager
def open_workers(spec: Spec) -> Iterator[Workers]:
    if spec.execution.dask is None:
        yield Workers()
        return
    if find_spec("distributed") is None:
        cause = "Running on Dask needs the package `distributed`, which is not installed."
        fix = "Install reportgen with its `dask` extra, as in `pip install '.[dask]'`, or remove the key."
        raise InputError(spec.problem(("execution", "dask"), cause, fix))
    from reportgen.intake.cluster import open_cluster

    with open_cluster(spec, spec.execution.dask) as cluster:
        yield cluster
