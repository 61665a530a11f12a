"""A blank figure to draw on, measured in points from its top left corner.

Matplotlib's `Axes` are not used, since making their ticks takes longer than all the rest of a plot.
"""

import io
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, TransformedBbox
from PIL import Image

from reportgen.render.characters import font_for, spelled_out, uncommon_in, uncovered_in, without_controls
from reportgen.render.figures.theme import INK, Pen

DPI = 250
TEXT_SIZE = 7.0
LINE_HEIGHT = 9.0
_POINTS_PER_INCH = 72
_PREFERRED_FONTS = ("Arial", "Liberation Sans")
_BUNDLED_FONT = "DejaVu Sans"


class Sheet:
    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width * _POINTS_PER_INCH, height * _POINTS_PER_INCH
        self.figure = Figure((width, height), DPI)
        self.canvas = FigureCanvasAgg(self.figure)
        self._points = Affine2D().translate(0, -self.height).scale(1, -1).scale(DPI / _POINTS_PER_INCH)
        self._clip: TransformedBbox | None = None

    def clip_to(self, left: float, top: float, right: float, bottom: float) -> None:
        """Shapes drawn from now on stay inside this box."""
        self._clip = TransformedBbox(Bbox.from_extents(left, bottom, right, top), self._points)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        align: str = "left",
        color: str = INK,
        bold: bool = False,
        **more: Any,
    ) -> None:
        """One or several lines, with their middle at height `y`."""
        lines = drawable(text).split("\n")
        for index, line in enumerate(lines):
            baseline = y + 0.35 * TEXT_SIZE + (index - (len(lines) - 1) / 2) * (TEXT_SIZE + 0.5)
            font = font_of(line, bold)
            self._add(Text(x, baseline, line, color=color, fontproperties=font, ha=align, **more), clip=False)

    def lines(self, paths: Any, color: str, width: float, alpha: float = 1) -> None:
        self._add(LineCollection(paths, colors=color, linewidths=width, alpha=alpha))

    def shapes(self, polygons: Any, colors: Any, alpha: float = 1, smooth: bool = True) -> None:
        self._add(PolyCollection(polygons, facecolors=colors, linewidths=0, alpha=alpha, antialiaseds=smooth))

    def boxes(self, corners: Sequence[Sequence[float]], colors: Any, alpha: float = 1) -> None:
        """Each box is x, y of one corner and x, y of the opposite one."""
        self.shapes([[(a, b), (c, b), (c, d), (a, d)] for a, b, c, d in corners], colors, alpha, smooth=False)

    def stroke(self, points: Any, pen: Pen, joined: bool = True, every: int | list[int] = 1) -> None:
        x, y = np.transpose(points)
        line = Line2D(x, y, color=pen.color, linewidth=pen.width, marker=pen.marker, markevery=every)
        line.set(
            linestyle=((0, pen.dashes) if pen.dashes else "-") if joined else "none",
            markersize=2.6 if joined else 3.8,
            markeredgewidth=0.7,
            markerfacecolor="white" if pen.hollow else pen.color,
        )
        self._add(line)

    def png(self) -> bytes:
        """With a palette, which makes it a third of the size."""
        drawn = Image.fromarray(np.asarray(self.canvas.buffer_rgba())).convert("RGB")
        image = drawn.quantize(256, Image.Quantize.FASTOCTREE)
        # The background was averaged with the palest tints, and would print as a faint gray box.
        palette = np.reshape(image.getpalette() or [], (-1, 3))
        palette[palette.min(axis=1) >= 248] = 255
        image.putpalette(palette.astype(np.uint8).tobytes())
        file = io.BytesIO()
        image.save(file, "PNG")
        return file.getvalue()

    def _add(self, artist: Any, clip: bool = True) -> None:
        artist.set(transform=self._points, zorder=1 if clip else 2)
        self.figure.add_artist(artist)
        if clip and self._clip:
            artist.set_clip_box(self._clip)


def drawable(text: str) -> str:
    return spelled_out(without_controls(text), uncovered_in(text)).replace("\t", " ")


@lru_cache(4096)
def text_width(text: str, bold: bool = False) -> float:
    measure = _measuring_renderer().get_text_width_height_descent
    pixels = max(measure(line, font_of(line, bold), ismath=False)[0] for line in drawable(text).split("\n"))
    return pixels * _POINTS_PER_INCH / DPI


def fitted(text: str, room: float, bold: bool = False) -> str:
    """The text on one line, cut short if it is wider than `room`."""
    text = " ".join(text.split())
    while len(text) > 2 and (width := text_width(text, bold)) > room:
        text = text[: min(len(text) - 2, int(len(text) * room / width))].rstrip() + "…"
    return text


def font_of(text: str, bold: bool = False) -> FontProperties:
    files = dict.fromkeys(filter(None, map(font_for, uncommon_in(text))))
    return _font((*_usual_families(), *map(_family_in, files)), bold)


@cache
def _font(families: tuple[str, ...], bold: bool) -> FontProperties:
    return FontProperties(family=list(families), size=TEXT_SIZE, weight="bold" if bold else "normal")


@cache
def _usual_families() -> tuple[str, ...]:
    installed = set(font_manager.get_font_names())
    return (*[name for name in _PREFERRED_FONTS if name in installed][:1], _BUNDLED_FONT)


@cache
def _family_in(file: str) -> str:
    if all(font.fname != file for font in font_manager.fontManager.ttflist):
        font_manager.fontManager.addfont(file)
    return font_manager.get_font(file).family_name


@cache
def _measuring_renderer() -> RendererAgg:
    return RendererAgg(1, 1, DPI)
