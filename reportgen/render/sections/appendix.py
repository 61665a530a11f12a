"""The appendix, with its tables of every test by group and by feature."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reportgen.render.abridging import abridged
from reportgen.render.document import ContentsEntry
from reportgen.render.sections import ReportSection
from reportgen.result.findings import INTERSECTION_SIGN, Finding, Status
from reportgen.spec.report import ReportSpec

_BY_SERIOUSNESS: tuple[Status, ...] = ("flagged", "error", "inconclusive", "clear")
_MOST_COLUMNS = 7
_MOST_ROWS = 30


@dataclass(frozen=True)
class StatusTable:
    heading: str
    checks: list[str]
    rows: list[tuple[str, list[tuple[Status, int] | None]]]
    """Each group or feature, with the most serious status under each check, and how many tests have it."""

    def shown(self, settings: ReportSpec) -> list[tuple[str, list[tuple[Status, int] | None]]]:
        def seriousness(cells: list[tuple[Status, int] | None]) -> list[int]:
            return [-sum(cell[1] for cell in cells if cell and cell[0] == one) for one in _BY_SERIOUSNESS]

        return abridged(self.rows, settings, lambda row: seriousness(row[1]))


class AppendixSection(ReportSection):
    def subsections(self) -> list[ContentsEntry]:
        return [
            *([ContentsEntry("reading", "How to read PDP, ICE and ALE")] if self.result.effects else []),
            ContentsEntry("every-check", "Every check run"),
            ContentsEntry("resolved-spec", "The spec, with its defaults"),
            ContentsEntry("provenance", "Provenance"),
        ]

    def status_tables(self) -> list[StatusTable]:
        """Every test that applied, by group; and those about a feature again, by feature."""
        findings = [finding for finding in self.result.findings if finding.status != "not_applicable"]
        by_group = [(self._group_name(finding), finding) for finding in findings]
        by_feature = [((self.style.label(f.feature),), f) for f in findings if f.feature]
        return [*_status_tables("Group", by_group), *_status_tables("Feature", by_feature)]

    def _group_name(self, finding: Finding) -> tuple[str, ...]:
        if finding.group and INTERSECTION_SIGN in (finding.attribute or ""):
            return (finding.group,)
        parts = (finding.attribute and self.style.label(finding.attribute), finding.group)
        return tuple(filter(None, parts)) or ("No particular group",)


def _status_tables(heading: str, named: Sequence[tuple[tuple[str, ...], Finding]]) -> Iterator[StatusTable]:
    """Each finding comes with the parts of its row's name."""
    counts: dict[tuple[str, ...], dict[str, Counter[Status]]] = defaultdict(lambda: defaultdict(Counter))
    for name, finding in named:
        counts[name][finding.check][finding.status] += 1
    checks = list(dict.fromkeys(finding.check for _, finding in named))
    clear = [name for name, row in counts.items() if all(set(cell) == {"clear"} for cell in row.values())]
    if len(counts) > _MOST_ROWS and len(clear) > 1:
        rows_of_clear = [counts.pop(name) for name in clear]
        together = {check: sum((row[check] for row in rows_of_clear), Counter[Status]()) for check in checks}
        counts[(f"{len(clear):,} others, all clear",)] = together
    # Rows of one attribute stay together, whichever check named them first.
    attributes = [name[0] for name in counts]
    names = sorted(counts, key=lambda name: attributes.index(name[0]))
    for start in range(0, len(checks), _MOST_COLUMNS):
        columns = checks[start : start + _MOST_COLUMNS]
        rows = [(": ".join(name), [_most_serious(counts[name][c]) for c in columns]) for name in names]
        yield StatusTable(heading, columns, [row for row in rows if any(row[1])])


def _most_serious(counts: Counter[Status]) -> tuple[Status, int] | None:
    return next(((status, counts[status]) for status in _BY_SERIOUSNESS if counts[status]), None)


SECTION = AppendixSection
