import os

import pytest

from reportgen.progress import silent
from reportgen.render.figures.plot import Plot, PlotAxis, Rule
from reportgen.render.output import pictures

PLOTS = [Plot(PlotAxis(), PlotAxis(), [Rule(1)], width=width) for width in (2, 3, 4)]


@pytest.fixture(autouse=True)
def eager_workers(monkeypatch):
    monkeypatch.setattr(pictures, "_PLOTS_PER_WORKER", 1)


def drawn(jobs):
    with pictures.Pictures(jobs, silent) as document:
        for plot in PLOTS[:-1]:
            document.number(plot)
        document.start()
        document.number(PLOTS[-1])  # asked for after the workers got theirs
        return document.images()


def test_workers_give_the_same_images_in_the_same_order():
    alone = drawn(1)
    assert len(set(alone.values())) == len(PLOTS)
    assert drawn(2) == alone


def test_figures_are_still_drawn_when_the_workers_die(monkeypatch):
    alone, draw = drawn(1), pictures._draw

    def die_in_a_worker(*task):
        return os._exit(1) if os.getpid() != parent else draw(*task)

    parent = os.getpid()
    monkeypatch.setattr(pictures, "_draw", die_in_a_worker)
    assert drawn(2) == alone


def test_leaving_early_cancels_the_drawing_without_a_warning(recwarn):
    with pictures.Pictures(2, silent) as document:
        for plot in PLOTS:
            document.number(plot)
        document.start()
    assert not recwarn.list
