"""Judges each candidate, and chooses among them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.refit.changes import Change
from reportgen.refit.gaps import Gaps
from reportgen.refit.yardstick import Measured, Yardstick
from reportgen.result.refits import Candidate, CandidateRatio, Standing
from reportgen.stats import Z
from reportgen.wording import capitalized

LEAST_GAIN = 0.02  # in the average distance from parity
_MOST_FOR_A_TIE = 0.03


@dataclass(frozen=True)
class Trial:
    """A candidate's record, and how it did on the rows that it is chosen on."""

    record: Candidate
    change: Change | None = None  # None for a challenger
    gain: float = 0.0
    gain_error: float = 0.0
    loss: float = 0.0

    def judged(self, standing: Standing, reason: str) -> "Trial":
        record = self.record.model_copy(update={"standing": standing, "reason": reason})
        return Trial(record, self.change, self.gain, self.gain_error, self.loss)


@dataclass(frozen=True)
class Judge:
    gaps: Gaps
    audited: Yardstick
    in_use: Measured  # the audited model on the audited rows
    max_loss: float

    @property
    def metric(self) -> str:
        return "R²" if self.audited.is_regression else "AUC"

    def reported(self, record: Candidate, measured: Measured) -> Candidate:
        """The record, with the candidate's figures on the audited rows."""
        audited, before = self.audited, self.in_use
        groups = [
            CandidateRatio(
                attribute=contrast.grouping.name,
                group=contrast.group,
                reference=contrast.reference,
                selection_rate=measured.rates[place][0].value,
                impact_ratio=audited.impact_ratio(measured, place),
                change=(measured.ratios[place] - before.ratios[place]).estimate(),
            )
            for place, contrast in enumerate(self.gaps.contrasts)
        ]
        figures = {
            "cutoff": measured.cutoff,
            "performance": measured.performance.estimate(),
            "performance_change": (measured.performance - before.performance).estimate(),
            "accuracy": None if audited.is_regression else audited.accuracy(measured).estimate(),
            "groups": groups,
        }
        return record.model_copy(update=figures)

    def trial(
        self,
        record: Candidate,
        change: Change | None,
        on_audited: Measured,
        before: Measured,
        after: Measured,
    ) -> Trial:
        """`before` and `after` are the model and the candidate, on the rows to choose on."""
        growth = self.gaps.size(after) - self.gaps.size(before)
        loss = (before.performance - after.performance).value
        trial = Trial(self.reported(record, on_audited), change, -growth.value, growth.error, loss)
        rows = "the audited rows" if change is None else "the rows set aside"
        # The rows set aside are few, and need only screen: the audited rows test the leader in full.
        errors = Z if change is None else 1
        if not trial.gain > max(LEAST_GAIN, errors * trial.gain_error):
            return trial.judged("no_real_gain", f"On {rows}, it does not narrow the gaps clearly.")
        if np.isnan(loss):
            return trial.judged("failed", f"Its {self.metric} cannot be measured on {rows}.")
        if loss > self.max_loss:
            return trial.judged("costs_too_much", f"On {rows}, it loses {loss:.3f} of {self.metric}.")
        if harmed := self.gaps.harmed(before, after) or self.gaps.harmed(self.in_use, on_audited):
            return trial.judged("harms_a_group", _worse_off(harmed))
        return trial.judged("eligible", "It narrows the gaps at an allowed cost.")

    def confirmed(self, trial: Trial, measured: Measured) -> Trial:
        """The audited rows can overturn a choice, but they do not rank the refitted candidates."""
        trial = Trial(self.reported(trial.record, measured), trial.change)
        change = measured.performance - self.in_use.performance
        first = "It led on the rows set aside, but on the audited rows"
        if not (self.gaps.size(measured) - self.gaps.size(self.in_use)).falls():
            return trial.judged("no_real_gain", f"{first} its gain could be chance.")
        if (change.estimate().high or 0) < -self.max_loss:
            return trial.judged("costs_too_much", f"{first} it loses {-change.value:.3f} of {self.metric}.")
        if harmed := self.gaps.harmed(self.in_use, measured):
            return trial.judged("harms_a_group", _worse_off(harmed))
        return trial.judged("chosen", "It leaves the smallest gaps at an allowed cost.")


def leader(trials: Sequence[Trial]) -> Trial | None:
    """The smallest gaps. A tie goes to one trained without any attribute, then to the most accurate."""
    eligible = [trial for trial in trials if trial.record.standing == "eligible"]
    if not eligible:
        return None
    best = max(eligible, key=lambda trial: trial.gain)
    tied = (one for one in eligible if best.gain - one.gain <= min(best.gain_error, _MOST_FOR_A_TIE))
    return min(tied, key=lambda trial: (bool(trial.record.trained_with), trial.loss))


def _worse_off(who: str) -> str:
    return f"{capitalized(who)} would be markedly worse off."
