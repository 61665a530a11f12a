"""Whether a fresh run of an audit matches a stored one. Every field is compared, but for those in EXEMPT."""

import datetime
from collections import Counter

from pydantic import BaseModel

from reportgen.result.audit import AuditResult
from reportgen.result.findings import Finding
from reportgen.result.minor_features import features_to_thin, thinned
from reportgen.review.dispositions import with_dispositions
from reportgen.review.gate import gate_outcome
from reportgen.review.verify.consistency import contradictions
from reportgen.review.verify.corrections import CORRECTIONS, is_inside
from reportgen.review.verify.mismatches import ABSOLUTE_TOLERANCE, RELATIVE_TOLERANCE, Mismatch, mismatches
from reportgen.review.verify.releases import is_later_addition, release_number
from reportgen.review.verify.sentences import changes_a_fact, is_sentence
from reportgen.review.verify.settings import with_stored_defaults
from reportgen.review.verify.single_precision import without_single_precision
from reportgen.review.verify.ties import without_ties
from reportgen.review.verify.verdict import Criterion
from reportgen.spec import Spec
from reportgen.spec.private_paths import without_folders
from reportgen.wording import count

# They say when, where and under which file names an audit was run, and not what it found.
EXEMPT = {
    "DataRecord.name",
    *(f"Provenance.{name}" for name in ("created", "command", "spec_name", "sweep")),
    *(f"Provenance.{name}" for name in ("reportgen_version", "python_version", "libraries")),
}
# These have a line of their own in the verdict.
_INPUTS = {"AuditResult.spec", "Provenance.spec_sha256", "Provenance.data_sha256", "Provenance.model_sha256"}
_REVIEW = {"AuditResult.gate", "AuditResult.unmatched_dispositions", "Finding.disposition"}
_THINNED_FROM = (0, 2, 0)
_DAY = datetime.timedelta(days=1)


def compare_with_rerun(stored: AuditResult, fresh: AuditResult, stated: Spec) -> list[Criterion]:
    """`stated` is the spec as its file gives it, and `fresh` was run `with_stored_defaults`."""
    then, now = stored.provenance, fresh.provenance
    stored_whole = (
        features_to_thin(fresh) if release_number(then.reportgen_version) < _THINNED_FROM else set()
    )
    found = _mismatches(thinned(stored, stored_whole), fresh, stored, leave_out=EXEMPT | _INPUTS | _REVIEW)
    found, not_compared = _without_corrected(found, stored, fresh)
    if stored_whole:
        not_compared.append(
            f"the further ICE lines and the groups’ bands of {count(len(stored_whole), 'minor feature')}, "
            f"which are no longer stored. reportgen {then.reportgen_version} can compare this."
        )
    found, notes = without_ties(found)
    if _is_of_another_release(stored, fresh):
        found, of_precision = without_single_precision(found, fresh)
        notes += of_precision
    sentences: list[Mismatch] = []
    numbers: list[object] = []
    for one in found:
        is_wording = is_sentence(one) and not changes_a_fact(one, stored, fresh)
        (sentences if is_wording else numbers).append(one)
    if release_number(then.reportgen_version) < (0, 2):
        numbers += contradictions(stored)
    tolerance = f"to a relative {RELATIVE_TOLERANCE:g} or an absolute {ABSOLUTE_TOLERANCE:g}"
    return [
        _spec(stored, fresh, stated),
        _hashed("data", then.data_sha256, now.data_sha256),
        _hashed("model", then.model_sha256, now.model_sha256),
        _libraries(stored, fresh),
        Criterion("numbers", numbers, [] if numbers else [tolerance, *notes], not_compared),
        *([_wording(sentences, stored, fresh)] if sentences and not numbers else []),
        _review(stored, fresh),
    ]


def _is_of_another_release(stored: AuditResult, fresh: AuditResult) -> bool:
    return stored.provenance.reportgen_version != fresh.provenance.reportgen_version


def _mismatches(then: BaseModel, now: BaseModel, stored: AuditResult, leave_out: set[str]) -> list[Mismatch]:
    def skips(record: BaseModel, name: str) -> bool:
        version = stored.provenance.reportgen_version
        return f"{type(record).__name__}.{name}" in leave_out or is_later_addition(record, name, version)

    return list(mismatches(then, now, skips))


