"""What the officer who signs can do about a story. A flag's own next step is for the model's builders."""

from collections.abc import Sequence

from reportgen.result.audit import AuditResult
from reportgen.result.findings import Finding
from reportgen.result.refits import GapToClose
from reportgen.result.traits import traits_of
from reportgen.review.stories.headlines import features_phrase, like_the_lead, noisy_inputs
from reportgen.wording import listing

_ASK = "Ask the model’s owner"
_ASK_OF_SCORES = "Ask whoever supplies the scores"
_MOST_NAMED = 2
_WORTH_ADOPTING = 0.1  # a gain in the impact ratio


def next_step_of(flags: Sequence[Finding], causes: Sequence[str], result: AuditResult) -> str | None:
    lead, traits, label = flags[0], traits_of(flags[0].check), result.spec.label_of
    if traits.is_custom:
        return lead.next_step
    if lead.is_noise:
        return f"{_ASK} to take {listing(noisy_inputs(flags, result))} out of the model."
    if lead.is_about_recorded_decisions:
        return "Have a sample of this group’s files reviewed beside like files of the reference group."
    if any(traits_of(flag.check).request == "" for flag in flags) and (causes or not traits.request):
        return _for_a_gap(flags, causes, result)
    features = features_phrase(like_the_lead(flags, result), result)[0]
    request = (
        traits.request if lead.attribute else "to explain or correct the way that the model uses {features}"
    )
    ask = _ASK_OF_SCORES if result.overview is None else _ASK
    return f"{ask} {request.format(attribute=label(lead.attribute or ''), features=features)}."


def gaps_to_close(flags: Sequence[Finding], result: AuditResult) -> list[GapToClose]:
    """What the search for an alternative found for the story's groups, the lead's first."""
    gaps = result.alternatives.gaps if result.alternatives else []
    by_group = {(gap.attribute, gap.group): gap for gap in gaps}
    groups = dict.fromkeys(part for flag in flags for part in ((flag.attribute, flag.group), *flag.parts))
    return [by_group[group] for group in groups if group in by_group]


def _for_a_gap(flags: Sequence[Finding], causes: Sequence[str], result: AuditResult) -> str:
    if result.overview is None:
        return f"{_ASK_OF_SCORES} what causes this gap, and for evidence that it is needed."
    if alternative := _alternative(flags, result):
        return f"{_ASK} to adopt {alternative}, or to say in writing why it would not do."
    attributes = [attribute for attribute, _ in flags[0].parts]
    used = [flag.attribute for flag in flags if traits_of(flag.check).about_direct_use]
    direct = next(
        (name for name in causes if name in used or (name == causes[0] and name in attributes)), None
    )
    others = [result.spec.label_of(name) for name in causes if name != direct][:_MOST_NAMED]
    requests = [f"which rule allows the use of {result.spec.label_of(direct)}"] if direct else []
    if others and not (direct and direct == causes[0]):
        requests.append(f"why {listing(others)} {'are' if others[1:] else 'is'} needed")
    requests = requests or ["what causes this gap"]
    if len(requests) == 1 and result.alternatives is None:
        requests.append("whether a model with a smaller gap would do as well")
    return f"{_ASK} {', and '.join(requests)}."


def _alternative(flags: Sequence[Finding], result: AuditResult) -> str | None:
    """Of the chosen candidate and the best one without an input, that which helps the lead's group most."""
    gap = next(iter(gaps_to_close(flags, result)), None)
    if gap is None or result.alternatives is None:
        return None
    gains = {
        candidate.label: ratio.change.low
        for candidate in result.alternatives.candidates
        if candidate.name in (result.alternatives.chosen, gap.best_drop)
        if candidate.standing in ("chosen", "eligible")
        for ratio in candidate.groups
        if (ratio.attribute, ratio.group) == (gap.attribute, gap.group) and (ratio.change.low or 0) > 0
        if (ratio.change.value or 0) >= _WORTH_ADOPTING
    }
    return f"the alternative “{max(gains, key=lambda label: gains[label] or 0)}”" if gains else None
