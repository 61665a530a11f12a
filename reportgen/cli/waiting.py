"""Says which step is waiting for a model that is slow to answer, or never does."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

from reportgen.progress import Progress, longest_wait
from reportgen.wording import duration

PATIENCE = 30.0  # seconds
_LOOKS = 10  # in that time


@contextmanager
def watching_the_model(show: Progress) -> Iterator[Progress]:
    """Passes progress on to `show`, while a thread watches the calls of the model."""
    step, finished = "Starting", Event()

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal step
        if done >= total:
            step = f"After {stage[:1].lower()}{stage[1:]}"
        else:
            step = f"{stage} (step {done + 1:,} of {total:,})" if total > 1 else stage
        show(stage, done, total)

    def watch() -> None:
        patience = PATIENCE
        while not finished.wait(PATIENCE / _LOOKS):
            if (call := longest_wait()) and (waited := time.monotonic() - call.started) >= patience:
                notice = f"{step}: still waiting for the model to {call.task}, after {duration(waited)}."
                print(f"Warning: {notice}", file=sys.stderr, flush=True)
                patience = 2 * waited  # so a model that is slow in every call does not fill the log

    watcher = Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield progress
    finally:
        finished.set()
        watcher.join()
