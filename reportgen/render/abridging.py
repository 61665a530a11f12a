"""How much of a very long list the pages show. The CSV files have all of it."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from reportgen.result.audit import AuditResult
from reportgen.result.findings import Finding
from reportgen.spec.report import ReportSpec

_Row = TypeVar("_Row")

_LONGEST_TABLE = 60
_ABRIDGED_TABLE = 30
_MOST_FLAGS_DRAWN = 52  # two figures of groups


def abridged(
    rows: Iterable[_Row], settings: ReportSpec, priority: Callable[[_Row], Any] | None = None
) -> list[_Row]:
    """The rows of a table, in their order. A very long one keeps those of lowest `priority`, or its first."""
    every = list(rows)
    if len(every) <= _LONGEST_TABLE or settings.detail == "full":
        return every
    ranked = sorted(range(len(every)), key=lambda place: priority(every[place]) if priority else place)
    return [every[place] for place in sorted(ranked[:_ABRIDGED_TABLE])]


def undrawn_flags(result: AuditResult) -> set[str]:
    """The ids of the mildest flags of a check that has very many on one attribute. They get no figure."""
    if result.spec.report.detail == "full":
        return set()
    alike: dict[tuple[str, str | None], list[Finding]] = defaultdict(list)
    for flag in sorted(result.findings, key=lambda finding: -(finding.multiple or 0)):
        if flag.status == "flagged":
            alike[flag.check, flag.attribute].append(flag)
    leading = {id for story in result.stories for id in story.findings[:1]}
    return {flag.id for flags in alike.values() for flag in flags[_MOST_FLAGS_DRAWN:]} - leading
