"""A matter's page: the answers to a reviewer's questions, gathered from all over the result."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reportgen.render.figures.flags import interval_of, measured
from reportgen.render.figures.plot import Figure
from reportgen.render.figures.style import ReportStyle
from reportgen.render.finding_index import FindingIndex, NumberedStory
from reportgen.result.audit import AuditResult
from reportgen.result.findings import Finding
from reportgen.result.groups import GroupRow
from reportgen.result.refits import Alternatives, GapToClose
from reportgen.result.traits import traits_of
from reportgen.review.stories.causes import Origin, origin_of, works_against_a_group_behind
from reportgen.review.stories.headlines import second_harm
from reportgen.review.stories.next_steps import gaps_to_close
from reportgen.wording import count, listing

_MOST_LINES = 3  # under one question; the exhibits have every flag
_MOST_GROUPS = 5
_ROOM = {"a4": 2950, "letter": 2550}  # characters of answers that fit on a sheet beside all else
_BESIDE_THE_FIGURE = 600  # characters; more of them make the opening taller
_ROW = 110  # characters in one printed line


@dataclass(frozen=True)
class Line:
    text: str
    flag: Finding | None = None


@dataclass(frozen=True)
class Answer:
    question: str
    lines: list[Line]

    @property
    def length(self) -> int:
        """In characters, with the blank end of each line."""
        return sum(len(line.text) + _ROW // 2 for line in self.lines)


class MatterPage:
    def __init__(self, matter: NumberedStory, result: AuditResult, index: FindingIndex, style: ReportStyle):
        self.matter, self._result, self._index, self._style = matter, result, index, style
        self._flags, self._lead = matter.flags, matter.flags[0]
        # Stories of release 0.1 could lead with a cause.
        self._harms = [flag for flag in self._flags if traits_of(flag.check).role == "harm"]
        self.main = self._harms[0] if self._harms else self._lead
        self.figures: list[Figure] = []
        self._is_direct_use = traits_of(self.main.check).about_direct_use and self.main.attribute is not None
        self.groups = self._groups()
        self.affected = list(self._who())
        questions = {
            "Where it comes from": self._origin(),
            "Like for like": self._like_for_like(),
            "Is it real?": self._evidence(),
            "What would help": self._remedies(),
        }
        answers = (Answer(question, list(lines)) for question, lines in questions.items())
        self.answers = [answer for answer in answers if answer.lines]

    def answers_on_paper(self) -> list[Answer]:
        """Without the last lines of the longest answers, if need be. The exhibits have them all."""
        answers = [Answer(answer.question, list(answer.lines)) for answer in self.answers]
        overhang = max(sum(len(line.text) for line in self.affected) - _BESIDE_THE_FIGURE, 0)
        room = _ROOM[self._result.spec.report.paper] - _ROW * len(self.groups) - 2 * overhang
        while sum(answer.length for answer in answers) > room:
            several = [answer for answer in answers if answer.lines[1:]]
            if not several:
                break
            max(several, key=lambda answer: answer.length).lines.pop()
        return answers

    def _groups(self) -> list[GroupRow]:
        """From the table of the main flag's attribute: the groups favored less, then its reference."""
        main = self.main
        same = [flag for flag in self._harms if flag.attribute == main.attribute and flag.table is None]
        names = [flag.group for flag in same if traits_of(flag.check).rests_on == "decisions"]
        rows = {row.group: row for row in self._result.groups if row.attribute == main.attribute}
        if not names:
            return []
        # A flag may be against the largest group, while the table's ratios are all to its own reference.
        shown = dict.fromkeys([*list(dict.fromkeys(names))[:_MOST_GROUPS], main.reference])
        others = [rows[name] for name in shown if name in rows and not rows[name].is_reference]
        return [*others, *(row for row in rows.values() if row.is_reference)]

    def _who(self) -> Iterator[Line]:
        """The main flag, then the widest of each other kind of harm that is counted on every row."""
        kinds: dict[tuple, Finding] = {}
        widest = sorted(self._harms or self._flags, key=lambda flag: -(flag.multiple or 0))
        for flag in filter(None, (self.main, second_harm(self._flags), *widest)):
            traits = traits_of(flag.check)
            told_elsewhere = traits.compares_like_for_like or traits.is_part_of_a_gap
            if flag is self.main or not (told_elsewhere or traits.rests_on_a_sample):
                kinds.setdefault((flag.check, flag.attribute, flag.table), flag)
        for flag in list(kinds.values())[:_MOST_LINES]:
            yield Line(f"{flag.told} {self._index.people(flag)}".strip(), flag)
        if self._is_direct_use:
            yield from map(Line, self.main.details[:_MOST_LINES])

    def _origin(self) -> Iterator[Line]:
        result, main = self._result, self.main
        gaps = result.recorded_decisions.override_gaps if result.recorded_decisions else []
        overrides = [Line(gap.summary) for gap in gaps if (gap.attribute, gap.group) in main.parts]
        if main.is_about_recorded_decisions:
            yield from overrides or [Line(self._why_no_overrides())]
            return
        if origin := origin_of([main, *self._flags], result):
            yield Line(origin.sentence)
        elif self._harms and result.overview is None:
            yield Line("The audit has recorded scores and no model, so it cannot tell.")
        elif self._harms:
            yield Line(self._why_no_cause())
        shown = [line.flag for line in self.affected]
        for flag in _first_of_each(flag for flag in self._flags if flag not in (*self._harms, *shown)):
            if not traits_of(flag.check).is_part_of_a_gap:
                yield Line(flag.told, flag)
        yield from overrides if self._harms else ()
        yield from self._proxies()
        if self._is_direct_use:
            attribute = self._style.label(main.attribute or "")
            yield Line(f"The output responds to {attribute} itself, with all else equal.")
        elif not self._harms and not origin:
            yield from (Line(detail) for detail in self._lead.details[:_MOST_LINES])

    def _why_no_overrides(self) -> str:
        recorded = self._result.recorded_decisions
        if not (recorded and recorded.overrides):
            return "There is no decision threshold, so overrides of the model were not counted."
        rows = [row for row in recorded.overrides if (row.attribute, row.group) in self.main.parts]
        if any(row.against is None for row in rows):
            return "This group’s overrides are suppressed, to protect a small count."
        return "No difference in overrides is shown for this group."

    def _why_no_cause(self) -> str:
        about = self.main.attribute, self.main.group
        gaps = (gap for gap in self._result.gaps if (gap.attribute, gap.group) == about)
        if any(gap.gap.value is not None for gap in gaps):
            return "No input is shown to be the cause."
        return "The report has no breakdown of this group’s gap by input, so it cannot tell."

    def _proxies(self) -> Iterator[Line]:
        """Their sizes are in the sentence on the gap, so this says only what makes them proxies."""
        proxies = [flag for flag in self._flags if traits_of(flag.check).is_part_of_a_gap]
        blamed = [flag for flag in proxies if works_against_a_group_behind(flag, self._result)]
        if labels := list(dict.fromkeys(self._style.label(flag.feature or "") for flag in blamed)):
            inputs, s = ("inputs", "") if labels[1:] else ("input", "s")
            attribute = self._style.label(blamed[0].attribute or "")
            yield Line(f"The {inputs} {listing(labels)} also tend{s} to reveal {attribute}.", blamed[0])

    def _like_for_like(self) -> Iterator[Line]:
        result, main = self._result, self.main
        if not self._harms and not traits_of(main.check).is_part_of_a_gap:
            return
        tests = [
            finding
            for finding in result.findings
            if traits_of(finding.check).compares_like_for_like and finding.status != "not_applicable"
            if (finding.attribute, finding.group) in main.parts and finding is not main
        ]
        for finding in tests[:_MOST_LINES]:
            yield Line(finding.told, finding)
        for within in result.within_segments:
            if (within.attribute, within.group) in main.parts and within.summary:
                yield Line(within.summary)
        if not result.spec.controls:
            yield Line("Not measured with controls: the spec names no factors that may rightly differ.")
        elif traits_of(main.check).compares_like_for_like:
            yield from (Line(detail) for detail in main.details[:_MOST_LINES])

    def _evidence(self) -> Iterator[Line]:
        main, style = self.main, self._style
        if main.p_value is not None and main.measure and (interval := interval_of(main, style)):
            estimate, threshold = (
                measured(x or 0, main, style) for x in (main.estimate.value, main.threshold)
            )
            measure = main.measure if main.unit != "share" else "gap"  # error rates have technical names
            yield Line(
                f"Chance in these rows is an unlikely cause. The {measure} is {estimate} "
                f"(95% interval {interval}), and the threshold is {threshold}."
            )
        judged = [flag for flag in self._flags if flag.support_text and self._is_blamed(flag)]
        yield from self._in_recorded_outcomes(warn=all(flag.support != "in_outcomes" for flag in judged))
        for flag in _first_of_each(judged):
            yield Line(f"{self._topic(flag)}{flag.support_text}", flag)
        if self._lead.recurs is not None and self._result.stability:
            refits = self._lead.refits_checked or self._result.stability.refits
            again = round(self._lead.recurs * refits)
            yield Line(f"It shows again in {again} of {count(refits, 'refit')} on resampled training rows.")

    def _is_blamed(self, flag: Finding) -> bool:
        return not traits_of(flag.check).is_part_of_a_gap or works_against_a_group_behind(flag, self._result)

    def _topic(self, flag: Finding) -> str:
        """Says which pattern a sentence is about, unless it is the page's own."""
        if flag is self.main:
            return ""
        return f"On {self._style.label(flag.feature or flag.attribute or '')}: "

    def _in_recorded_outcomes(self, warn: bool) -> Iterator[Line]:
        """Whether the gap is in the data already. A split at the median is not comparable with outcomes."""
        if len(self.groups) < 2 or self._result.decision.basis == "median":
            return
        if self._result.outcomes_are_selective:
            yield Line(
                "Whether a person has a recorded outcome depends on the decision, "
                "so the outcomes’ rates cannot be held against those of the decisions."
            )
            return
        own, other = self.groups[0], self.groups[-1]
        if all(flag.group != own.group for flag in self._harms):  # the flag is about the table's reference
            return
        rates = own.outcome_rate.value, other.outcome_rate.value
        favored = own.selection_rate.value, other.selection_rate.value
        if rates[0] is None or not rates[1] or favored[0] is None or not favored[1]:
            return
        recorded, decided = (
            self._style.impact_ratio(a / b) for a, b in ((rates[0], rates[1]), (favored[0], favored[1]))
        )
        who = self._result.group_phrase(own.attribute, own.group)
        yield Line(
            f"In the recorded outcomes, the ratio for {who} is {recorded}; in the model’s decisions it is "
            f"{decided}.{' Recorded outcomes can be biased themselves.' if warn else ''}"
        )

    def _remedies(self) -> Iterator[Line]:
        result = self._result
        gaps = [] if self.main.is_about_recorded_decisions else gaps_to_close(self._flags, result)
        if gaps and result.alternatives:
            yield from map(Line, _what_the_search_found(gaps[0], result.alternatives, result))
            return
        origin = origin_of([self.main, *self._flags], result)
        if origin and origin.causes:
            yield Line(_first_thing_to_try(origin, result))
        elif self._lead.next_step and self._lead.next_step != self.matter.story.next_step:
            yield Line(f"For the model’s owner: {self._lead.next_step}")
        if result.alternatives is None and not traits_of(self._lead.check).is_custom:
            yield Line("No other model was tried, so what a change would gain and cost is not known.")


