"""What holds within any result of release 0.1. It guards the parts that a rerun cannot confirm."""

from collections import Counter
from collections.abc import Iterator

from reportgen.result.audit import AuditResult
from reportgen.result.findings import SEVERITIES, Finding
from reportgen.result.traits import traits_of
from reportgen.review.verify.sentences import quotes_only


def contradictions(result: AuditResult) -> Iterator[str]:
    for finding in result.findings:
        if _is_clear_past_its_threshold(finding):
            yield f"findings[{finding.id}]: stored as clear, with an estimate past its threshold"
    flags = {finding.id: finding for finding in result.findings if finding.status == "flagged"}
    told = Counter(id for story in result.stories for id in story.findings)
    yield from (f"stories: {id} is told, and is no flag" for id in told if id not in flags)
    yield from (f"stories: the flag {id} is not told" for id in flags if id not in told)
    for number, story in enumerate(result.stories):
        own = [flags[id] for id in story.findings if id in flags]
        if story.severity not in [flag.severity for flag in own] or any(
            SEVERITIES.index(flag.severity or "marginal") < SEVERITIES.index(story.severity) for flag in own
        ):
            yield f"stories[{number}].severity: stored {story.severity}, which is not that of its worst flag"
        if not quotes_only(story.text, [flag.model_dump(exclude={"chart"}) for flag in own]):
            yield f"stories[{number}].text: it has a number that none of its flags has"


def _is_clear_past_its_threshold(finding: Finding) -> bool:
    """Only for the harms, since a cause can be cleared by a second condition, as a proxy is by its AUC."""
    value, threshold = finding.estimate.value, finding.threshold
    if finding.status != "clear" or traits_of(finding.check).role != "harm":
        return False
    if value is None or threshold is None:
        return False
    return value < threshold if finding.lower_is_worse else value > threshold
