"""Runs many fits, on this machine's cores or on Dask, with the same results on any number of either."""

import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from reportgen.errors import ReportgenError
from reportgen.intake.scored_data import ScoredData
from reportgen.intake.workers import job_count
from reportgen.models.model import Unusable
from reportgen.refit.refitter import Refitter

Outcome = TypeVar("Outcome")

_LONGEST_REASON = 200
# A fitting function may keep state, or draw from NumPy's global generator.
_USERS_FUNCTION = threading.Lock()


@dataclass(frozen=True)
class Failure:
    reason: str

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        if isinstance(error, ReportgenError):
            text = " ".join(problem.cause for problem in error.problems)
        else:
            text = error.cause if isinstance(error, Unusable) else f"{type(error).__name__}: {error}"
        return cls(" ".join(text.split())[:_LONGEST_REASON].rstrip(".") + ".")


def run_fits(
    scored: ScoredData,
    task: Callable[[Refitter, Any], Outcome],
    refitter: Refitter,
    items: Sequence[Any],
    done: Callable[[], None] = lambda: None,
) -> list[Outcome | Failure]:
    """`task(refitter, item)` for each item, in order. `done` is called after each."""
    guarded = partial(attempt, task)
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        if scored.spec.execution.dask or refitter.cloner is None:
            results = scored.workers.map(guarded, [refitter], items)
        else:
            # Threads share the rows, and the libraries release the interpreter's lock while they fit.
            stack.enter_context(threadpool_limits(1))
            pool = ThreadPoolExecutor(job_count(scored.spec))
            stack.callback(pool.shutdown, cancel_futures=True)
            results = pool.map(partial(guarded, refitter), items)
        outcomes = []
        for outcome in results:
            outcomes.append(outcome)
            done()
    return outcomes


def attempt(task: Callable[[Refitter, Any], Outcome], refitter: Refitter, item: Any) -> Outcome | Failure:
    try:
        with threadpool_limits(1) if refitter.cloner else _alone():
            return task(refitter, item)
    except (Exception, SystemExit) as error:
        return Failure.of(error)


@contextmanager
def _alone() -> Iterator[None]:
    """Also leaves the caller's global generator as it was."""
    with _USERS_FUNCTION:
        state = np.random.get_state()  # noqa: NPY002
        try:
            yield
        finally:
            np.random.set_state(state)  # noqa: NPY002
