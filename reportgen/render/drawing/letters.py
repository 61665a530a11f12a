"""Turns text into outlines, each text once: most labels come back in plot after plot."""

from functools import cache, lru_cache

import numpy as np
from matplotlib import font_manager
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import text_to_path

from reportgen.render.characters import coverage, font_for, spelled_out, uncommon_in, without_controls

TEXT_SIZE = 6.5  # points
_LONGEST_LINE = 300  # characters; more than any plot has room for
# Matplotlib ships this font and lists its own copy first, so figures are laid out alike on every machine.
_BUNDLED_FONT = "DejaVu Sans"


def drawable(text: str) -> str:
    uncovered = [character for character in _other_scripts(text) if font_for(character) is None]
    return spelled_out(without_controls(text), uncovered).replace("\t", " ")


def _other_scripts(text: str) -> list[str]:
    """The characters that the bundled font lacks."""
    bundled = coverage(font_manager.findfont(FontProperties(family=[_BUNDLED_FONT])))
    return [character for character in uncommon_in(text) if ord(character) not in bundled]


@lru_cache(4096)
def outline(line: str, bold: bool) -> Path:
    """In points, with y downward from the baseline. "$10k-$20k" is never taken for a formula."""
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
