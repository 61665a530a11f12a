"""Which flags are new, changed or gone. A flag is cleared only if the same test is now clear."""

from collections import Counter
from typing import get_args

from reportgen.result.audit import AuditResult
from reportgen.result.comparison import Change, FlagChange, Transition
from reportgen.result.findings import SEVERITIES, Finding
from reportgen.result.traits import traits_of
from reportgen.review.compare.comparability import AuditPair, change_between, short_listing

_QUESTIONS = {"low_end": "at the low end"}
_DISPOSITION_WORDS = {
    None: "without a disposition",
    "expired": "past its disposition’s expiry",
    "to_fix": "to be fixed",
}


def flag_changes(audits: AuditPair) -> list[FlagChange]:
    changes = [
        _flag_change(old, new, audits)
        for old, new in _paired(audits)
        if any(finding and finding.status == "flagged" for finding in (old, new))
    ]
    return sorted(changes, key=_order)


def transitions(audits: AuditPair) -> list[Transition]:
    moves = Counter(
        (old.status if old else None, new.status if new else None) for old, new in _paired(audits)
    )
    return [Transition(old=old, new=new, findings=findings) for (old, new), findings in moves.items()]


def _paired(audits: AuditPair) -> list[tuple[Finding | None, Finding | None]]:
    old, new = ({_subject(finding): finding for finding in audit.findings} for audit in audits)
    return [(old.get(subject), new.get(subject)) for subject in new | old]


def _subject(finding: Finding) -> str:
    """A wrong refusal is a false positive for a probability of default, and a false negative for points."""
    if finding.check != "error_disparity":
        return finding.id
    return finding.id.replace("false_positive_rate", "false_negative_rate")


def _order(change: FlagChange) -> tuple[int, int, float, str]:
    flag = next(f for f in (change.new, change.old) if f and f.severity)
    severity = SEVERITIES.index(flag.severity or "marginal")
    return get_args(Change).index(change.change), severity, -(flag.multiple or 0), change.id


def _flag_change(old: Finding | None, new: Finding | None, audits: AuditPair) -> FlagChange:
    unlike = _why_unlike(old, new, audits) if old and new else ""
    change: Change
    if old and old.status == "flagged" and new and new.status == "flagged":
        change, text = _remaining(old, new, unlike)
    elif old and old.status == "flagged":
        change, text = _gone(old, new, unlike, audits)
    else:
        change, text = "new", _arrived(old, new, unlike)
    either = next(finding for finding in (new, old) if finding)
    return FlagChange(
        id=either.id,
        title=_title(either, audits),
        change=change,
        text=f"{text} {unlike}".strip(),
        old=old and old.model_copy(update={"chart": None}),
        new=new and new.model_copy(update={"chart": None}),
    )


def _title(finding: Finding, audits: AuditPair) -> str:
    attribute = finding.attribute and audits.label(finding.attribute)
    who = f"{finding.group} ({attribute})" if finding.group and attribute else finding.group or attribute
    what = finding.feature and finding.feature != finding.attribute and audits.label(finding.feature)
    question = finding.question and _QUESTIONS.get(finding.question, finding.question.replace("_", " "))
    about = ", ".join(part for part in (what, who, question, finding.segment) if part)
    return audits.check_title(finding.check) + (f": {about}" if about else "")


def _why_unlike(old: Finding, new: Finding, audits: AuditPair) -> str:
    """Why the two findings do not answer the same question, if they do not."""
    if {old.status, new.status} & {"not_applicable", "error"}:
        return ""
    if old.reference and new.reference and old.reference != new.reference:
        return f"The group was compared with {old.reference}, and now is with {new.reference}."
    traits = traits_of(old.check)
    if old.check == "controlled_disparity" and {*audits.old.spec.controls} != {*audits.new.spec.controls}:
        return "The two audits allow for different controls."
    if old.table == "segments" and audits.old.spec.data.segment != audits.new.spec.data.segment:
        return "The two audits divide the rows into different segments."
    if old.is_about_recorded_decisions:
        was, now = (audit.spec.data.decision for audit in audits)
        return "" if was == now else "The two audits read the recorded decisions differently."
    if traits.rests_on in ("decisions", "errors") and not audits.same_rate:
        return "The two audits do not mean the same by a favorable decision."
    if traits.rests_on == "errors" and not (audits.same_outcome and old.question == new.question):
        return "The two audits measure errors against different outcomes."
    if old.unit != new.unit or (old.unit == "output" and not audits.same_output):
        return "The two estimates are of different outputs."
    if traits.directional and audits.old.decision.favorable != audits.new.decision.favorable:
        return "The two audits watch for trends in opposite directions."
    if old.check == "adverse_trend" and _watched_for(old, audits.old) != _watched_for(new, audits.new):
        return "The two audits watch for different trends."
    return ""


