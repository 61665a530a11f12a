"""How long work tells its caller how far it has come, and what it is waiting for."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

Item = TypeVar("Item")

# Called with the stage's name, the steps done and the steps in all.
Progress = Callable[[str, int, int], None]


def silent(stage: str, done: int, total: int) -> None:
    """Reports nowhere."""


def tracked(items: Sequence[Item], stage: str, progress: Progress) -> Iterator[Item]:
    for done, item in enumerate(items):
        progress(stage, done, len(items))
        yield item
    if items:
        progress(stage, len(items), len(items))


@contextmanager
def one_step(stage: str, progress: Progress) -> Iterator[None]:
    progress(stage, 0, 1)
    yield
    progress(stage, 1, 1)


@dataclass(frozen=True, eq=False)
class ModelCall:
    task: str  # completes "waiting for the model to"
    started: float  # by `time.monotonic`


_unanswered: list[ModelCall] = []  # of all threads, the oldest first


@contextmanager
def waiting_for_model(task: str) -> Iterator[None]:
    """Marks a call of the model's own code, which may take any time."""
    _unanswered.append(call := ModelCall(task, time.monotonic()))
    try:
        yield
    finally:
        _unanswered.remove(call)


def longest_wait() -> ModelCall | None:
    return next(iter(_unanswered.copy()), None)
