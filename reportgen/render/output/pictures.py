"""Draws plots on the other cores while the caller goes on with its own work."""

import base64
import contextlib
import gc
import multiprocessing
import re
import signal
import sys
from concurrent.futures import BrokenExecutor, Future
from typing import Self

import joblib
from joblib.externals.loky import ProcessPoolExecutor

from reportgen.progress import Progress
from reportgen.render.figures.plot import Heat, Plot

_MOST_JOBS = 8
# A helper takes about as long to start as this many plots take to draw.
_PLOTS_PER_HELPER = 25
# Users' text cannot look like this, since its quotes are escaped.
_TOKEN = re.compile(r'(?<=src=")picture:(\d+)(?=")')


def _draw(plot: Plot) -> bytes:
    from reportgen.render.drawing import draw_png

    png = draw_png(plot)
    gc.collect(0)  # A matplotlib figure is a cycle that holds megabytes, and the collector may be off.
    return png


def _prepare_helper() -> None:
    gc.disable()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which stops its helpers.
    # Seaborn and pandas load these if they can. That takes seconds, and drawing needs neither.
    sys.modules.update(scipy=None, pyarrow=None)  # type: ignore[call-overload]


class Pictures:
    """The PNG images of one document, numbered in the order in which they were asked for."""

    def __init__(self, jobs: int | None, progress: Progress) -> None:
        self._jobs = min(jobs or joblib.cpu_count(), _MOST_JOBS)
        self._progress = progress
        self._plots: list[Plot] = []
        self._numbers: dict[int, int] = {}
        self._futures: dict[int, Future[bytes]] = {}
        self._images: dict[int, bytes] = {}
        self._helpers: ProcessPoolExecutor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._helpers:
            self._helpers.shutdown(kill_workers=True)

    def number(self, plot: Plot) -> int:
        if id(plot) not in self._numbers:
            self._numbers[id(plot)] = len(self._plots)
            self._plots.append(plot)
        return self._numbers[id(plot)]

    def token(self, plot: Plot) -> str:
        """Stands in a `src` attribute until `embedded_in` puts the image there."""
        return f"picture:{self.number(plot)}"

    def start(self) -> None:
        """Hand the plots asked for so far to helper processes, if they are worth starting."""
        helpers = min(self._jobs - 1, len(self._plots) // _PLOTS_PER_HELPER)
        if helpers < 1 or multiprocessing.current_process().daemon:
            return
        # Unlike multiprocessing's, loky's processes never run the caller's script again.
        self._helpers = ProcessPoolExecutor(
            helpers, initializer=_prepare_helper, env={"OPENBLAS_NUM_THREADS": "1"}
        )
        with contextlib.suppress(BrokenExecutor, OSError):
            for number in self._queue():
                self._futures[number] = self._helpers.submit(_draw, self._plots[number])

    def images(self) -> dict[int, bytes]:
        """Finish the drawing. This process works from the back of the queue until it meets the helpers."""
        for number in reversed(self._queue()):
            if number not in self._images:
                self._images[number] = self._from_helper(number) or _draw(self._plots[number])
                self._progress("Drawing figures", len(self._images), len(self._plots))
        return self._images

    def embedded_in(self, html: str) -> str:
        images = self.images()
        return _TOKEN.sub(lambda match: png_uri(images[int(match[1])]), html)

    def _queue(self) -> list[int]:
        """Heat maps go first, to a helper, where their palettes are quick to import."""
        has_heat = [any(isinstance(mark, Heat) for mark in plot.marks) for plot in self._plots]
        return sorted(range(len(self._plots)), key=lambda number: not has_heat[number])

    def _from_helper(self, number: int) -> bytes | None:
        future = self._futures.get(number)
        if future is None or future.cancel():
            return None
        try:
            return future.result()
        except BrokenExecutor:
            return None


def png_uri(png: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(png).decode()
