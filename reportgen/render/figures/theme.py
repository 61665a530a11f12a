"""Sizes, colors and pens. Pens differ in marker and dash as well as color, so they survive gray print."""

from dataclasses import dataclass

# Inches. Two halves or three thirds fill a row of the page, and a half fits a phone at its true size.
HALF = 3.4
THIRD = 2.2
DPI = 250
PLOT_HEIGHT = 1.85

INK = "#1c2430"
MUTED = "#5b6472"
FAINT = "#aab2bd"
ONE_ROW = "#7d8896"  # ICE lines
GRID = "#e2e5ea"
NO_DATA = "#c9c9c9"
FLAG = "#b3261e"
_ACCENT = "#1f4e79"
_MOST_LUMINANCE = 0.16  # Text this dark has a contrast of 5 to 1 with white.
_GAMMA = 2.2


@dataclass(frozen=True)
class Pen:
    color: str
    marker: str = ""
    dashes: tuple[float, ...] = ()
    width: float = 1.4
    hollow: bool = False


THRESHOLD_PEN = Pen(FLAG, dashes=(4, 2), width=0.8)

# After Okabe and Ito, without their red, which is kept for flags.
_COLORS = ("#22303f", "#e69f00", "#3fa2dd", "#009e73", "#cc79a7", "#0b5fa5", "#8c6d31", "#8a8f98")
_MARKERS = ("o", "s", "^", "D", "v", "P", "X", "p")
_DASHES = ((), (4, 1.5), (1.2, 1.2), (5, 1.2, 1.2, 1.2), (2.5, 2.5))


def nth_pen(index: int) -> Pen:
    """The first is the reference's, and no other is as dark."""
    color = _COLORS[index and 1 + (index - 1) % (len(_COLORS) - 1)]
    return Pen(color, _MARKERS[index % len(_MARKERS)], _DASHES[index % len(_DASHES)], 1.2)


def accent_color(chosen: str | None) -> str:
    """The organization's color, darkened if it is too pale to read."""
    digits = (chosen or _ACCENT).lstrip("#")
    red, green, blue = bytes.fromhex(digits if len(digits) == 6 else "".join(2 * d for d in digits))
    luminance = sum(share * (c / 255) ** _GAMMA for share, c in ((0.21, red), (0.72, green), (0.07, blue)))
    factor = (_MOST_LUMINANCE / max(luminance, _MOST_LUMINANCE)) ** (1 / _GAMMA)
    return "#" + bytes(round(factor * channel) for channel in (red, green, blue)).hex()


def tint(color: str, strength: float = 0.35) -> str:
    """A paler shade, for areas."""
    return "#" + bytes(round(strength * c + (1 - strength) * 255) for c in bytes.fromhex(color[1:])).hex()