def _first_thing_to_try(origin: Origin, result: AuditResult) -> str:
    """A model that loses a proxy but keeps the attribute leans on that, which can widen the gap."""
    largest, attribute = origin.causes[0], origin.gap.attribute
    text = f"The first thing to try is a model without {largest.label}, the largest cause"
    if largest.feature != attribute and attribute in result.model.columns:
        return f"{text}, and without {result.spec.label_of(attribute)} itself."
    return f"{text}."


def _what_the_search_found(gap: GapToClose, search: Alternatives, result: AuditResult) -> Iterator[str]:
    ratios = (ratio for one in search.candidates if one.name == search.chosen for ratio in one.groups)
    changes = (one.change.low for one in ratios if (one.attribute, one.group) == (gap.attribute, gap.group))
    with_chosen = gap.with_chosen if any((low or 0) > 0 for low in changes) else None
    for text in dict.fromkeys(filter(None, (gap.with_best_drop, with_chosen, gap.with_best))):
        # On one line, so that paper never shows the choice without its warnings.
        yield " ".join([text, *search.warnings]) if text == with_chosen else text
    if with_chosen:
        return
    if search.chosen and gap.with_chosen:
        who = result.group_phrase(gap.attribute, gap.group)
        yield f"The alternative that the search chose is not shown to help {who}."
    else:
        yield search.summary


def _first_of_each(flags: Iterator[Finding] | Sequence[Finding]) -> list[Finding]:
    """The most serious flag of each check."""
    by_check: dict[str, Finding] = {}
    for flag in flags:
        by_check.setdefault(flag.check, flag)
    return list(by_check.values())[:_MOST_LINES]
