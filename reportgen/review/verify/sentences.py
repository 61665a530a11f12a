"""Telling a sentence that another release words differently from one whose facts were edited."""

import re
from collections.abc import Iterator
from typing import Any

from reportgen.result.audit import AuditResult
from reportgen.result.groups import GapBreakdown, GroupRow
from reportgen.review.verify.mismatches import Mismatch

# The fields that hold the product's own prose. Every other text is a result: a name, a status, a decision.
SENTENCES = {
    "AttributeSummary": ("reference_reason", "notes"),
    "AuditResult": ("not_tested",),
    "Caveat": ("text",),
    "Chart": ("x_label", "y_label"),
    "CheckRun": ("title", "asks", "reason"),
    "DataRecord": ("repairs", "notes"),
    "DecisionRule": ("text",),
    "Effect": ("reading", "notes"),
    "Estimate": ("reason",),
    "Finding": ("measure", "threshold_source", "summary", "statement", "details", "next_step", "untested"),
    "GateOutcome": ("rules", "untested", "notes"),
    "GroupRow": ("note",),
    "IceSplit": ("text",),
    "LeftOut": ("reason",),
    "Metric": ("label",),
    "ModelRecord": ("description", "notes"),
    "Overview": ("sampling",),
    "PairEffect": ("reading", "notes"),
    "Region": ("label",),
    "RuleItem": ("asks", "answer"),
    "RuleTable": ("as_of", "basis", "not_covered"),
    "Skipped": ("reason",),
    "Story": ("headline", "text", "next_step"),
}
_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")


def is_sentence(mismatch: Mismatch) -> bool:
    kind, _, name = mismatch.field.partition(".")
    return name in SENTENCES.get(kind, ())


def changes_a_fact(mismatch: Mismatch, stored: AuditResult, fresh: AuditResult) -> bool:
    """Whether the stored sentence has a number or a name that rewording cannot account for."""
    if not isinstance(mismatch.stored, str):
        return False
    names = {row.group for row in (*stored.groups, *fresh.groups)}
    names |= {fresh.spec.label_of(name) for name in (*fresh.model.inputs, *fresh.spec.sensitive_attributes)}
    then, now = mismatch.stored, mismatch.fresh
    if isinstance(now, str) and _blanked(then, names) == _blanked(now, names):
        return not _differ_only_in_rounding(then, now)
    if mismatch.field not in ("Finding.summary", "Finding.statement"):
        return False
    sources = [finding for finding in fresh.findings if mismatch.place.startswith(f"findings[{finding.id}].")]
    subjects = {(one.attribute, group) for one in sources for group in (one.group, one.reference)}
    tables: list[GroupRow | GapBreakdown] = [*fresh.groups, *fresh.gaps]
    rows = [row for row in tables if (row.attribute, row.group) in subjects]
    curves = {"chart", "ratio_by_threshold", "calibration"}  # their many points would match any number
    facts = [record.model_dump(exclude=curves) for record in (*sources, *rows)]
    return not quotes_only(mismatch.stored, facts)


def _differ_only_in_rounding(then: str, now: str) -> bool:
    if _NUMBER.sub("_", then) != _NUMBER.sub("_", now):
        return False
    pairs = zip(_NUMBER.findall(then), _NUMBER.findall(now), strict=True)
    return all(quotes_only(*sorted(pair, key=len)) for pair in pairs)


def quotes_only(sentence: str, facts: Any) -> bool:
    """Whether each number in the sentence is among the facts, rounded or as a percentage."""
    known = [value * scale for value in _numbers_in(facts) for scale in (1, 100)]
    for text in _NUMBER.findall(sentence):
        rounding = 0.5001 * 10 ** -len(text.partition(".")[2])
        if not any(abs(float(text.replace(",", "")) - value) <= rounding for value in known):
            return False
    return True


def _numbers_in(facts: Any) -> Iterator[float]:
    if isinstance(facts, dict | list | tuple):
        for part in facts.values() if isinstance(facts, dict) else facts:
            yield from _numbers_in(part)
    elif isinstance(facts, str):
        yield from (float(text.replace(",", "")) for text in _NUMBER.findall(facts))
    elif isinstance(facts, int | float) and not isinstance(facts, bool):
        yield abs(facts)


def _blanked(sentence: str, names: set[str]) -> str:
    either = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return _NUMBER.sub("_", re.sub(rf"(?<!\w)({either})(?!\w)", "_", sentence) if names else sentence)
