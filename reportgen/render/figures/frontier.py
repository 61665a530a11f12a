"""Accuracy against one group's impact ratio, for every model that the search tried."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reportgen.render.figures.plot import Dots, Figure, Line, Mark, Plot, PlotAxis, Rule
from reportgen.render.figures.style import ReportStyle, named
from reportgen.render.figures.theme import FAINT, INK, MUTED, THRESHOLD_PEN, Pen
from reportgen.result.refits import Alternatives, Candidate, GapToClose

METRICS = {"auc": "AUC", "r2": "R²"}
_HEIGHT = 2.35  # inches
_MARGIN = 0.07  # of the axis, so that a number beside the last point stays inside
_NEAR = 0.06  # of both axes; numbers any closer would overlap


@dataclass(frozen=True)
class _Point:
    number: int  # in the log; 0 for the audited model
    candidate: Candidate
    ratio: float
    performance: float


def frontier_figure(
    search: Alternatives, gap: GapToClose, max_loss: float, style: ReportStyle
) -> Figure | None:
    points = list(_points(search, gap))
    if len(points) < 2 or points[0].number:
        return None
    audited, metric = points[0], METRICS[search.metric]
    chosen = next((one for one in points if one.candidate.standing == "chosen"), None)
    best = frontier(points)
    marks: list[Mark] = [
        Line([one.ratio for one in best], [one.performance for one in best], Pen(FAINT, width=1)),
        Rule(audited.performance - max_loss, Pen(MUTED, dashes=(1, 1.5), width=0.7), "Allowed loss"),
    ]
    if threshold := style.ratio_threshold:
        marks.append(Rule(threshold, THRESHOLD_PEN, "Threshold", at_position=True))
    ends = [*(one.ratio for one in points), threshold or audited.ratio]
    numbered = _apart([chosen or audited, audited, *best, *points], max(ends) - min(ends))
    marks += _dots(points, numbered, style)
    margin = _MARGIN * max(max(ends) - min(ends), 0.1)
    position = PlotAxis("Impact ratio", (min(ends) - margin / 2, max(ends) + margin))
    plot = Plot(position, PlotAxis(f"Accuracy ({metric})", least_span=0.01), marks, height=_HEIGHT)

    def place(point: _Point) -> str:
        return f"a ratio of {style.impact_ratio(point.ratio)} and an {metric} of {point.performance:.3f}"

    caption = (
        f"For {named(gap.group)} against {named(gap.reference)}, the audited model has {place(audited)}. "
    )
    if chosen:
        caption += f"The chosen one has {place(chosen)}. "
    caption += "The line joins the models that no other beats on both. Numbers are those in the log."
    return Figure(
        f"Accuracy against the impact ratio: {style.label(gap.attribute)}, {gap.group}", caption, plot
    )


def frontier(points: Sequence[_Point]) -> list[_Point]:
    """Those that are more accurate than every model closer to parity."""
    best: list[_Point] = []
    for point in sorted(points, key=lambda one: (-min(one.ratio, 1 / (one.ratio or 1)), -one.performance)):
        if not best or point.performance > best[-1].performance:
            best.append(point)
    return sorted(best, key=lambda one: one.ratio)


def _points(search: Alternatives, gap: GapToClose) -> Iterator[_Point]:
    for number, candidate in enumerate([search.audited, *search.candidates]):
        ratio = candidate.ratio_of(gap).value
        if ratio is not None and candidate.performance.value is not None:
            yield _Point(number, candidate, ratio, candidate.performance.value)


def _apart(by_priority: Sequence[_Point], width: float) -> set[int]:
    """The numbers that there is room to write."""
    height = max(one.performance for one in by_priority) - min(one.performance for one in by_priority)
    written: list[_Point] = []
    for point in by_priority:
        if all(
            abs(point.ratio - other.ratio) > _NEAR * width
            or abs(point.performance - other.performance) > _NEAR * height
            for other in written
        ):
            written.append(point)
    return {point.number for point in written} - {0}


def _dots(points: Sequence[_Point], numbered: set[int], style: ReportStyle) -> Iterator[Dots]:
    pens = {
        "Candidate": Pen(MUTED, "o", hollow=True),
        "Used an attribute in training": Pen("#c96a00", "^", hollow=True),
        "Challenger": Pen("#009e73", "v", hollow=True),
        "Audited": Pen(INK, "s"),
        "Chosen": Pen(style.accent, "D"),
    }
    for label, pen in pens.items():
        if drawn := [point for point in points if _role(point.candidate) == label]:
            yield Dots(
                [one.ratio for one in drawn],
                [one.performance for one in drawn],
                pen,
                label=label,
                tags=[str(one.number) if one.number in numbered else "" for one in drawn],
            )


def _role(candidate: Candidate) -> str:
    if candidate.standing == "chosen":
        return "Chosen"
    if candidate.trained_with:
        return "Used an attribute in training"
    return {"audited": "Audited", "challenger": "Challenger"}.get(candidate.kind, "Candidate")
