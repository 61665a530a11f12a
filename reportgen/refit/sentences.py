"""What the search found, in words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.intake.scored_data import ScoredData
from reportgen.refit.gaps import MARKED
from reportgen.refit.judging import Judge
from reportgen.refit.swaps import people_in
from reportgen.result.refits import Candidate, GapToClose, Standing
from reportgen.wording import capitalized, count, listing, number, ratio_text, shortened

_MOST_NAMED = 3
_SET_BACK_BY: dict[Standing, str] = {
    "costs_too_much": "lost more {metric} than the {max_loss} allowed",
    "harms_a_group": "made a group markedly worse off",
    "no_real_gain": "did not narrow the gaps clearly",
    "reads_attribute": "read a sensitive attribute that the audited model does not",
    "unconfirmed": "could not be confirmed within the budget",
    "failed": "failed",
}


@dataclass(frozen=True)
class Narrator:
    scored: ScoredData
    judge: Judge
    audited: Candidate
    candidates: Sequence[Candidate]

    @property
    def chosen(self) -> Candidate | None:
        return next((one for one in self.candidates if one.standing == "chosen"), None)

    def summary(self) -> str:
        gaps, tried = self.judge.gaps, [one for one in self.candidates if one.kind != "unchanged"]
        if not gaps.contrasts:
            return "No alternative was chosen: no two groups are large enough to compare."
        if not gaps.to_close:
            text = (
                "No alternative was chosen, since there is no gap to close: no group is shown to be favored "
            )
            text += "markedly less often than its reference."
            if unproven := [one.who for one in gaps.unproven]:
                text += (
                    f" The ratio is under the threshold for {listing(unproven)}, but that could be chance."
                )
            return text
        if self.chosen:
            return (
                f"A less discriminatory alternative was found, among {count(len(tried), 'candidate')}: "
                f"{_phrase(self.chosen)}.{self._gaps_left(self.chosen)}"
            )
        standings = Counter(one.standing for one in tried)
        if standings["failed"] == len(tried):
            return "No alternative was chosen, since no candidate could be compared. One may well exist."
        words = {"metric": self.judge.metric, "max_loss": number(self.judge.max_loss)}
        why = [
            f"{standings[key]} {text.format(**words)}" for key, text in _SET_BACK_BY.items() if standings[key]
        ]
        return f"No alternative was chosen. Of {count(len(tried), 'candidate')}, {listing(why)}."

    def gaps(self) -> Iterator[GapToClose]:
        for place, contrast in enumerate(self.judge.gaps.to_close):
            drops = [one for one in self.candidates if one.kind == "drop" and len(one.dropped) == 1]
            drop = self._most_helpful(drops, place, self.audited)
            told = self._most_helpful([one for one in (drop, self.chosen) if one], place, self.audited)
            best = self._most_helpful(self.candidates, place, told or self.audited)
            yield GapToClose(
                attribute=contrast.grouping.name,
                group=contrast.group,
                reference=contrast.reference,
                with_chosen=self.chosen and self._trade_off(self.chosen, place),
                gain=self.chosen and f"It {self._gain(self.chosen, place)}",
                best_drop=drop and drop.name,
                with_best_drop=drop and self._trade_off(drop, place),
                with_best=best and f"{self._trade_off(best, place)} {_why_not_chosen(best)}",
            )

    def cost_of_chosen(self) -> str | None:
        return self._cost(self.chosen) if self.chosen else None

    def warnings_on_chosen(self) -> Iterator[str]:
        spec, chosen, judge = self.scored.spec, self.chosen, self.judge
        if chosen is None:
            return
        if chosen.trained_with:
            attributes = listing([*map(spec.label_of, chosen.trained_with)])
            yield (
                f"The chosen candidate used {attributes} in training, to weight the rows, though not when it "
                "scores. Ask counsel whether that is allowed for this use."
            )
        inputs = self.scored.derivations.own_inputs if chosen.kind != "challenger" else ()
        if read := [
            name for name in spec.sensitive_attributes if name in inputs and name not in chosen.dropped
        ]:
            yield f"Like the audited model, it takes {listing([*map(spec.label_of, read)])} as input."
        if -(chosen.performance_change.value or 0) > judge.max_loss:
            yield (
                f"It was within the allowed loss of {judge.metric} on the rows set aside. "
                "On the audited rows it is past it, by no more than chance could explain."
            )

    def _gaps_left(self, chosen: Candidate) -> str:
        gaps = self.judge.gaps
        ratios = zip(gaps.to_close, chosen.groups, strict=False)
        left = [contrast.who for contrast, one in ratios if (one.impact_ratio.value or 0) < gaps.min_ratio]
        left = shortened(left, _MOST_NAMED, "other group")
        return f" Its impact ratio is still under the threshold for {listing(left)}." if left else ""

    def _most_helpful(self, among: Sequence[Candidate], place: int, to_beat: Candidate) -> Candidate | None:
        """The one that brings a group nearest to parity, if that is markedly nearer than `to_beat` does."""

        def distance(candidate: Candidate) -> float:
            return abs(1 - (candidate.groups[place].impact_ratio.value or 0))

        helping = [
            one
            for one in among
            if one.groups and one.standing != "reads_attribute"
            if (one.groups[place].change.low or 0) > 0 and distance(one) < distance(to_beat) - MARKED
        ]
        return min(helping, key=distance, default=None)

    def _trade_off(self, candidate: Candidate, place: int) -> str:
        subject = _phrase(candidate)
        return f"{capitalized(subject)} {self._gain(candidate, place)} {self._cost(candidate)}"

    def _gain(self, candidate: Candidate, place: int) -> str:
        contrast, threshold = self.judge.gaps.contrasts[place], self.judge.gaps.min_ratio
        was, now = self.audited.groups[place], candidate.groups[place]
        size = contrast.grouping.sums(people_in(self.scored))[contrast.code]
        people = self._more_or_fewer(size * ((now.selection_rate or 0) - (was.selection_rate or 0)))
        if was.impact_ratio.value is None or now.impact_ratio.value is None:
            return f"favors {people} in {contrast.who}."
        before, after = (ratio_text(one.impact_ratio.value or 0, threshold) for one in (was, now))
        text = f"favors {people} in {contrast.who}, whose impact ratio goes from {before} to {after}"
        closed = now.impact_ratio.value >= 1 - 2 * MARKED and (now.impact_ratio.high or 0) >= 1 - MARKED
        return f"{text}, which closes the gap." if closed else f"{text}."

    def _cost(self, candidate: Candidate) -> str:
        change, scored = candidate.performance_change, self.scored
        if change.value is None or change.low is None or change.high is None:
            return "Its cost could not be measured."
        low, high = (f"{end:+z.3f}".replace("-", "−") for end in (change.low, change.high))
        verb = "falls" if change.value < 0 else "rises"
        interval = f"95% interval of the change: {low} to {high}"
        moves = f"{self.judge.metric} {verb} by {abs(change.value):.3f} ({interval})"
        if not (candidate.accuracy and self.audited.accuracy):
            return f"Its {moves}."
        known = people_in(scored)[~np.isnan(self.judge.audited.target)].sum()
        wrong = known * ((self.audited.accuracy.value or 0) - (candidate.accuracy.value or 0))
        everyone = scored.spec.head_count(known)
        return f"It makes {self._wrong_decisions(wrong)} among {everyone}, and its {moves}."

    def _wrong_decisions(self, added: float) -> str:
        if not round(added):
            return "no more wrong decisions"
        way = "more" if added > 0 else "fewer"
        return self.scored.spec.head_count(abs(added), f"{way} wrong decision", f"{way} wrong decisions")

    def _more_or_fewer(self, people: float) -> str:
        if not round(people):
            return "no more people"
        way = "more" if people > 0 else "fewer"
        return self.scored.spec.head_count(abs(people), f"{way} person", f"{way} people")


def _why_not_chosen(candidate: Candidate) -> str:
    text = "It was not chosen."
    if candidate.standing != "eligible":
        text += f" {candidate.reason}"
    return f"{text} It used a sensitive attribute in training." if candidate.trained_with else text


def _phrase(candidate: Candidate) -> str:
    if candidate.kind == "challenger":
        return f"the challenger “{candidate.label}”"
    return (
        f"the model {candidate.label}" if candidate.kind == "drop" else f"the candidate “{candidate.label}”"
    )
