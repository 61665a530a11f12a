"""A blank figure to draw on, measured in points from its top left corner, and the text on it."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection, PathCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D, Bbox, TransformedBbox
from PIL import Image

from reportgen.render.characters import coverage, font_for, spelled_out, uncommon_in, without_controls
from reportgen.render.figures.theme import DPI, INK, Pen

LINE_HEIGHT = 9.0
_POINTS_PER_INCH = 72
_PAPER = np.uint32(0xFFFFFFFF)
_SHARE_LEFT_OF_X = {"left": 0, "center": 0.5, "right": 1}
TEXT_SIZE = 6.5  # points
_LONGEST_LINE = 300  # characters; more than any plot has room for
# Matplotlib ships this font and lists its own copy first, so figures are laid out alike on every machine.
_BUNDLED_FONT = "DejaVu Sans"


@dataclass(frozen=True)
class Written:
    text: str
    path: Path
    color: str


class Sheet:
    def __init__(self, width: float, height: float, dpi: int = DPI) -> None:
        self.width, self.height = width * _POINTS_PER_INCH, height * _POINTS_PER_INCH
        self.figure = Figure((width, height), dpi)
        self.canvas = FigureCanvasAgg(self.figure)
        self._points = Affine2D().translate(0, -self.height).scale(1, -1).scale(dpi / _POINTS_PER_INCH)
        self._clip: TransformedBbox | None = None
        self.written: list[Written] = []

    def clip_to(self, left: float, top: float, right: float, bottom: float) -> None:
        """Shapes drawn from now on stay inside this box."""
        self._clip = TransformedBbox(Bbox.from_extents(left, bottom, right, top), self._points)

    def text(
        self, x: float, y: float, text: str, align: str = "left", color: str = INK, bold: bool = False
    ) -> None:
        """One or several lines, with their middle at height `y`."""
        lines = text.split("\n")
        for index, line in enumerate(lines):
            left = x - _SHARE_LEFT_OF_X[align] * text_width(line, bold)
            baseline = y + 0.35 * TEXT_SIZE + (index - (len(lines) - 1) / 2) * (TEXT_SIZE + 0.5)
            letters = outline(line, bold)
            self.written.append(
                Written(line, Path(np.add(letters.vertices, (left, baseline)), letters.codes), color)
            )

    def text_upward(self, x: float, y: float, text: str) -> None:
        """One line that ends at height `y`."""
        turn = Affine2D().translate(-text_width(text), 0.35 * TEXT_SIZE).rotate_deg(-90).translate(x, y)
        self.written.append(Written(text, outline(text, False).transformed(turn), INK))

    def finish(self) -> None:
        """The text goes over everything else."""
        self._clip = None
        paths, colors = [text.path for text in self.written], [text.color for text in self.written]
        self._add(PathCollection(paths, facecolors=colors, linewidths=0, snap=False))
        self.canvas.draw()

    def lines(self, paths: Any, color: str, width: float, alpha: float = 1) -> None:
        self._add(LineCollection(paths, colors=color, linewidths=width, alpha=alpha))

    def shapes(self, polygons: Any, colors: Any, alpha: float = 1, smooth: bool = True) -> None:
        self._add(PolyCollection(polygons, facecolors=colors, linewidths=0, alpha=alpha, antialiaseds=smooth))

    def boxes(self, corners: Sequence[Sequence[float]], colors: Any, alpha: float = 1) -> None:
        """Each box is x, y of one corner and x, y of the opposite one."""
        self.shapes([[(a, b), (c, b), (c, d), (a, d)] for a, b, c, d in corners], colors, alpha, smooth=False)

    def stroke(self, points: Any, pen: Pen, joined: bool = True, every: int | list[int] = 1) -> None:
        x, y = np.transpose(points)
        line = Line2D(
            x,
            y,
            color=pen.color,
            linewidth=pen.width,
            linestyle=((0, pen.dashes) if pen.dashes else "-") if joined else "none",
            marker=pen.marker,
            markevery=every,
            markersize=2.6 if joined else 3.8,
            markeredgewidth=0.7,
            markerfacecolor="white" if pen.hollow else pen.color,
        )
        self._add(line)

    def png(self) -> bytes:
        """With a palette, which makes it a third of the size."""
        pixels = np.asarray(self.canvas.buffer_rgba()).view(np.uint32)[..., 0]
        # Most of a plot is paper. Leaving that out is faster, and keeps it from being averaged into a gray.
        inked = pixels != _PAPER
        ink = np.append(pixels[inked], _PAPER).view(np.uint8).reshape(1, -1, 4)
        colors = Image.fromarray(ink).convert("RGB").quantize(255, Image.Quantize.FASTOCTREE)
        indexes = np.zeros(pixels.shape, np.uint8)
        indexes[inked] = np.asarray(colors)[0, :-1] + 1
        image = Image.fromarray(indexes)
        image.putpalette([255, 255, 255, *(colors.getpalette() or [])[: 3 * 255]])
        file = io.BytesIO()
        image.save(file, "PNG")
        return file.getvalue()

    def _add(self, artist: Any) -> None:
        artist.set_transform(self._points)
        artist.set_zorder(1)
        self.figure.add_artist(artist)
        artist.set_clip_box(self._clip)


def drawable(text: str) -> str:
    uncovered = [character for character in _other_scripts(text) if font_for(character) is None]
    return spelled_out(without_controls(text), uncovered).replace("\t", " ")


def _other_scripts(text: str) -> list[str]:
    """The characters that the bundled font lacks."""
    bundled = coverage(font_manager.findfont(FontProperties(family=[_BUNDLED_FONT])))
    return [character for character in uncommon_in(text) if ord(character) not in bundled]


@lru_cache(4096)
def outline(line: str, bold: bool) -> Path:
    """In points, with y downward from the baseline. Cached, since most labels recur in plot after plot."""
    line = drawable(line)
    vertices, codes = text_to_path.get_text_path(font_of(line, bold), line, ismath=False)
    if not len(vertices):
        return Path([(0, 0)], [Path.MOVETO])
    scale = TEXT_SIZE / text_to_path.FONT_SCALE
    return Path(np.multiply(vertices, (scale, -scale)), codes)


@lru_cache(4096)
def text_width(text: str, bold: bool = False) -> float:
    return max(float(np.asarray(outline(line, bold).vertices)[:, 0].max()) for line in text.split("\n"))


def fitted(text: str, room: float, bold: bool = False) -> str:
    """The text on one line, cut short if it is wider than `room`."""
    text = " ".join(text.split())[:_LONGEST_LINE]
    while len(text) > 2 and (width := text_width(text, bold)) > room:
        text = text[: min(len(text) - 2, int(len(text) * room / width))].rstrip() + "…"
    return text


def font_of(text: str, bold: bool = False) -> FontProperties:
    fallbacks = dict.fromkeys(map(_family_in, filter(None, map(font_for, _other_scripts(text)))))
    families = [_BUNDLED_FONT, *fallbacks]
    return FontProperties(family=families, size=TEXT_SIZE, weight="bold" if bold else "normal")


@cache
def _family_in(file: str) -> str:
    if all(font.fname != file for font in font_manager.fontManager.ttflist):
        font_manager.fontManager.addfont(file)
    return font_manager.get_font(file).family_name
