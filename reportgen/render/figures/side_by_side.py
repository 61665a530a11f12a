"""A plot with a row for each name, and a few estimates side by side in each row."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

from reportgen.render.figures.feature_axis import dots
from reportgen.render.figures.labels import legend_lines, legend_names, names_axis, rows_height
from reportgen.render.figures.plot import Mark, Plot, PlotAxis, Span
from reportgen.render.figures.theme import MUTED, Pen
from reportgen.result.base import Estimate
from reportgen.spec import Spec
from reportgen.wording import listing

MOST_NAMES = 12
BASELINE_PEN = Pen(MUTED, "s")
_INCHES_PER_ESTIMATE = 0.085


@dataclass(frozen=True)
class EstimateSeries:
    label: str
    pen: Pen
    estimates: Sequence[Estimate]  # one for each name


def side_by_side(
    names: Sequence[str],
    series: Sequence[EstimateSeries],
    value: PlotAxis,
    guides: Sequence[Mark] = (),
    flagged: Container[int] = (),
) -> Plot:
    rows, labels = range(len(names)), legend_names([one.label for one in series])
    marks: list[Mark] = [*(Span(row - 0.5, row + 0.5, "Flagged") for row in rows if row in flagged), *guides]
    for index, one in enumerate(series):
        nudge = 0.7 * ((index + 0.5) / len(series) - 0.5)
        marks.append(dots([row + nudge for row in rows], one.estimates, one.pen, labels[one.label]))
    axis, legend = names_axis(names), legend_lines([getattr(mark, "label", "") for mark in marks])
    room = _INCHES_PER_ESTIMATE * len(names) * (len(series) - 1)
    return Plot(axis, value, marks, True, height=round(rows_height(axis, legend) + room, 2))


def estimator_note(spec: Spec, attributes: Container[str]) -> str:
    """To end the caption of a figure that shows groups of these attributes."""
    labels = [spec.label_of(name) for name in spec.probable_attributes if name in attributes]
    return f" For {listing(labels)}, these are the regression estimates." if labels else ""


def rate_axis(label: str) -> PlotAxis:
    return PlotAxis(label, factor=100, suffix="%")
