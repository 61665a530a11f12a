"""Orders the findings for reading: flags by story, then errors, close calls and thresholds."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from reportgen.render.figures.plot import Figure
from reportgen.result.audit import AuditResult
from reportgen.result.findings import SEVERITIES, Finding, Judgement, Severity, Status, Story
from reportgen.result.traits import traits_of
from reportgen.wording import count

STATUSES: tuple[Status, ...] = ("flagged", "inconclusive", "clear", "not_applicable", "error")
_MOST_CLOSE_CALLS = 8


@dataclass
class NumberedStory:
    """What the report calls a matter: a story, its flags, and the figures that no other section shows."""

    number: int
    story: Story
    flags: list[Finding]
    figures: list[Figure] = field(default_factory=list)

    @property
    def accepted(self) -> int:
        judgements = (flag.disposition for flag in self.flags)
        return sum(1 for j in judgements if j and j.accepts)

    @property
    def judgements(self) -> list[Judgement]:
        by_pattern = {(j.pattern, j.exceeded): j for flag in self.flags if (j := flag.disposition)}
        return list(by_pattern.values())

    @property
    def worst_severity(self) -> Severity:
        return min((flag.severity or "marginal" for flag in self.flags), key=SEVERITIES.index)


class FindingIndex:
    def __init__(self, result: AuditResult) -> None:
        self._findings = result.findings
        self.titles = {finding.check: finding.check for finding in result.findings}
        self.titles |= {run.check: run.title for run in result.checks}
        self.counts = Counter(finding.status for finding in result.findings)
        self.matters = _matters(result, self.titles)
        self.flags = [flag for matter in self.matters for flag in matter.flags]
        told = {flag.id for flag in self.flags}
        self.other_flags = [f for f in result.findings if f.status == "flagged" and f.id not in told]
        """Proxies that harm nobody, and so make no matter."""
        self.flags += self.other_flags
        self.errors = [finding for finding in result.findings if finding.status == "error"]
        gated = {*result.gate.failing, *result.gate.accepted} if result.gate else set()
        rest = [finding for finding in result.findings if finding.status not in ("flagged", "error")]
        self.reviewed = [finding for finding in rest if finding.disposition or finding.id in gated]
        """Findings that are no flags, but that a reviewer or the gate has picked out."""
        unsure = (f for f in rest if f.status == "inconclusive" and not f.disposition and f.id not in gated)
        self.past_threshold = sorted(
            (f for f in unsure if (f.multiple or 0) >= 1 or f.estimates_disagree),
            key=lambda f: f.p_value or 1,
        )
        self.close_calls = self.past_threshold[:_MOST_CLOSE_CALLS]
        picked_out = [f for f in self.reviewed if f.status == "inconclusive" and (f.multiple or 0) >= 1]
        self.unproven = _unproven([*self.past_threshold, *picked_out], self.flags)
        mildest_first = reversed(
            [*self.flags, *self.errors, *sorted(rest, key=lambda f: STATUSES.index(f.status))]
        )
        self.worst_in = {(f.check, f.attribute, f.group, f.table, f.segment): f for f in mildest_first}
        self.worst = {key[:3]: finding for key, finding in self.worst_in.items() if not finding.table}
        """By check, attribute and group, for the model's decisions on all rows."""
        judged = (f for f in (*self.flags, *rest) if f.threshold is not None and f.threshold_source)
        self.thresholds = sorted(
            {(f.check, f.measure, f.threshold, f.threshold_source): f for f in judged}.values(),
            key=lambda finding: list(self.titles).index(finding.check),
        )
        """One finding for each threshold in use."""
        self.numbers = {
            flag.id: f"{number}.{index}"
            for number, flags in enumerate([*(matter.flags for matter in self.matters), self.other_flags], 1)
            for index, flag in enumerate(flags, 1)
        }
        self.figure_of: dict[str, Figure] = {}
        """The figure that shows each flag, by the flag's id."""

    def link(self, figures: Iterable[Figure | None]) -> list[Figure]:
        """Records which flags the figures show, and returns those that are not None."""
        drawn = [figure for figure in figures if figure]
        self.figure_of |= {finding: figure for figure in drawn for finding in figure.findings}
        return drawn

    def people(self, finding: Finding) -> str:
        """A sentence that says what its count of people is a count of."""
        if not finding.people_affected:
            return ""
        sentence = traits_of(finding.check).people_for(finding.question)
        return f"{sentence.format(count(finding.people_affected, 'person', 'people'))}."

    def counts_of(self, check: str) -> Counter[Status]:
        return Counter(finding.status for finding in self._findings if finding.check == check)


def _unproven(past_threshold: Iterable[Finding], flags: Iterable[Finding]) -> list[Finding]:
    """One harm for each group that has no flagged harm: its main test, or else the best supported."""
    harmed = {tuple(flag.parts) for flag in flags if traits_of(flag.check).role == "harm"}
    by_group: dict[tuple, Finding] = {}
    for finding in sorted(past_threshold, key=lambda finding: (len(finding.parts), not finding.is_plain)):
        group = tuple(finding.parts)
        is_told = group in harmed or any((part,) in harmed or (part,) in by_group for part in group)
        if group and traits_of(finding.check).role == "harm" and not is_told:
            by_group.setdefault(group, finding)
    return list(by_group.values())


def _matters(result: AuditResult, titles: dict[str, str]) -> list[NumberedStory]:
    """No flag comes twice. One that is in no story becomes a matter by itself, unless it is a proxy."""
    untold = {finding.id: finding for finding in result.findings if finding.status == "flagged"}
    told = [(story, [untold.pop(id) for id in story.findings if id in untold]) for story in result.stories]
    for flag in (one for one in untold.values() if not traits_of(one.check).is_part_of_a_gap):
        severity = flag.severity or "marginal"
        story = Story(
            headline=titles[flag.check],
            text=flag.summary,
            severity=severity,
            findings=[flag.id],
            next_step=flag.next_step,
        )
        told.append((story, [flag]))
    ordered = sorted((pair for pair in told if pair[1]), key=lambda pair: SEVERITIES.index(pair[0].severity))
    return [NumberedStory(number, story, flags) for number, (story, flags) in enumerate(ordered, 1)]
