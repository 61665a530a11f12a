"""Flags with one cause, told once. Works from the findings alone, so it can be rerun on a stored result."""

from collections.abc import Sequence

from reportgen.groups.comparisons import group_phrase
from reportgen.result.findings import INTERSECTION_SIGN, SEVERITIES, Finding, Story
from reportgen.result.traits import traits_of
from reportgen.spec import Spec
from reportgen.wording import capitalized, count, listing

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


def _role(flag: Finding) -> str:
    return traits_of(flag.check).role


def _seriousness(flag: Finding) -> tuple[int, bool, float, str]:
    """By severity; then what changes outcomes before the shape of curves; then by size and by people."""
    reach = (flag.multiple or 1) * (flag.people_affected or 1) ** 0.5
    return SEVERITIES.index(flag.severity or "marginal"), _role(flag) == "curve", -reach, flag.id


def _thread(flag: Finding, flags: Sequence[Finding]) -> _Key:
    """One for an attribute's gap with its causes, and one for its curves unless direct use explains them."""
    if _role(flag) == "custom" or flag.attribute is None:
        return "check", flag.check
    if _role(flag) == "curve":
        # Age acting differently by sex, and sex acting differently by age, are one interaction.
        pair = {flag.attribute, flag.feature}
        curves = [one for one in flags if _role(one) == "curve"]
        sides = [one.attribute for one in curves if {one.attribute, one.feature} == pair]
        explained = [one.attribute for one in flags if traits_of(one.check).explains_curves]
        used = [attribute for attribute in explained if attribute in sides]
        return "gap" if used else "curves", (used or sides)[0] or ""
    # A flag on an intersection repeats one on its parts, if there is one.
    attributes, groups = flag.attribute.split(INTERSECTION_SIGN), (flag.group or "").split(INTERSECTION_SIGN)
    parts = list(zip(attributes, groups, strict=False))
    for other in flags if len(parts) > 1 else ():
        if _role(other) in ("cause", "harm") and (other.attribute, other.group) in parts:
            return "gap", other.attribute or ""
    return "gap", flag.attribute


def _story(flags: list[Finding], spec: Spec) -> Story:
    fewest = min(_parts(flag) for flag in flags)
    main = [flag for flag in flags if _parts(flag) == fewest]
    by_check: dict[str, list[Finding]] = {}
    for flag in main:
        by_check.setdefault(flag.check, []).append(flag)
    leaders = [same[0] for same in by_check.values()]
    outcome = _harms(by_check, "decisions")[:1]
    lead = next(iter([flag for flag in leaders if _role(flag) == "cause"] or outcome or leaders))
    told = list({flag.id: flag for flag in (lead, *outcome, *leaders)}.values())[:_MOST_SENTENCES]
    return Story(
        headline=capitalized(_headline(lead, by_check, spec)),
        text=" ".join(flag.statement or flag.summary for flag in told),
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


def _harms(by_check: dict[str, list[Finding]], rests_on: str) -> list[Finding]:
    """The flags of the most serious check that found a harm in decisions, or in errors."""
    harms = (flags for flags in by_check.values() if _role(flags[0]) == "harm")
    return next((flags for flags in harms if traits_of(flags[0].check).rests_on == rests_on), [])


def _headline(lead: Finding, by_check: dict[str, list[Finding]], spec: Spec) -> str:
    headline = _clause([flag for flag in by_check[lead.check] if flag.attribute == lead.attribute], spec)
    outcomes, errors = _harms(by_check, "decisions"), _harms(by_check, "errors")
    if outcomes and _role(lead) == "cause":
        return f"{headline}, and {_clause(outcomes, spec)}"
    if outcomes and {flag.group for flag in errors} >= {flag.group for flag in outcomes}:
        pronoun = "them" if _groups(outcomes, spec)[1] else "it"
        return f"{headline}, and {_clause(errors, spec, pronoun)}"
    return headline


def _clause(flags: list[Finding], spec: Spec, pronoun: str = "") -> str:
    """The headline of one check, filled in from its flags."""
    lead, traits = flags[0], traits_of(flags[0].check)
    if traits.is_custom:
        titles = {one.callable.rpartition(":")[2].strip(): one.title for one in spec.custom_checks}
        return titles.get(lead.check) or lead.check.replace("_", " ")
    attribute = spec.label_of(lead.attribute or "")
    (features, several_features), (groups, several_groups) = _features(flags, spec), _groups(flags, spec)
    if features[:1].islower():  # a capital would change the name
        features = f"the input{'s' if several_features else ''} {features}"
    template = traits.headline if lead.attribute else traits.headline_without_attribute
    if not template:
        return ": ".join(filter(None, [traits.title, groups or features or attribute]))
    return template.format(
        attribute=attribute,
        features=features,
        s="" if several_features else "s",
        groups=pronoun or groups,
        are="are" if several_groups else "is",
        region=f" ({lead.region.label})" if lead.region and lead.region.label else "",
    )
