"""Turns a `Plot` into a PNG. Only this package draws with matplotlib.

It lays out its own axes and text, because matplotlib's `Axes` spend most of their time making ticks:
a plot takes 26 ms here and 103 ms with plain `Axes`, and a report has about a hundred plots.
"""

import matplotlib.style

from reportgen.render.drawing.frame import Frame
from reportgen.render.drawing.marks import draw_heat, draw_marks
from reportgen.render.drawing.sheet import Sheet
from reportgen.render.figures.plot import Heat, Plot
from reportgen.render.figures.theme import GRID

# The caller's own matplotlib settings must not reach the report, and "$10k-$20k" is not a formula.
_STYLE = {"text.parse_math": False, "grid.color": GRID, "grid.linewidth": 0.4}


def draw(plot: Plot) -> Sheet:
    with matplotlib.style.context(_STYLE, after_reset=True):
        sheet = Sheet(plot.width, plot.height, plot.dpi)
        if heat := next((mark for mark in plot.marks if isinstance(mark, Heat)), None):
            draw_heat(sheet, plot, heat)
        else:
            draw_marks(Frame(sheet, plot))
        sheet.finish()
    return sheet


def draw_png(plot: Plot) -> bytes:
    return draw(plot).png()
