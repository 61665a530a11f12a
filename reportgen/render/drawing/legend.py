"""The key above a plot."""

from reportgen.render.drawing.letters import fitted, text_width
from reportgen.render.drawing.sheet import LINE_HEIGHT, Sheet
from reportgen.render.figures.plot import Bars, Bundle, Dots, Heat, Line, Mark, Plot, Rule, Span
from reportgen.render.figures.theme import NO_DATA

SPAN_ALPHA = 0.13
_SWATCH = 15
_GAP = 7


def draw_legend(sheet: Sheet, plot: Plot, top: float) -> float:
    """Returns the height at which the legend ends."""
    x, y = 1.0, top - LINE_HEIGHT / 2
    for label, mark in _entries(plot).items():
        text = fitted(label, sheet.width - _SWATCH - 5)
        width = _SWATCH + 2 + text_width(text)
        if y < top or x + width > sheet.width:
            x, y = 1.0, y + LINE_HEIGHT
        _swatch(sheet, mark, x, y)
        sheet.text(x + _SWATCH + 2, y, text)
        x += width + _GAP
    return top if y < top else y + LINE_HEIGHT / 2 + 2


def _entries(plot: Plot) -> dict[str, Mark]:
    entries: dict[str, Mark] = {}
    for mark in plot.marks:
        if isinstance(mark, Heat):
            if not all(map(all, mark.has_data)):
                entries["No data here"] = mark
        # In an upright plot, a shaded range carries its own label.
        elif mark.label and (plot.sideways or not isinstance(mark, Span)):
            entries.setdefault(mark.label, mark)
    return entries


def _swatch(sheet: Sheet, mark: Mark, x: float, y: float) -> None:
    ends = [(x, y), (x + _SWATCH, y)]
    box = [(x + 4, y - 3, x + _SWATCH, y + 3)]
    match mark:
        case Line() | Rule():
            sheet.stroke(ends, mark.pen, every=[])
            sheet.stroke([(x + _SWATCH / 2, y)], mark.pen)
        case Dots():
            sheet.stroke([(x + _SWATCH - 4, y)], mark.pen, joined=False)
        case Bundle():
            sheet.lines([ends], mark.color, 0.5, alpha=0.7)
        case Bars():
            sheet.boxes(box, mark.color)
        case Span():
            sheet.boxes(box, mark.color, 1.5 * SPAN_ALPHA)
        case Heat():
            sheet.boxes(box, NO_DATA)
