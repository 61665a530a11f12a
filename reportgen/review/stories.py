"""Flags with one cause, told once. Works from the findings alone, so it can be rerun on a stored result."""

from collections.abc import Sequence

from reportgen.checks.verdicts import brief, capitalized
from reportgen.groups.comparisons import group_phrase
from reportgen.result.findings import INTERSECTION_SIGN, SEVERITIES, Finding, Story
from reportgen.spec import Spec
from reportgen.wording import count, listing

# In the order of telling: causes, then what comes of them.
_CAUSES = ("adverse_trend", "direct_effect", "proxy")
_RESULTS = ("outcome_disparity", "error_disparity")
_CURVES = ("subgroup_divergence", "erratic_response")
_MOST_NAMED = 3
_MOST_SENTENCES = 2
_LONGEST_GROUP_LIST = 50

_Key = tuple[str, str]


def tell_stories(findings: Sequence[Finding], spec: Spec) -> list[Story]:
    """Most serious first. Every flag is in exactly one story."""
    flags = sorted((finding for finding in findings if finding.status == "flagged"), key=_seriousness)
    threads: dict[_Key, list[Finding]] = {}
    for flag in flags:
        threads.setdefault(_thread(flag, flags), []).append(flag)
    return [_story(thread, spec) for thread in threads.values()]


def _seriousness(flag: Finding) -> tuple[int, bool, float, str]:
    """By severity; then what changes outcomes before the shape of curves; then by size and by people."""
    reach = (flag.multiple or 1) * (flag.people_affected or 1) ** 0.5
    return SEVERITIES.index(flag.severity or "marginal"), flag.check in _CURVES, -reach, flag.id


def _thread(flag: Finding, flags: Sequence[Finding]) -> _Key:
    """One for an attribute's gap with its causes, and one for its curves unless direct use explains them."""
    if flag.check not in (*_CAUSES, *_RESULTS, *_CURVES):
        return "custom", flag.check
    if flag.attribute is None:
        return "expectation", ""
    if flag.check in _CURVES:
        # Age acting differently by sex, and sex acting differently by age, are one interaction.
        pair = {flag.attribute, flag.feature}
        sides = [
            one.attribute for one in flags if one.check in _CURVES and {one.attribute, one.feature} == pair
        ]
        used = [one.attribute for one in flags if one.check == "direct_effect" and one.attribute in sides]
        return "gap" if used else "curves", (used or sides)[0] or ""
    # A flag on an intersection repeats one on its parts, if there is one.
    parts = list(
        zip(
            flag.attribute.split(INTERSECTION_SIGN), (flag.group or "").split(INTERSECTION_SIGN), strict=False
        )
    )
    for other in flags if len(parts) > 1 else ():
        if other.check in (*_CAUSES, *_RESULTS) and (other.attribute, other.group) in parts:
            return "gap", other.attribute or ""
    return "gap", flag.attribute


def _story(flags: list[Finding], spec: Spec) -> Story:
    fewest = min(_parts(flag) for flag in flags)
    main = [flag for flag in flags if _parts(flag) == fewest]
    by_check: dict[str, list[Finding]] = {}
    for flag in main:
        by_check.setdefault(flag.check, []).append(flag)
    leaders = [same[0] for same in by_check.values()]
    outcome = [flag for flag in leaders if flag.check == "outcome_disparity"]
    lead = next(iter([flag for flag in leaders if flag.check in _CAUSES] or outcome or leaders))
    told = list({flag.id: flag for flag in (lead, *outcome, *leaders)}.values())[:_MOST_SENTENCES]
    return Story(
        headline=capitalized(_headline(lead, by_check, spec)),
        text=" ".join(brief(flag) for flag in told),
        severity=flags[0].severity or "marginal",
        findings=[lead.id, *(flag.id for flag in flags if flag is not lead)],
        next_step=lead.next_step,
    )


def _parts(flag: Finding) -> int:
    return (flag.attribute or "").count(INTERSECTION_SIGN)


def _features(flags: Sequence[Finding], spec: Spec) -> tuple[str, bool]:
    """As a phrase, and whether there are several."""
    distinct = list(dict.fromkeys(spec.label_of(flag.feature) for flag in flags if flag.feature))
    if len(distinct) > _MOST_NAMED:
        distinct[_MOST_NAMED - 1 :] = [count(len(distinct) - _MOST_NAMED + 1, "other input")]
    return listing(distinct), len(distinct) > 1


def _groups(flags: Sequence[Finding], spec: Spec) -> tuple[str, bool]:
    named = [(flag.attribute, flag.group) for flag in flags if flag.attribute and flag.group]
    phrases = list(dict.fromkeys(group_phrase(name, spec.label_of(name), group) for name, group in named))
    if len(phrases) > 1 and len(listing(phrases)) > _LONGEST_GROUP_LIST:
        return f"{len(phrases)} {spec.label_of(named[0][0])} groups", True
    return listing(phrases), len(phrases) > 1


def _headline(lead: Finding, by_check: dict[str, list[Finding]], spec: Spec) -> str:
    flags = [flag for flag in by_check[lead.check] if flag.attribute == lead.attribute]
    outcomes = by_check.get("outcome_disparity", [])
    attribute = spec.label_of(lead.attribute or "")
    features, several = _features(flags, spec)
    groups, s = _groups(flags, spec)[0], "" if several else "s"
    if features[:1].islower():  # a capital would change the name
        features = f"the input{'s' if several else ''} {features}"
    behind, many_behind = _groups(outcomes, spec)
    less_often = f"{behind} {'are' if many_behind else 'is'} favored less often"
    if lead.check in _CAUSES and lead.attribute:
        cause = {
            "adverse_trend": lead.region.label if lead.region else "",
            "direct_effect": f"changing only {attribute} changes the result",
            "proxy": f"{features} stand{s} in for {attribute}",
        }[lead.check]
        if lead.check == "adverse_trend":
            cause = f"the model marks people down by {attribute}" + (f" ({cause})" if cause else "")
        return f"{cause}, and {less_often}" if outcomes else cause
    erred = {flag.group for flag in by_check.get("error_disparity", [])}
    if outcomes and erred >= {flag.group for flag in outcomes}:
        return f"{less_often}, and the model’s errors fall more heavily on {'them' if many_behind else 'it'}"
    titles = {one.callable.rpartition(":")[2].strip(): one.title for one in spec.custom_checks}
    return {
        "adverse_trend": f"{features} move{s} the result in the opposite direction to that expected",
        "outcome_disparity": less_often,
        "error_disparity": f"the model’s errors fall more heavily on {groups}",
        "subgroup_divergence": f"{features} count{s} differently for {groups}",
        "erratic_response": f"the result zigzags with {features} for some people in {groups}",
    }.get(lead.check, titles.get(lead.check) or lead.check.replace("_", " "))
