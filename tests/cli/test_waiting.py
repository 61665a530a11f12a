"""A model that does not answer. Here it answers only once the wait has been reported."""

import io
import sys
from threading import Event

import pytest

from reportgen import run_audit
from reportgen.cli import terminal, waiting
from reportgen.progress import longest_wait
from tests.loans import lender


class Screen(io.StringIO):
    def __init__(self, is_terminal):
        super().__init__()
        self.is_terminal, self.awaited, self.shown = is_terminal, "never written", Event()

    def isatty(self):
        return self.is_terminal

    def write(self, text):
        if self.awaited in text:
            self.shown.set()
        return super().write(text)


@pytest.mark.parametrize(("is_terminal", "quiet"), [(True, False), (False, False), (False, True)])
def test_the_step_that_waits_is_named(monkeypatch, tmp_path, is_terminal, quiet):
    screen, stages = Screen(is_terminal), []
    screen.awaited = "Sweeping features (step 1 of 2): still waiting for the model to score"
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(waiting, "PATIENCE", 0.05)
    monkeypatch.setenv("COLUMNS", "200")

    def hangs(frame):
        if stages[-1] == "Sweeping features":
            assert screen.shown.wait(60)
        return frame.income / (frame.income + 50)

    with terminal.progress_display(quiet) as show:
        run_audit(lender(tmp_path), hangs, progress=lambda *step: (stages.append(step[0]), show(*step)))
    assert screen.shown.is_set() and longest_wait() is None


def test_the_model_is_only_ever_called_during_a_step(tmp_path):
    steps, outside = [], set()

    def score(frame):
        stage, done, total = steps[-1]
        outside.update([stage] * (done == total))
        assert longest_wait()
        return frame.income / (frame.income + 50) * (1 - (frame.sex == "F") / 2)

    spec = lender(tmp_path, effects={}, explanations={"rows": 30, "changeable": ["income"]})
    run_audit(spec, score, progress=lambda *step: steps.append(step))
    assert not outside
