"""A story's headline: the harm and whom it falls on. It holds no number and blames no input for a gap."""

from collections.abc import Sequence

from reportgen.result.audit import AuditResult
from reportgen.result.findings import Finding
from reportgen.result.traits import traits_of
from reportgen.review.stories.causes import works_against_a_group_behind
from reportgen.wording import capitalized, count, listing, shortened

_MOST_NAMED = 3
_LONGEST_GROUP_LIST = 70


def headline_of(flags: Sequence[Finding], result: AuditResult) -> str:
    lead = flags[0]
    if lead.is_noise:
        return _noise(flags, result)
    headline, second = _clause(flags, result), second_harm(flags)
    alone = len({flag.group for flag in like_the_lead(flags, result)}) == 1
    if alone and second and second.parts == lead.parts and second.check != lead.check:
        headline += f", {traits_of(second.check).also}"
    return capitalized(headline + _rows(lead, result))


def second_harm(flags: Sequence[Finding]) -> Finding | None:
    """Whatever harm leads, the reader also wants to know how often that group is favored."""
    lead = flags[0]
    about_its_group = (
        flag
        for flag in flags[1:]
        if traits_of(flag.check).also and flag.question is None and flag.table == lead.table
        if (flag.segment, flag.period) == (lead.segment, lead.period) and set(flag.parts) <= set(lead.parts)
    )
    return next(about_its_group, None)


def like_the_lead(flags: Sequence[Finding], result: AuditResult) -> list[Finding]:
    """The flags for which the lead's headline holds too."""

    def test(flag: Finding) -> tuple:
        headline = traits_of(flag.check).headline_for(flag.question)
        return flag.check, headline, flag.attribute, flag.table, flag.segment, flag.period

    same = [flag for flag in flags if test(flag) == test(flags[0])]
    if traits_of(flags[0].check).is_part_of_a_gap:
        return [flag for flag in same if works_against_a_group_behind(flag, result)] or same
    return same


def noisy_inputs(flags: Sequence[Finding], result: AuditResult) -> list[str]:
    return sorted({result.spec.label_of(flag.noise_from or flag.attribute or "") for flag in flags})


def _noise(flags: Sequence[Finding], result: AuditResult) -> str:
    labels = noisy_inputs(flags, result)
    they, s = ("they", "") if len(labels) > 1 else ("it", "s")
    return (
        f"The model takes {listing(labels)}; {they} add{s} nothing to its accuracy, "
        f"and move{s} individual results at random"
    )


def _rows(lead: Finding, result: AuditResult) -> str:
    if lead.segment is not None:
        return f" where {result.spec.label_of(result.spec.data.segment or '')} is {lead.segment}"
    if lead.period is not None:
        return f" in {lead.period}"
    return " in the recorded decisions" if lead.is_about_recorded_decisions else ""


def _clause(flags: Sequence[Finding], result: AuditResult) -> str:
    lead, traits, spec = flags[0], traits_of(flags[0].check), result.spec
    if traits.is_custom:
        titles = {one.callable.rpartition(":")[2].strip(): one.title for one in spec.custom_checks}
        return titles.get(lead.check) or lead.check.replace("_", " ")
    same, attribute = like_the_lead(flags, result), spec.label_of(lead.attribute or "")
    features, several_features = features_phrase(same, result)
    groups, several_groups = _groups(same, result)
    if features[:1].islower():  # a capital would change the name
        features = f"the input{'s' if several_features else ''} {features}"
    template = traits.headline_for(lead.question) if lead.attribute else traits.headline_without_attribute
    if not template:
        return ": ".join(filter(None, [traits.title, groups or features or attribute]))
    return template.format(
        attribute=attribute,
        features=features,
        s="" if several_features else "s",
        groups=groups,
        are="are" if several_groups else "is",
        output=result.model.output_name,
    )


def features_phrase(flags: Sequence[Finding], result: AuditResult) -> tuple[str, bool]:
    """With whether there are several."""
    distinct = list(dict.fromkeys(result.spec.label_of(flag.feature) for flag in flags if flag.feature))
    return listing(shortened(distinct, _MOST_NAMED, "other input")), len(distinct) > 1


def _groups(flags: Sequence[Finding], result: AuditResult) -> tuple[str, bool]:
    named = [(flag.attribute, flag.group) for flag in flags if flag.attribute and flag.group]
    phrases = list(dict.fromkeys(result.group_phrase(attribute, group) for attribute, group in named))
    if len(phrases) > 2 or (len(phrases) == 2 and len(listing(phrases)) > _LONGEST_GROUP_LIST):
        phrases[1:] = [count(len(phrases) - 1, f"other {result.spec.label_of(named[0][0])} group")]
    return listing(phrases), len(phrases) > 1
