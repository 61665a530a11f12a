"""Where pieces of work run: in this process, or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

import joblib

from reportgen.errors import InputError
from reportgen.spec import Spec

_MOST_JOBS = 8


class Workers:
    """This process alone."""

    def map(self, function: Callable[..., Any], shared: Sequence[Any], items: Sequence[Any]) -> Iterator[Any]:
        """`function(*shared, item)` for each item, in order. What is shared goes to each worker once."""
        return (function(*shared, item) for item in items)


def job_count(spec: Spec) -> int:
    return spec.execution.jobs or min(joblib.cpu_count(), _MOST_JOBS)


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
