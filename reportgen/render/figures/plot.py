"""A plot as plain data: two axes and some marks.

Marks are placed by position (`at`) and value. Positions run across, or down in a sideways plot.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from reportgen.render.figures.theme import DPI, FLAG, HALF, MUTED, PLOT_HEIGHT, Pen

# None is a gap.
Numbers = Sequence[float | None]
_MOST_STRETCH = 1.7


@dataclass(frozen=True)
class PlotAxis:
    label: str = ""
    limits: tuple[float, float] | None = None
    """Default: wide enough for every mark."""
    least_span: float = 0
    """Keeps a negligible effect from filling the plot."""
    names: Sequence[str] = ()
    """Labels for the positions 0, 1, 2 and so on, in place of numbers."""
    shortened: Sequence[str] = ()
    """The full text of names that had to be cut."""
    turned: bool = False
    """Names along the bottom are written upward, so that all of them fit."""
    extra_ticks: Sequence[tuple[float, str]] = ()
    """Named places past the end of the numbers."""
    last_tick: float | None = None
    factor: float = 1
    """Multiplies the numbers shown: 100 for percent."""
    suffix: str = ""
    signed: bool = False
    whole: bool = False
    dates: bool = False
    """Positions are days since 1970."""


@dataclass(frozen=True)
class Line:
    """A curve, with a band if it has `low` and `high`."""

    at: Sequence[float]
    values: Numbers
    pen: Pen
    low: Numbers = ()
    high: Numbers = ()
    label: str = ""


@dataclass(frozen=True)
class Bundle:
    """Many thin curves."""

    at: Sequence[float]
    lines: Sequence[Numbers]
    color: str
    label: str = ""


@dataclass(frozen=True)
class Dots:
    """Points, with whiskers if they have `low` and `high`."""

    at: Sequence[float]
    values: Numbers
    pen: Pen
    low: Numbers = ()
    high: Numbers = ()
    label: str = ""
    tags: Sequence[str] = ()
    """A short text beside each point."""


@dataclass(frozen=True)
class Bars:
    at: Sequence[float]
    values: Numbers
    color: str
    starts: Sequence[float] = ()
    """Default: zero."""
    label: str = ""


@dataclass(frozen=True)
class Span:
    """A shaded range of positions, or of values. None is the end of the axis."""

    start: float | None
    end: float | None
    label: str = ""
    color: str = FLAG
    of_values: bool = False


@dataclass(frozen=True)
class Rule:
    """A straight line at one value, or at one position."""

    place: float
    pen: Pen = field(default_factory=lambda: Pen(MUTED, width=0.6))
    label: str = ""
    at_position: bool = False


@dataclass(frozen=True)
class Heat:
    """`cells[i][j]` lies between `at[i]` and `at[i + 1]`, and between `rows[j]` and `rows[j + 1]`."""

    at: Sequence[float]
    rows: Sequence[float]
    cells: Sequence[Sequence[float]]
    has_data: Sequence[Sequence[bool]]
    scale: PlotAxis
    raised: bool = False
    """Draw it as a 3D surface."""


Mark = Line | Bundle | Dots | Bars | Span | Rule | Heat


@dataclass(frozen=True)
class Strip:
    """Where the data lies, drawn along the edge of the plot. Heights run from 0 to 1."""

    starts: Sequence[float]
    ends: Sequence[float]
    heights: Sequence[float]


@dataclass(frozen=True)
class Column:
    """A text beside each position of a sideways plot."""

    heading: str
    texts: Sequence[str]
    after: Sequence[float] = ()
    """Each text follows this value, as a label follows its bar. Default: they line up at the right."""


@dataclass(frozen=True)
class Plot:
    position: PlotAxis
    value: PlotAxis
    marks: Sequence[Mark]
    sideways: bool = False
    strip: Strip | None = None
    column: Column | None = None
    shifted: tuple[float, PlotAxis] | None = None
    """A second scale for the values, and what to add to them to read it."""
    width: float = HALF
    height: float = PLOT_HEIGHT
    """In inches."""
    dpi: int = DPI

    @property
    def is_half(self) -> bool:
        return self.width == HALF


@dataclass
class Figure:
    title: str
    caption: str
    """States the result, and can be read alone: it names the feature or the groups, and the output."""
    plot: Plot
    findings: Sequence[str] = ()
    """The ids of the findings that it is the figure for."""
    number: int = 0
    also_shows: Sequence[str] = ()
    """The ids of flags that it marks, although their own figure is another."""

    @property
    def links_to(self) -> list[str]:
        """The findings that its caption links back to."""
        return list(dict.fromkeys([*self.findings, *self.also_shows]))

    @property
    def id(self) -> str:
        return f"figure-{self.number}"

    @property
    def shortened(self) -> list[str]:
        return [*self.plot.position.shortened, *self.plot.value.shortened]

    @property
    def alt(self) -> str:
        axes = " against ".join(filter(None, (self.plot.value.label, self.plot.position.label)))
        return f"{self.title}. {axes or 'Chart'}. {self.caption}"


def number_figures(figures: Iterable[Figure]) -> None:
    for number, figure in enumerate(figures, 1):
        figure.number = number


def leveled(figures: list[Figure]) -> list[Figure]:
    """Gives figures that stand side by side one height, unless one would be mostly empty."""
    for start in range(0, len(figures), 2):
        row = figures[start : start + 2]
        tallest = max(figure.plot.height for figure in row)
        for figure in row:
            figure.plot = replace(
                figure.plot, height=min(tallest, round(_MOST_STRETCH * figure.plot.height, 2))
            )
    return figures
