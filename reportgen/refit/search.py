"""Fits candidates in rounds, until the budget is spent or nothing is left to try."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.data.group_scheme import learn_groups
from reportgen.data.sampling import generator
from reportgen.intake.scored_data import ScoredData
from reportgen.progress import Progress
from reportgen.refit.changes import Change
from reportgen.refit.fitting import Failure, run_fits
from reportgen.refit.judging import Judge, Trial, leader
from reportgen.refit.proposals import inputs_behind, leaves_an_input, proposals, trends
from reportgen.refit.refitter import Refitter
from reportgen.refit.saving import pickled
from reportgen.refit.yardstick import Measured, Yardstick
from reportgen.result.refits import Candidate

SET_ASIDE = 0.25
_KEPT_FOR_COMBINING = 0.25  # of the budget
_COMBINED_PER_ROUND = 3
_STAGE = "Trying alternatives"


@dataclass(frozen=True)
class Finalist:
    """A candidate fitted on all training rows."""

    scores: Floats
    file: bytes | Failure | None  # None unless it is to be saved


class Search:
    def __init__(
        self,
        scored: ScoredData,
        refitter: Refitter,
        judge: Judge,
        effects: Mapping[str, Floats],
        budget: int,
        progress: Progress,
    ) -> None:
        training = refitter.training
        groupings = {
            one.name: one for one in learn_groups(scored.spec, scored.dataset.table).apply(training.table)
        }
        self._refitter = replace(refitter, groupings=groupings, trends=trends(scored, effects))
        self._scored, self._judge, self._budget, self._progress = scored, judge, budget, progress
        self.fit_rows, self.set_aside = _split(refitter)
        aside = {name: grouping.take(self.set_aside) for name, grouping in groupings.items()}
        self._choosing = Yardstick(scored, training.take(self.set_aside), aside, judge.gaps.contrasts)
        self.untried = proposals(self._refitter, judge.gaps, judge.audited, effects)
        self.trials: list[Trial] = []
        self.fits = 0
        self._unchanged: Measured | None = None  # on the rows set aside

    def run(self) -> None:
        """One fit is left over for the finalist."""
        self._try([Change(), *self._next(max(1, round((1 - _KEPT_FOR_COMBINING) * (self._budget - 2))))])
        while self._unchanged and (left := self._budget - 1 - self.fits) > 0:
            if not (changes := self._combinations()[:left] or self._next(left)):
                break
            self._try(changes)

    def fit_on_all_rows(self, change: Change, save: bool) -> Finalist | Failure:
        task = partial(_finalist, save)
        return run_fits(self._scored, task, self._refitter, [change], self._count_fit)[0]

    def finish(self) -> None:
        self._progress(_STAGE, self._budget, self._budget)

    def _count_fit(self) -> None:
        self.fits += 1
        self._progress(_STAGE, self.fits, self._budget)

    def _next(self, count: int) -> list[Change]:
        changes, self.untried = self.untried[:count], self.untried[count:]
        return changes

    def _combinations(self) -> list[Change]:
        """The leader, joined with each of the other changes that helped most."""
        first = leader(self.trials)
        if first is None or first.change is None:
            return []
        helpful = [one for one in self.trials if one.record.standing in ("eligible", "harms_a_group")]
        joined = (
            one.change.joined(first.change)
            for one in sorted(helpful, key=lambda trial: -trial.gain)
            if one.change and one.record.kind != "combined"
        )
        tried = {trial.change for trial in self.trials}
        larger = [one for one in dict.fromkeys(joined) if one != first.change][:_COMBINED_PER_ROUND]
        return [one for one in larger if one not in tried and leaves_an_input(self._scored, one)]

    def _try(self, changes: list[Change]) -> None:
        self._progress(_STAGE, self.fits, self._budget)
        self.untried = [change for change in self.untried if change not in changes]
        task = partial(_scores, self.fit_rows, self.set_aside)
        outcomes = run_fits(self._scored, task, self._refitter, changes, self._count_fit)
        self.trials += map(self._trial, changes, outcomes)

    def _trial(self, change: Change, outcome: tuple[Floats, Floats] | Failure) -> Trial:
        record = self._record(change)
        if isinstance(outcome, Failure):
            return Trial(record, change).judged("failed", outcome.reason)
        aside, audited = self._choosing.measure(outcome[0]), self._judge.audited.measure(outcome[1])
        if change == Change():
            self._unchanged = aside
            baseline = Trial(self._judge.reported(record, audited), change)
            return baseline.judged("baseline", "On the rows set aside, the others are compared with it.")
        if self._unchanged is None:
            unjudged = Trial(self._judge.reported(record, audited), change)
            return unjudged.judged("failed", "There is no refit of the model as it is to compare it with.")
        return self._judge.trial(record, change, audited, self._unchanged, aside)

    def _record(self, change: Change) -> Candidate:
        refitter, scored = self._refitter, self._scored
        attributes = [part for name, _ in change.reweighed for part in refitter.groupings[name].parts]
        # To drop the attribute is a part of reweighing by it.
        kinds = replace(change, dropped=change.dropped - inputs_behind(scored, attributes)).kinds
        settings = refitter.settings(change)
        if change.monotone:
            ways = {name: "increasing" if way > 0 else "decreasing" for name, way in refitter.trends.items()}
            settings = settings | {name: way for name, way in ways.items() if name not in change.dropped}
        return Candidate(
            name=change.name(),
            label=change.name(scored.spec.label_of),
            kind=kinds[0] if len(kinds) == 1 and len(change.reweighed) < 2 else "combined",
            dropped=sorted(change.dropped),
            settings=settings,
            trained_with=attributes,
            standing="failed",
        )


def _split(refitter: Refitter) -> tuple[Ints, Ints]:
    """The rows to fit on, and those set aside. The two get the same mix of outcomes."""
    target = refitter.target
    shuffle = generator(refitter.scored.spec.seed, "set aside").random(len(target))
    order, every = np.lexsort([shuffle, target]), round(1 / SET_ASIDE)
    aside = np.sort(order[1::every])
    return np.setdiff1d(order, aside), aside


def _scores(fit_rows: Ints, set_aside: Ints, refitter: Refitter, change: Change) -> tuple[Floats, Floats]:
    """For the rows set aside and the audited rows. The model itself is let go."""
    scored = refitter.scored
    refit = refitter.fit(change, fit_rows, scored.spec.seed)
    aside = refit.scores(refitter.training.table.take(set_aside), refitter.feeder)
    return aside, refit.scores(scored.dataset.table, scored.scoring.feeder)


def _finalist(save: bool, refitter: Refitter, change: Change) -> Finalist:
    scored = refitter.scored
    refit = refitter.fit(change, np.arange(len(refitter.target)), scored.spec.seed)
    scores = refit.scores(scored.dataset.table, scored.scoring.feeder)
    return Finalist(scores, pickled(refitter, refit, scores) if save else None)
