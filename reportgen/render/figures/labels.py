"""Makes names fit beside a plot, and keeps them apart."""

import textwrap
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from reportgen.render.figures.plot import PlotAxis

MOST_ROWS = 26
LINE_LENGTH = 26  # in Latin letters
_UNWRAPPED_LENGTH = 33
_LEGEND_LENGTH = 42
_FEWEST_SHARED_LETTERS = 12
_MOST_WRAPPED_ROWS = 10
# Inches.
_ROW = 0.114
_WRAPPED_ROW = 0.235
_ROOMY_ROW = 0.2
_ROOMY_HEIGHT = 1.1
_MARGINS = 0.36
_HEADING = 0.135


def names_axis(
    names: Sequence[str], label: str = "", length: int = LINE_LENGTH, wrap: bool = True
) -> PlotAxis:
    """Each name takes one line, or two if there are few. `shortened` spells out those that were cut."""
    if wrap and len(names) > _MOST_WRAPPED_ROWS:
        wrap, length = False, max(length, _UNWRAPPED_LENGTH)
    whole = [" ".join(name.split()) or "(blank)" for name in names]
    cores, shared = _without_shared_words(whole, length * (1 + wrap))
    short = [_fitted(core, length, wrap) for core in cores]
    repeated = {name for name, times in Counter(short).items() if times > 1}
    marks = [f"({row}) " if name in repeated else "" for row, name in enumerate(short, 1)]
    cut = [
        mark + name
        for mark, name, s, core in zip(marks, whole, short, cores, strict=True)
        if s.count("…") > core.count("…")
    ]
    return PlotAxis(
        label, names=[mark + name for mark, name in zip(marks, short, strict=True)], shortened=shared + cut
    )


def legend_names(names: Sequence[str]) -> dict[str, str]:
    """Short enough for a legend, and still distinct."""
    return dict(zip(names, names_axis(names, length=_LEGEND_LENGTH, wrap=False).names, strict=True))


def _without_shared_words(names: list[str], length: int) -> tuple[list[str], list[str]]:
    """Names that are too long lose the words that they all start or end with. Also returns those words."""
    long = [name.split() for name in names if _length(name) > length]
    head, tail = _shared_start(long), _shared_start([words[::-1] for words in long])[::-1]
    if len(long) < 2 or not 0 < len(head) + len(tail) < min(map(len, long)):
        return names, []
    if len(" ".join([*head, *tail])) < _FEWEST_SHARED_LETTERS:
        return names, []

    def core(words: list[str]) -> str:
        return "…" * bool(head) + " ".join(words[len(head) : len(words) - len(tail)]) + "…" * bool(tail)

    return [core(n.split()) if _length(n) > length else n for n in names], [" ".join([*head, "…", *tail])]


def _shared_start(names: list[list[str]]) -> list[str]:
    return [words[0] for words in takewhile(lambda words: len(set(words)) == 1, zip(*names, strict=False))]


def rows_height(axis: PlotAxis, headings: int = 0, paired: bool = False) -> float:
    """The height of a sideways plot, with `headings` lines of legend and the like above it.

    `paired` rows have two marks, one over the other.
    """
    rows = len(axis.names)
    row = _WRAPPED_ROW if any("\n" in name for name in axis.names) else _ROOMY_ROW if paired else _ROW
    return round(_MARGINS + headings * _HEADING + max(rows * row, min(rows * _ROOMY_ROW, _ROOMY_HEIGHT)), 2)


def legend_lines(labels: Sequence[str], length: int = 62) -> int:
    """About how many lines a legend of these labels takes."""
    lines, used = 0, float(length)
    for label in dict.fromkeys(filter(None, labels)):
        needed = _length(label) + 8
        lines, used = (lines + 1, needed) if used + needed > length else (lines, used + needed)
    return lines


def shown_of(shown: Sequence[object], everything: Sequence[object], which: str = "first") -> str:
    """For the caption of a figure that has no room for everything."""
    return f" Shows the {which} {len(shown)} of {len(everything)}." if len(shown) < len(everything) else ""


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
