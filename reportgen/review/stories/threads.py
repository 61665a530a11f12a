"""Which flags belong together, and which of them leads."""

from collections import defaultdict
from collections.abc import Sequence

from reportgen.result.audit import AuditResult
from reportgen.result.findings import INTERSECTION_SIGN, SEVERITIES, Finding
from reportgen.result.traits import CHECKS, traits_of
from reportgen.review.stories.causes import works_against_a_group_behind

Thread = list[Finding]
_CHECK_ORDER = {traits.id: place for place, traits in enumerate(CHECKS)}


def threads_of(result: AuditResult) -> list[Thread]:
    """The most serious first, each with its leading flag first.

    Every flag is in one thread, except a proxy that harms nobody and whose attribute has no other flag.
    """
    flags = sorted((one for one in result.findings if one.status == "flagged"), key=_seriousness)
    noise = [flag for flag in flags if flag.is_noise]
    patterns = [flag for flag in flags if not flag.is_noise]
    by_check: dict[str, Thread] = defaultdict(list)
    by_attribute: dict[str, Thread] = defaultdict(list)
    for flag in patterns:
        if flag.attribute is None or traits_of(flag.check).is_custom:
            by_check[flag.check].append(flag)
        else:
            by_attribute[_home(flag, patterns)].append(flag)
    threads = [thread for same in by_attribute.values() for thread in _of_one_attribute(same, result)]
    return sorted(filter(None, (*threads, *by_check.values(), noise)), key=lambda one: _seriousness(one[0]))


def _severity(flag: Finding) -> int:
    return SEVERITIES.index(flag.severity or "marginal")


def _role(flag: Finding) -> str:
    return traits_of(flag.check).role


def _seriousness(flag: Finding) -> tuple:
    """Among flags of one severity, the plainest comes first: a harm, on all rows, to a whole group."""
    reach = (flag.multiple or 1) * (flag.people_affected or 1) ** 0.5
    return (
        _severity(flag),
        _role(flag) != "harm",
        _role(flag) == "curve",
        flag.table is not None,
        (flag.attribute or "").count(INTERSECTION_SIGN),
        _CHECK_ORDER.get(flag.check, len(CHECKS)) if _role(flag) == "harm" else 0,
        flag.question is not None,
        -reach,
        flag.id,
    )


def _home(flag: Finding, flags: Sequence[Finding]) -> str:
    """The attribute under which a flag is told."""
    if _role(flag) == "curve":
        # Age acting differently by sex, and sex acting differently by age, are one interaction.
        pair = {flag.attribute, flag.feature}
        curves = [one for one in flags if _role(one) == "curve"]
        sides = [one.attribute for one in curves if {one.attribute, one.feature} == pair]
        used = [one.attribute for one in flags if traits_of(one.check).explains_curves]
        return next((attribute for attribute in used if attribute in sides), sides[0]) or ""
    # A harm to an intersection repeats a harm to one of its parts, if there is one.
    parts = flag.parts
    harms = (one for one in flags if _role(one) == "harm" and len(parts) > 1)
    return next((one.attribute for one in harms if (one.attribute, one.group) in parts), flag.attribute) or ""


def _of_one_attribute(flags: Thread, result: AuditResult) -> list[Thread]:
    """The measured harm leads. A finding of another kind joins it, unless it is the more severe."""
    harms = [flag for flag in flags if _role(flag) == "harm"]
    of_the_model = [flag for flag in harms if not flag.is_about_recorded_decisions]
    # A flag from a sample leads last, so that the headline does not depend on the seed.
    gap = sorted(of_the_model, key=lambda flag: traits_of(flag.check).rests_on_a_sample)
    recorded = _joined(gap, [flag for flag in harms if flag.is_about_recorded_decisions])
    uses = [flag for flag in flags if traits_of(flag.check).about_direct_use]
    use = _joined(gap, uses)
    curves = [flag for flag in flags if _role(flag) == "curve"]
    if any(traits_of(flag.check).explains_curves for flag in uses):
        curves = _joined(use, curves)

    others = [flag for flag in flags if _role(flag) == "cause" and not traits_of(flag.check).about_direct_use]
    blamed = [flag for flag in others if _can_lead(flag, result)]
    gap.extend(blamed)
    if host := gap or use:
        host.extend(flag for flag in others if not _can_lead(flag, result))
    return list({id(thread): thread for thread in (gap, recorded, use, curves)}.values())


def _can_lead(flag: Finding, result: AuditResult) -> bool:
    return not traits_of(flag.check).is_part_of_a_gap or works_against_a_group_behind(flag, result)


def _joined(host: Thread, guests: Thread) -> Thread:
    """The thread that then holds the guests."""
    if not (host and guests) or _severity(guests[0]) < _severity(host[0]):
        return list(guests)
    host.extend(guests)
    return host
