"""Figures are laid out alike on every machine."""

import hashlib
import os
import subprocess
import sys
from itertools import pairwise

import pytest

from reportgen.render.drawing import draw_png
from reportgen.render.drawing.sheet import text_width
from reportgen.render.drawing.ticks import label_center, ticks_across
from reportgen.render.figures.plot import Line, Plot, PlotAxis
from reportgen.render.figures.theme import Pen

PLOT = (
    'Plot(PlotAxis("Доход in €"), PlotAxis("Πιθανότητα"), [Line([1e6, 1e6 + 9], [0.1, 0.4], Pen("#000000"))])'
)
WITHOUT_FONTS = f"""
import hashlib
from matplotlib import font_manager, get_data_path

def bundled(file):
    return file.startswith(get_data_path())

font_manager.findSystemFonts = lambda *_, **__: []
font_manager.fontManager.ttflist = [font for font in font_manager.fontManager.ttflist if bundled(font.fname)]

from reportgen.render.drawing import draw_png
from reportgen.render.figures.plot import PlotAxis, Line, Plot
from reportgen.render.figures.theme import Pen

print(hashlib.sha256(draw_png({PLOT})).hexdigest())
"""


def test_a_figure_is_the_same_with_the_machines_fonts_hidden(tmp_path):
    plot = Plot(
        PlotAxis("Доход in €"), PlotAxis("Πιθανότητα"), [Line([1e6, 1e6 + 9], [0.1, 0.4], Pen("#000000"))]
    )
    (tmp_path / "fonts.conf").write_text("<fontconfig/>")
    hidden = os.environ | {"FONTCONFIG_FILE": str(tmp_path / "fonts.conf"), "PYTHONUTF8": "1"}
    done = subprocess.run([sys.executable, "-c", WITHOUT_FONTS], capture_output=True, text=True, env=hidden)
    assert done.stdout.strip() == hashlib.sha256(draw_png(plot)).hexdigest(), done.stderr


@pytest.mark.parametrize("length", range(50, 220, 17))
def test_a_label_moved_in_from_the_edge_does_not_overprint_its_neighbor(length):
    limits, edges = (1_000_000.8, 1_000_010.2), (-20, length + 7)
    ticks = ticks_across(PlotAxis(), limits, length, edges)
    spans = []
    for value, label in ticks:
        center = label_center((value - limits[0]) / (limits[1] - limits[0]) * length, label, edges)
        spans.append((center - text_width(label) / 2, center + text_width(label) / 2))
    assert spans and all(left[1] < right[0] for left, right in pairwise(spans))
