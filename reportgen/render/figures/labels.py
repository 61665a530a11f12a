"""Makes names fit beside a plot, and keeps them apart."""

import textwrap
import unicodedata
from collections import Counter
from collections.abc import Sequence

from reportgen.render.figures.plot import Axis

MOST_ROWS = 26
LINE_LENGTH = 26  # in Latin letters
_MOST_WRAPPED_ROWS = 10
# Inches.
_ROW = 0.114
_WRAPPED_ROW = 0.235
_ROOMY_ROW = 0.2
_ROOMY_HEIGHT = 1.1
_MARGINS = 0.36
_HEADING = 0.135


def names_axis(names: Sequence[str], label: str = "", length: int = LINE_LENGTH, wrap: bool = True) -> Axis:
    """Each name takes one line, or two if there are few. `Axis.shortened` spells out those that were cut."""
    wrap = wrap and len(names) <= _MOST_WRAPPED_ROWS
    whole = [" ".join(name.split()) or "(blank)" for name in names]
    short = [_fitted(name, length, wrap) for name in whole]
    repeated = {name for name, times in Counter(short).items() if times > 1}
    short = [f"{name} ({row})" if name in repeated else name for row, name in enumerate(short, 1)]
    cut = [(s, w) for s, w in zip(short, whole, strict=True) if "…" in s and s != w]
    return Axis(label, names=short, shortened=cut)


def rows_height(axis: Axis, headings: int = 0) -> float:
    """The height of a sideways plot, with `headings` lines of legend and the like above it."""
    rows = len(axis.names)
    row = _WRAPPED_ROW if any("\n" in name for name in axis.names) else _ROW
    return round(_MARGINS + headings * _HEADING + max(rows * row, min(rows * _ROOMY_ROW, _ROOMY_HEIGHT)), 2)


def legend_lines(labels: Sequence[str], length: int = 62) -> int:
    """About how many lines a legend of these labels takes."""
    lines, used = 0, float(length)
    for label in dict.fromkeys(filter(None, labels)):
        needed = _length(label) + 8
        lines, used = (lines + 1, needed) if used + needed > length else (lines, used + needed)
    return lines


def clipped(text: str, length: int) -> str:
    """Cut in the middle, since long names often differ only at the end."""
    if _length(text) <= length:
        return text
    keep = max(2, int(len(text) * (length - 1) / _length(text)))
    tail = keep // 3 or 1
    return f"{text[: keep - tail].rstrip()}…{text[-tail:].lstrip()}"


def _fitted(name: str, length: int, wrap: bool) -> str:
    if not wrap or _length(name) <= length:
        return clipped(name, length)
    first = textwrap.wrap(name, max(1, int(len(name) * length / _length(name))))[0]
    return f"{first}\n{clipped(name[len(first) :].strip(), length)}"


def _length(text: str) -> float:
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1.3 if c.isupper() else 1 for c in text)
