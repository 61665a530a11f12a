"""Where pieces of work run: in this process, or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import joblib

from reportgen.spec import Spec

_MOST_JOBS = 8


class Workers:
    """This process alone."""

    def map(self, function: Callable[..., Any], shared: Sequence[Any], items: Sequence[Any]) -> Iterator[Any]:
        """`function(*shared, item)` for each item, in order. What is shared goes to each worker once."""
        return (function(*shared, item) for item in items)


def job_count(spec: Spec) -> int:
    return spec.execution.jobs or min(joblib.cpu_count(), _MOST_JOBS)
