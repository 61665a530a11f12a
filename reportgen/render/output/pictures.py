"""Draws plots on the other cores while the caller goes on with its own work."""

import base64
import contextlib
import gc
import multiprocessing
import re
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Future
from typing import Self

import joblib
from joblib.externals.loky import ProcessPoolExecutor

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
        self._workers: ProcessPoolExecutor | None = None
        self._futures: dict[int, Future[tuple[int, bytes]]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for future in self._futures.values():
            future.cancel()
        if self._workers:
            self._workers.shutdown(wait=False)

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
        workers = min(self._jobs - 1, len(self._plots) // _PLOTS_PER_WORKER)  # this process needs a core too
        if workers > 0 and not multiprocessing.current_process().daemon:
            with contextlib.suppress(BrokenExecutor, OSError):
                # Unlike multiprocessing's, loky's processes never run the caller's script again.
                self._workers = ProcessPoolExecutor(workers)
                for number in self._in_order():
                    self._futures[number] = self._workers.submit(_draw, number, self._plots[number])

    def _in_order(self) -> list[int]:
        """Heat maps come last: their palettes are seaborn's, which takes a worker seconds to import."""
        has_heat = [any(isinstance(mark, Heat) for mark in plot.marks) for plot in self._plots]
        return sorted(range(len(self._plots)), key=has_heat.__getitem__)

    def images(self) -> dict[int, bytes]:
        for number, png in self._remaining():
            self._images[number] = png
            self._progress("Drawing figures", len(self._images), len(self._plots))
        return self._images

    def _remaining(self) -> Iterator[tuple[int, bytes]]:
        """This process draws from the other end until it meets the workers, or to the start if they die."""
        for number in reversed(self._in_order()):
            if number not in self._images:
                yield self._from_a_worker(number) or _draw(number, self._plots[number])

    def _from_a_worker(self, number: int) -> tuple[int, bytes] | None:
        """None if no worker has begun this plot, and then none will."""
        future = self._futures.get(number)
        with contextlib.suppress(BrokenExecutor):
            return None if future is None or future.cancel() else future.result()
        return None

    def embedded_in(self, html: str) -> str:
        images = self.images()
        return _TOKEN.sub(lambda match: png_uri(images[int(match[1])]), html)


def png_uri(png: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(png).decode()
