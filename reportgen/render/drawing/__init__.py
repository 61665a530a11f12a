"""Turns a `Plot` into a PNG. Only this package draws with matplotlib."""

import matplotlib.style

from reportgen.render.drawing.frame import Frame
from reportgen.render.drawing.heat import draw_heat
from reportgen.render.drawing.marks import draw_marks
from reportgen.render.drawing.sheet import Sheet
from reportgen.render.figures.plot import Heat, Plot
from reportgen.render.figures.theme import GRID

# The caller's own matplotlib settings must not reach the report, and "$10k-$20k" is not a formula.
_STYLE = {"text.parse_math": False, "grid.color": GRID, "grid.linewidth": 0.4}


def draw(plot: Plot) -> Sheet:
    with matplotlib.style.context(_STYLE, after_reset=True):
        sheet = Sheet(plot.width, plot.height)
        if heat := next((mark for mark in plot.marks if isinstance(mark, Heat)), None):
            draw_heat(sheet, plot, heat)
        else:
            draw_marks(Frame(sheet, plot))
        sheet.finish()
    return sheet


def draw_png(plot: Plot) -> bytes:
    return draw(plot).png()
