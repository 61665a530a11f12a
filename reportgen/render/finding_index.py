"""Orders the findings for reading: flags by story, then errors, close calls and thresholds."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from reportgen.render.figures.plot import Figure
from reportgen.result.audit import AuditResult
from reportgen.result.findings import SEVERITIES, Finding, Status, Story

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


class FindingIndex:
    def __init__(self, result: AuditResult) -> None:
        self._findings = result.findings
        self.titles = {finding.check: finding.check for finding in result.findings}
        self.titles |= {run.check: run.title for run in result.checks}
        self.counts = Counter(finding.status for finding in result.findings)
        self.matters = _matters(result, self.titles)
        self.flags = [flag for matter in self.matters for flag in matter.flags]
        self.errors = [finding for finding in result.findings if finding.status == "error"]
        gated = {*result.gate.failing, *result.gate.accepted} if result.gate else set()
        rest = [finding for finding in result.findings if finding.status not in ("flagged", "error")]
        self.reviewed = [finding for finding in rest if finding.disposition or finding.id in gated]
        """Findings that are no flags, but that a reviewer or the gate has picked out."""
        unsure = (f for f in rest if f.status == "inconclusive" and not f.disposition and f.id not in gated)
        self.past_threshold = sorted(
            (f for f in unsure if (f.multiple or 0) >= 1), key=lambda f: f.p_value or 1
        )
        self.close_calls = self.past_threshold[:_MOST_CLOSE_CALLS]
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
            flag.id: f"{matter.number}.{index}"
            for matter in self.matters
            for index, flag in enumerate(matter.flags, 1)
        }
        self.figure_of: dict[str, Figure] = {}
        """The figure that shows each flag, by the flag's id."""

    def link(self, figures: Iterable[Figure | None]) -> list[Figure]:
        """Records which flags the figures show, and returns those that are not None."""
        drawn = [figure for figure in figures if figure]
        self.figure_of |= {finding: figure for figure in drawn for finding in figure.findings}
        return drawn

    def counts_of(self, check: str) -> Counter[Status]:
        return Counter(finding.status for finding in self._findings if finding.check == check)


def _matters(result: AuditResult, titles: dict[str, str]) -> list[NumberedStory]:
    """Every flag comes exactly once. A flag that is in no story becomes a matter by itself."""
    untold = {finding.id: finding for finding in result.findings if finding.status == "flagged"}
    told = [(story, [untold.pop(id) for id in story.findings if id in untold]) for story in result.stories]
    for flag in untold.values():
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
