"""Progress on stderr: a bar at a terminal, and one line a stage in a log."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from reportgen.progress import Progress, silent


@contextmanager
def progress_display(quiet: bool = False) -> Iterator[Progress]:
    if quiet or not sys.stderr.isatty():
        yield silent if quiet else _stage_log()
        return
    from rich import console, progress

    columns = (
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bars:
        tasks = {"": bars.add_task("Starting", total=None)}

        def show(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage)
                bars.update(tasks[""], visible=False)
            bars.update(tasks[stage], completed=done, total=total)

        yield show


def _stage_log() -> Progress:
    announced = set()

    def announce(stage: str, done: int, total: int) -> None:
        if stage not in announced:
            announced.add(stage)
            print(f"{stage}...", file=sys.stderr, flush=True)

    return announce
