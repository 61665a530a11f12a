"""Flags with one cause, told once, and from the stored result alone. The report calls a story a matter."""

from reportgen.result.audit import AuditResult
from reportgen.result.findings import Finding, Story
from reportgen.result.traits import traits_of
from reportgen.review.stories.causes import origin_of
from reportgen.review.stories.headlines import headline_of, second_harm
from reportgen.review.stories.next_steps import next_step_of
from reportgen.review.stories.threads import threads_of


def tell_stories(result: AuditResult) -> list[Story]:
    """Most serious first."""
    return [_story(flags, result) for flags in threads_of(result)]


def _story(flags: list[Finding], result: AuditResult) -> Story:
    lead, origin = flags[0], origin_of(flags, result)
    causes = [part.feature for part in origin.causes] if origin else []
    sentences = [flag.told for flag in (lead, second_harm(flags)) if flag]
    if origin:
        # A proxy's flag is about a part of the gap, so the gap itself comes first.
        sentences.insert(0 if traits_of(lead.check).is_part_of_a_gap else len(sentences), origin.sentence)
    uses = [flag for flag in flags if traits_of(flag.check).about_direct_use]
    if uses and uses[0] is not lead and causes[:1] == [uses[0].attribute]:
        sentences.append(uses[0].told)
    return Story(
        headline=headline_of(flags, result),
        text=" ".join(sentences),
        severity=lead.severity or "marginal",
        findings=[flag.id for flag in flags],
        causes=causes,
        next_step=next_step_of(flags, causes, result),
    )