def _watched_for(trend: Finding, audit: AuditResult) -> object:
    if attribute := audit.spec.sensitive_attributes.get(trend.attribute or ""):
        return attribute.protected, attribute.protected_from
    return audit.spec.feature_options(trend.feature or "").expect_output


def _remaining(old: Finding, new: Finding, unlike: str) -> tuple[Change, str]:
    texts = []
    if old.severity != new.severity:
        texts.append(f"Its severity went from {old.severity} to {new.severity}.")
    judgements = (old.disposition, new.disposition)
    states = [("expired" if one.expired else one.decision) if one else None for one in judgements]
    if states[0] != states[1]:
        was, now = (_DISPOSITION_WORDS.get(state, state) for state in states)
        texts.append(f"It was {was}, and now is {now}.")
    if texts or unlike:
        return "changed", " ".join(texts) or "It is flagged in both audits."
    return "unchanged", "It is flagged in both audits, with the same severity."


def _gone(old: Finding, new: Finding | None, unlike: str, audits: AuditPair) -> tuple[Change, str]:
    is_tested = new is not None and new.status != "not_applicable"
    if not is_tested and (dropped := _dropped_input(old, audits.old, audits.new)):
        return "lapsed", f"The new model has no input named {audits.label(dropped)}. {_successors(audits)}"
    if new is None:
        return "lapsed", f"The new audit does not test this. {_why_untested(old, audits)}".strip()
    if new.status == "not_applicable":
        return "lapsed", f"The new audit does not test this. {new.summary}"
    if new.status == "error":
        return "lapsed", "The new test failed to run."
    if not unlike and _thresholds_differ(old, new) and _is_past(new, old) and not _is_past(new, new):
        return "lapsed", "The threshold moved, and the new estimate is still past the old one."
    if new.status == "inconclusive":
        return "lapsed", "It is no longer flagged, but the new test is inconclusive."
    if unlike:
        return "lapsed", "The new test is clear, but of another question."
    return "cleared", "The new test is clear."


def _arrived(old: Finding | None, new: Finding | None, unlike: str) -> str:
    if old is None or old.status in ("not_applicable", "error"):
        return "The old audit did not test this."
    if new and not unlike and _thresholds_differ(old, new) and not _is_past(new, old):
        return "The threshold moved: the new estimate is not past the old one."
    return f"The old test was {old.status}."


def _dropped_input(flag: Finding, old: AuditResult, new: AuditResult) -> str | None:
    """The input that the flag is about, if the new model does not use it."""
    column = flag.feature or flag.attribute
    dropped = new.overview is not None and column in old.model.columns - new.model.columns
    return column if dropped and traits_of(flag.check).about_an_input else None


def _successors(audits: AuditPair) -> str:
    """Results hold no rows, so they cannot tell a dropped input from a renamed one."""
    if added := [
        audits.label(name) for name in audits.new.model.inputs if name not in audits.old.model.inputs
    ]:
        return f"It now uses {short_listing(added)}, which may hold the same information."
    return "The test could not be repeated, and other inputs may hold the same information."


def _why_untested(flag: Finding, audits: AuditPair) -> str:
    new = audits.new
    if reason := next((run.reason for run in new.checks if run.check == flag.check and run.reason), None):
        return reason
    if flag.attribute and flag.attribute not in (summary.attribute for summary in new.attributes):
        return f"It has no groups by {audits.label(flag.attribute)}."
    if flag.group and flag.group not in (row.group for row in new.groups if row.attribute == flag.attribute):
        return "It has no such group."
    return ""


def _thresholds_differ(old: Finding, new: Finding) -> bool:
    """Whether they are different thresholds for one measure, so that the new estimate compares with both."""
    if new.estimate.value is None or old.threshold is None or new.threshold is None:
        return False
    is_alike = (old.measure, old.unit) == (new.measure, new.unit)
    return is_alike and bool(change_between(old.threshold, new.threshold))


def _is_past(finding: Finding, judge: Finding) -> bool:
    """Whether the finding's estimate is past the threshold of `judge`."""
    value, threshold = finding.estimate.value or 0, judge.threshold or 0
    return value < threshold if judge.lower_is_worse else value > threshold
