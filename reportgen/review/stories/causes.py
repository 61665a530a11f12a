"""Where a story's gap comes from: the inputs that widen it, by size."""

from collections.abc import Sequence
from dataclasses import dataclass

from reportgen.result.audit import AuditResult
from reportgen.result.base import Estimate
from reportgen.result.findings import Finding
from reportgen.result.groups import Contribution, GapBreakdown
from reportgen.result.traits import traits_of
from reportgen.wording import count, listing

_LEAST_SHARE = 0.05  # of the gap
_MOST_NAMED = 3


@dataclass(frozen=True)
class Origin:
    gap: GapBreakdown
    causes: list[Contribution]
    """Largest first."""
    sentence: str


def origin_of(flags: Sequence[Finding], result: AuditResult) -> Origin | None:
    """Null unless the story is about a group whose average output is worse than its reference's."""
    lead, traits = flags[0], traits_of(flags[0].check)
    is_about_a_gap = traits.role == "harm" or traits.is_part_of_a_gap
    if not is_about_a_gap or lead.is_about_recorded_decisions:
        return None
    # Gaps are broken down for single attributes, so an intersection takes that of its flagged part.
    flagged = {(flag.attribute, flag.group) for flag in flags}
    gaps = (_gap_of(part, result) for part in lead.parts if part in flagged)
    gap = next((gap for gap in gaps if gap and _is_against(gap.gap, result)), None)
    if gap is None:
        return None
    least = _LEAST_SHARE * _size(gap.gap)
    widening = [part for part in gap.contributions if _is_against(part.estimate, result)]
    causes = [part for part in widening if _size(part.estimate) >= least or part.feature == gap.attribute]
    causes.sort(key=lambda part: -_size(part.estimate))
    opening = "Over all rows, the average" if lead.table else "The average"
    sentence = f"{opening} {_whole(gap, result)}{_parts(gap, causes, result)}."
    if gap.gap_weighted:
        weighted = result.model.units.amount(_size(gap.gap_weighted))
        sentence += f" That is by regression; the weighted estimate of the gap is {weighted}."
    return Origin(gap, causes, sentence)


def works_against_a_group_behind(proxy: Finding, result: AuditResult) -> bool:
    """Whether the flag's group is worse off, and its input is one of the reasons."""
    gap = _gap_of((proxy.attribute, proxy.group), result)
    if gap is None or not _is_against(gap.gap, result):
        return False
    parts = (part.estimate for part in gap.contributions if part.feature == proxy.feature)
    return any(_is_against(estimate, result) for estimate in parts)


def _gap_of(group: tuple[str | None, str | None], result: AuditResult) -> GapBreakdown | None:
    return next((gap for gap in result.gaps if (gap.attribute, gap.group) == group), None)


def _size(estimate: Estimate) -> float:
    return abs(estimate.value or 0)


def _is_against(change: Estimate, result: AuditResult) -> bool:
    """Whether a difference in output is on the unfavorable side, with its whole interval."""
    if change.low is None or change.high is None:
        return False
    return change.low > 0 if result.decision.favorable == "low" else change.high < 0


def _whole(gap: GapBreakdown, result: AuditResult) -> str:
    units, way = result.model.units, "higher" if result.decision.favorable == "low" else "lower"
    who, whom = (result.group_phrase(gap.attribute, group) for group in (gap.group, gap.reference))
    return f"{units.name} is {units.amount(_size(gap.gap))} {way} for {who} than for {whom}"


def _parts(gap: GapBreakdown, causes: Sequence[Contribution], result: AuditResult) -> str:
    if not causes:
        return ", and no single input is shown to account for much of that"
    units, whole = result.model.units, _size(gap.gap)
    named = [part for part in causes if part in causes[:_MOST_NAMED] or part.feature == gap.attribute]
    if len(causes) == len(named) + 1:
        named = list(causes)
    (first, first_size), *others = (
        (f"{part.label} itself" if part.feature == gap.attribute else part.label, _size(part.estimate))
        for part in named
    )
    if units.amount(first_size) == units.amount(whole):
        share = f"about all of the {units.amount(whole)}"
    elif first_size > whole:
        share = f"{units.amount(first_size)} (more than the whole gap)"
    else:
        share = f"{units.bare_amount(first_size)} of the {units.amount(whole)}"
    clauses = [f"{first} accounts for {share}"]
    clauses += [f"{label} for {units.bare_amount(size)}" for label, size in others]
    if rest := [_size(part.estimate) for part in causes if part not in named]:
        clauses.append(f"{count(len(rest), 'other input')} for {units.bare_amount(sum(rest))}")
    surplus = sum(_size(part.estimate) for part in causes) - whole
    offset = f"; the rest of the model takes back {units.bare_amount(surplus)}"
    return f": {listing(clauses)}{offset if surplus > _LEAST_SHARE * whole else ''}"