def _without_corrected(
    found: list[Mismatch], stored: AuditResult, fresh: AuditResult
) -> tuple[list[Mismatch], list[str]]:
    """The mismatches that no correction accounts for, and a sentence for each correction that took some."""
    version, not_compared = stored.provenance.reportgen_version, []
    for correction in CORRECTIONS:
        if not found or release_number(version) >= release_number(correction.release):
            continue
        patterns = list(correction.places(stored, fresh))
        places = {one.place for one in found if any(is_inside(one.place, pattern) for pattern in patterns)}
        covered = [one for one in found if one.place in places]
        found = [one for one in found if one.place not in places]
        if covered:
            statuses = [one for one in covered if _changes_a_verdict(one)]
            not_compared.append(
                f"{correction.what}, which {correction.release} changed ({count(len(covered), 'value')}). "
                f"reportgen {version} can compare this.{''.join(f' {one}.' for one in statuses)}"
            )
    return found, not_compared


def _changes_a_verdict(one: Mismatch) -> bool:
    is_lone_flag = any(
        isinstance(side, Finding) and side.status == "flagged" for side in (one.stored, one.fresh)
    )
    return is_lone_flag or one.field in ("Finding.status", "GateOutcome.passed")


def _wording(sentences: list[Mismatch], stored: AuditResult, fresh: AuditResult) -> Criterion:
    if not _is_of_another_release(stored, fresh):
        return Criterion("wording", sentences)
    places = Counter(one.place.partition("[")[0].partition(".")[0] for one in sentences)
    text = (
        f"{count(len(sentences), 'sentence')} that this release words differently, in {', '.join(places)}. "
        f"reportgen {stored.provenance.reportgen_version} can compare this."
    )
    return Criterion("wording", not_compared=[text])


def _spec(stored: AuditResult, fresh: AuditResult, stated: Spec) -> Criterion:
    """A spec that was given as an object has no file to hash, so its settings alone are compared."""
    # Release 0.1.0 stored a path as it was written.
    settings = without_folders(stored.spec) if _is_of_another_release(stored, fresh) else stored.spec
    found = [
        Mismatch(f"spec.{one.place}", one.field, one.stored, one.fresh)
        for one in _mismatches(settings, fresh.spec, stored, leave_out=set())
    ]
    found, not_compared = _without_corrected(found, stored, fresh)
    notes = [
        f"Run with the stored {one.place}, {one.stored}. The default is {one.fresh}."
        for one in _mismatches(with_stored_defaults(stated, stored), stated, stored, leave_out=set())
    ]
    edited = stored.provenance.spec_name and stored.provenance.spec_sha256 != stated.origin.sha256
    in_file = ["The file has changed, but its settings have not."] if edited else []
    return Criterion("spec", found or in_file, notes, not_compared)


def _hashed(name: str, stored: str | None, fresh: str | None) -> Criterion:
    if stored != fresh:
        return Criterion(name, [f"SHA-256: stored {stored}, now {fresh}"])
    return Criterion(
        name, notes=[] if stored else ["as far as the numbers show: the result has no hash of it"]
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
    return Criterion("libraries", changes, decisive=False)


def _review(stored: AuditResult, fresh: AuditResult) -> Criterion:
    """The spec's dispositions and gate, applied again to the stored findings as on the day of the run."""
    return min(
        (_review_on(day, stored, fresh) for day in _possible_days(stored, fresh.spec)),
        key=lambda criterion: len(criterion.differences),
    )


def _possible_days(stored: AuditResult, spec: Spec) -> list[datetime.date]:
    """A report can be backdated, so its date is only the earliest, give or take a time zone."""
    today = datetime.date.today()
    earliest = min(max(stored.provenance.created.date(), datetime.date.min + _DAY) - _DAY, today)
    expiries = {one.expires for one in spec.dispositions if one.expires and earliest <= one.expires < today}
    return [earliest, *sorted(expiry + _DAY for expiry in expiries)]


def _review_on(day: datetime.date, stored: AuditResult, fresh: AuditResult) -> Criterion:
    judged = with_dispositions(stored.model_copy(update={"spec": fresh.spec}), day)
    judged = judged.model_copy(update={"gate": gate_outcome(judged)})
    found = _mismatches(stored, judged, stored, leave_out=_INPUTS)
    found, not_compared = _without_corrected(found, stored, judged)
    if _is_of_another_release(stored, fresh):
        found = [one for one in found if not is_sentence(one) or changes_a_fact(one, stored, judged)]
    notes = [
        f"The disposition for {one.finding} has expired since."
        for one in fresh.spec.dispositions
        if one.expires and day <= one.expires < datetime.date.today()
    ]
    if stored.gate and fresh.gate and stored.gate.passed and not fresh.gate.passed:
        notes.append("A run today would fail the gate.")
    return Criterion("review", found, notes, not_compared)
