"""What earlier releases stored, and what later ones corrected. Add a line here when you change a result."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pydantic import BaseModel

from reportgen.result.audit import AuditResult
from reportgen.review.dispositions import matches

_When = Callable[[AuditResult, AuditResult], object]


@dataclass(frozen=True)
class Correction:
    """A result from before `release` may differ in these places, and then they count as not compared."""

    release: str
    what: str
    places: tuple[str, ...]
    """As `verify` prints them, with `*` for anything. A place includes all that is inside it."""
    when: _When = lambda stored, fresh: True
    """Of the stored and the fresh result. Keep it narrow: an edit goes unnoticed wherever it applies."""

    def covers(self, place: str) -> bool:
        return any(
            matches(pattern + inside, place) for pattern in self.places for inside in ("", ".*", "[*", " (*")
        )


def _fails_only_as_untested(stored: AuditResult, fresh: AuditResult) -> object:
    return fresh.gate and fresh.gate.untested and not fresh.gate.failing


def _has_an_overdue_fix(stored: AuditResult, fresh: AuditResult) -> object:
    overdue = any(finding.disposition and finding.disposition.is_overdue for finding in fresh.findings)
    return overdue and len(stored.spec.dispositions) > 1


def _has_a_blind_spot(stored: AuditResult, fresh: AuditResult) -> object:
    return any(finding.blind_spot for finding in fresh.findings)


CORRECTIONS = (
    Correction("0.2.0", "a gate that measured nothing", ("gate.passed",), _fails_only_as_untested),
    Correction("0.2.0", "overdue fixes", ("findings[*].disposition", "gate"), _has_an_overdue_fix),
    Correction("0.2.0", "how flags are grouped into matters", ("stories",)),
    Correction("0.2.0", "subgroup_divergence", ("findings[subgroup_divergence/*]",)),
)


def release_number(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d{1,9}", version)[:3]))


def corrections_since(stored: AuditResult, fresh: AuditResult) -> list[Correction]:
    then = release_number(stored.provenance.reportgen_version)
    return [one for one in CORRECTIONS if then < release_number(one.release) and one.when(stored, fresh)]


def is_later_addition(record: BaseModel, name: str, version: str) -> bool:
    """Whether the field was added after that release, and the record says nothing in it.

    That a file lacks a key shows nothing: it may have been deleted, and `render` writes the missing keys.
    """
    kind = type(record)
    if (known := _fields_of(version)) is None or name in known.get(kind.__name__, ()):
        return False
    return bool(getattr(record, name) == kind.model_fields[name].get_default(call_default_factory=True))


@cache
def _fields_of(version: str) -> dict[str, list[str]] | None:
    """By type, from the first list that is of that release or a later one. None if there is none."""
    lists = {release_number(file.stem): file for file in Path(__file__).parent.glob("fields-*.json")}
    release = min((number for number in lists if number >= release_number(version)), default=None)
    return None if release is None else json.loads(lists[release].read_bytes())
