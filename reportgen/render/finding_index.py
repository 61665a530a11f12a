"""Orders the findings for reading: flags by story, and every finding by subject and check."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from reportgen.render.figures.plot import Figure
from reportgen.render.figures.style import Style
from reportgen.result.audit import AuditResult
from reportgen.result.findings import INTERSECTION_SIGN, SEVERITIES, Finding, Status, Story

STATUSES: tuple[Status, ...] = ("flagged", "inconclusive", "clear", "not_applicable", "error")
_BY_SERIOUSNESS: tuple[Status, ...] = ("flagged", "error", "inconclusive", "clear")
_MOST_CLOSE_CALLS = 8
_MOST_MATRIX_COLUMNS = 7
_MOST_MATRIX_ROWS = 30


@dataclass
class Matter:
    """A story with its flags, and the figures that have no section of their own."""

    number: int
    story: Story
    flags: list[Finding]
    figures: list[Figure] = field(default_factory=list)

    @property
    def accepted(self) -> int:
        judgements = (flag.disposition for flag in self.flags)
        return sum(1 for j in judgements if j and j.decision == "accepted" and not j.expired)


@dataclass(frozen=True)
class Matrix:
    heading: str
    checks: list[str]
    rows: list[tuple[str, list[tuple[Status, int] | None]]]
    """Each subject, with the most serious status under each check, and how many tests have it."""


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
        self.worst = {(f.check, f.attribute, f.group): f for f in mildest_first}
        """By check, attribute and group."""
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

    def counts_of(self, check: str) -> Counter[Status]:
        return Counter(finding.status for finding in self._findings if finding.check == check)


def _matters(result: AuditResult, titles: dict[str, str]) -> list[Matter]:
    """Every flag comes exactly once. One that no story tells is its own."""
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
    return [Matter(number, story, flags) for number, (story, flags) in enumerate(ordered, 1)]


def matrices(findings: Sequence[Finding], style: Style) -> list[Matrix]:
    """Every test that applied, by group; and those about a feature again, by feature."""

    def group(finding: Finding) -> str:
        if finding.group and INTERSECTION_SIGN in (finding.attribute or ""):
            return finding.group
        parts = (finding.attribute and style.label(finding.attribute), finding.group)
        return ": ".join(filter(None, parts)) or "No particular group"

    findings = [finding for finding in findings if finding.status != "not_applicable"]
    on_features = [finding for finding in findings if finding.feature]
    return [
        *_matrices("Group", findings, group),
        *_matrices("Feature", on_features, lambda finding: style.label(finding.feature or "")),
    ]


def _matrices(
    heading: str, findings: Sequence[Finding], subject: Callable[[Finding], str]
) -> Iterable[Matrix]:
    cells: dict[str, dict[str, Counter[Status]]] = defaultdict(lambda: defaultdict(Counter))
    for finding in findings:
        cells[subject(finding)][finding.check][finding.status] += 1
    checks = list(dict.fromkeys(finding.check for finding in findings))
    clear = [name for name, row in cells.items() if all(set(counts) == {"clear"} for counts in row.values())]
    if len(cells) > _MOST_MATRIX_ROWS and len(clear) > 1:
        rows_of_clear = [cells.pop(name) for name in clear]
        together = {check: sum((row[check] for row in rows_of_clear), Counter[Status]()) for check in checks}
        cells[f"{len(clear):,} others, all clear"] = together
    # Rows of one attribute stay together, whichever check named them first.
    prefixes = list(dict.fromkeys(name.partition(": ")[0] for name in cells))
    names = sorted(cells, key=lambda name: prefixes.index(name.partition(": ")[0]))
    for start in range(0, len(checks), _MOST_MATRIX_COLUMNS):
        columns = checks[start : start + _MOST_MATRIX_COLUMNS]
        rows = [(name, [_most_serious(cells[name][check]) for check in columns]) for name in names]
        yield Matrix(heading, columns, [row for row in rows if any(row[1])])


def _most_serious(counts: Counter[Status]) -> tuple[Status, int] | None:
    return next(((status, counts[status]) for status in _BY_SERIOUSNESS if counts[status]), None)
