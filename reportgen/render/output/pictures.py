"""Draws plots on the other cores while the caller goes on with its own work."""

import base64
import contextlib
import gc
import multiprocessing
import re
import warnings
from collections.abc import Generator, Iterator
from concurrent.futures import BrokenExecutor
from typing import Self

import joblib

from reportgen.progress import Progress
from reportgen.render.figures.plot import Heat, Plot

_MOST_JOBS = 8
# A worker takes about as long to start as this many plots take to draw.
_PLOTS_PER_WORKER = 25
# Users' text cannot look like this, since its quotes are escaped.
_TOKEN = re.compile(r'(?<=src=")picture:(\d+)(?=")')


def _draw(number: int, plot: Plot) -> tuple[int, bytes]:
    from reportgen.render.drawing import draw_png

    png = draw_png(plot)
    gc.collect(0)  # A matplotlib figure is a cycle that holds megabytes, and the collector may be off.
    return number, png


class Pictures:
    """The PNG images of one document, numbered in the order in which they were asked for."""

    def __init__(self, jobs: int | None, progress: Progress) -> None:
        self._jobs = min(jobs or joblib.cpu_count(), _MOST_JOBS)
        self._progress = progress
        self._plots: list[Plot] = []
        self._numbers: dict[int, int] = {}
        self._images: dict[int, bytes] = {}
        self._from_workers: Generator[tuple[int, bytes], None, None] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._from_workers:
            with warnings.catch_warnings(action="ignore"):  # joblib warns of the tasks that this cancels
                self._from_workers.close()

    def number(self, plot: Plot) -> int:
        if id(plot) not in self._numbers:
            self._numbers[id(plot)] = len(self._plots)
            self._plots.append(plot)
        return self._numbers[id(plot)]

    def token(self, plot: Plot) -> str:
        """Stands in a `src` attribute until `embedded_in` puts the image there."""
        return f"picture:{self.number(plot)}"

    def start(self) -> None:
        """Hand the plots asked for so far to worker processes, if they are worth starting."""
        # Heat maps stay here: their palettes come from seaborn, which takes each worker seconds to import.
        tasks = [
            joblib.delayed(_draw)(number, plot)
            for number, plot in enumerate(self._plots)
            if not any(isinstance(mark, Heat) for mark in plot.marks)
        ]
        jobs = min(self._jobs, 1 + len(tasks) // _PLOTS_PER_WORKER)
        if jobs > 1 and not multiprocessing.current_process().daemon:
            # Unlike multiprocessing's, loky's processes never run the caller's script again.
            parallel = joblib.Parallel(jobs, backend="loky", return_as="generator", pre_dispatch="all")
            with contextlib.suppress(BrokenExecutor, OSError):
                self._from_workers = parallel(tasks)

    def images(self) -> dict[int, bytes]:
        for number, png in self._remaining():
            self._images[number] = png
            self._progress("Drawing figures", len(self._images), len(self._plots))
        return self._images

    def _remaining(self) -> Iterator[tuple[int, bytes]]:
        """The workers' images. This process draws what they were not given, or what is left if they die."""
        with contextlib.suppress(BrokenExecutor):
            yield from self._from_workers or ()
        for number, plot in enumerate(self._plots):
            if number not in self._images:
                yield _draw(number, plot)

    def embedded_in(self, html: str) -> str:
        images = self.images()
        return _TOKEN.sub(lambda match: png_uri(images[int(match[1])]), html)


def png_uri(png: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(png).decode()
