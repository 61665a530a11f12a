"""Whether a fresh run of an audit matches a stored one."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from reportgen.result.audit import AuditResult
from reportgen.wording import count, listing

RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE = 1e-6, 1e-9
_MOST_EXAMPLES = 5
# What says how and when an audit was run, and not what it found. Hashes and versions are compared apart.
_RUN_DETAILS: dict[str, Any] = {
    "spec": True,
    "logo": True,
    "data": {"name"},
    "provenance": {
        *("created", "command", "sweep", "reportgen_version", "python_version", "libraries"),
        *("spec_name", "spec_sha256", "data_sha256", "model_sha256", "templates_sha256"),
    },
}
_JUDGEMENTS: dict[str, Any] = {
    "gate": True,
    "unmatched_dispositions": True,
    "findings": {"__all__": {"disposition"}},
}
# Text under these keys is a result. Other text is wording, which another version may improve.
_RESULT_KEYS = {
    "id",
    "status",
    "severity",
    "state",
    "reference",
    "favorable",
    "x",
    "y",
    "levels",
    "edges",
    "failing",
}
_NAMING_KEYS = (("id",), ("attribute", "group"), ("feature",), ("attribute",), ("features",), ("name",))


@dataclass(frozen=True)
class Criterion:
    """One line of the verdict, such as the data or the numbers. Only a `decisive` one can fail it."""

    name: str
    differs: bool
    detail: list[str]
    decisive: bool = True


@dataclass(frozen=True)
class Verification:
    criteria: list[Criterion]

    @property
    def failed(self) -> list[str]:
        return [criterion.name for criterion in self.criteria if criterion.differs and criterion.decisive]

    @property
    def passed(self) -> bool:
        return not self.failed

    def lines(self) -> Iterator[str]:
        for criterion in self.criteria:
            yield f"{criterion.name + ':':<11}{'DIFFERENT' if criterion.differs else 'same'}"
            yield from (f"    {line}" for line in criterion.detail)
        if self.passed:
            yield "Verified: the inputs and the numbers match the stored result."
        else:
            yield f"Not verified: the stored result differs in its {listing(self.failed)}."


@dataclass(frozen=True)
class _Mismatch:
    place: str
    stored: Any
    fresh: Any
    is_wording: bool = False

    def __str__(self) -> str:
        stored, fresh = (json.dumps(value, ensure_ascii=False)[:70] for value in (self.stored, self.fresh))
        return f"{self.place}: stored {stored}, now {fresh}"


def verification(stored: AuditResult, fresh: AuditResult) -> Verification:
    then, now = stored.provenance, fresh.provenance
    # Dispositions lapse with the calendar, which changes nothing about the audit.
    lapsed = _expired(fresh) - _expired(stored)
    left_out = _RUN_DETAILS | (_JUDGEMENTS if lapsed else {})
    dumps = (one.model_dump(mode="json", exclude=left_out) for one in (stored, fresh))
    found = list(_mismatches("", "", *dumps))
    numbers = [one for one in found if not one.is_wording]
    tolerance = f"to a relative {RELATIVE_TOLERANCE:g} or an absolute {ABSOLUTE_TOLERANCE:g}"
    notes = [f"The disposition for {pattern} has expired since." for pattern in sorted(lapsed)]
    criteria = [
        _spec(stored, fresh, notes),
        _hashed("data", then.data_sha256, now.data_sha256),
        _hashed("model", then.model_sha256, now.model_sha256),
        _libraries(stored, fresh),
        Criterion("numbers", bool(numbers), _examples(numbers) or [tolerance]),
    ]
    if found and not numbers:
        same_version = then.reportgen_version == now.reportgen_version
        criteria.append(Criterion("wording", True, _examples(found), decisive=same_version))
    return Verification(criteria)


def _expired(result: AuditResult) -> set[str]:
    judgements = [*(finding.disposition for finding in result.findings), *result.unmatched_dispositions]
    return {one.pattern for one in judgements if one and one.expired}


def _spec(stored: AuditResult, fresh: AuditResult, notes: list[str]) -> Criterion:
    """A spec that was given as an object has no file to hash, so its settings alone are compared."""
    settings = list(_mismatches("", "", *(one.spec.model_dump(mode="json") for one in (stored, fresh))))
    if settings:
        return Criterion("spec", True, _examples(settings) + notes)
    if stored.provenance.spec_name and stored.provenance.spec_sha256 != fresh.provenance.spec_sha256:
        return Criterion("spec", True, ["The file has changed, but its settings have not.", *notes])
    return Criterion("spec", False, notes)


def _hashed(name: str, stored: str | None, fresh: str | None) -> Criterion:
    if stored is None:
        return Criterion(name, False, ["as far as the numbers show: the result has no hash of it"])
    return Criterion(
        name, stored != fresh, [] if stored == fresh else [f"SHA-256: stored {stored}, now {fresh}"]
    )


def _libraries(stored: AuditResult, fresh: AuditResult) -> Criterion:
    """Not decisive: years later they always differ, and the numbers show whether that matters."""
    then, now = (
        {"reportgen": one.reportgen_version, "Python": one.python_version, **one.libraries}
        for one in (stored.provenance, fresh.provenance)
    )
    changes = [
        f"{name}: stored {then.get(name, 'none')}, now {now.get(name, 'none')}"
        for name in then | now
        if then.get(name) != now.get(name)
    ]
    return Criterion("libraries", bool(changes), changes, decisive=False)


def _examples(mismatches: list[_Mismatch]) -> list[str]:
    lines, more = list(map(str, mismatches[:_MOST_EXAMPLES])), len(mismatches) - _MOST_EXAMPLES
    return [*lines, f"and {count(more, 'more difference')}"] if more > 0 else lines


def _mismatches(place: str, key: str, stored: Any, fresh: Any) -> Iterator[_Mismatch]:
    if isinstance(stored, dict) and isinstance(fresh, dict):
        for name in stored | fresh:
            yield from _mismatches(f"{place}.{name}".lstrip("."), name, stored.get(name), fresh.get(name))
    elif isinstance(stored, list) and isinstance(fresh, list):
        then, now = _by_name(stored), _by_name(fresh)
        for name in then | now:
            yield from _mismatches(f"{place}[{name}]", key, then.get(name), now.get(name))
    elif isinstance(stored, float) and isinstance(fresh, float):
        if not math.isclose(stored, fresh, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE):
            yield _Mismatch(place, stored, fresh)
    elif stored != fresh:
        is_text = all(isinstance(value, str | None) for value in (stored, fresh))
        yield _Mismatch(place, stored, fresh, is_wording=is_text and key not in _RESULT_KEYS)


def _by_name(items: list[Any]) -> dict[str, Any]:
    """Records are paired by what they are about, so that a difference is named and one gap shifts nothing."""
    for keys in _NAMING_KEYS:
        if items and all(isinstance(item, dict) and item.keys() >= set(keys) for item in items):
            named = {", ".join(str(item[key]) for key in keys): item for item in items}
            if len(named) == len(items):
                return named
    return {str(index): item for index, item in enumerate(items)}
