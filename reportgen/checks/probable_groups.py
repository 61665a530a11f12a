"""What the checks cannot do, or cannot settle, for groups known only as probabilities."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from reportgen.checks.context import CheckContext
from reportgen.checks.custom import CheckFunction
from reportgen.checks.verdicts import not_applicable
from reportgen.result.findings import Finding
from reportgen.result.traits import Traits, traits_of
from reportgen.wording import capitalized, count, listing


def on_groups_it_can_take(context: CheckContext, check: Traits, function: CheckFunction) -> list[Finding]:
    """Runs the check. One that needs each row's group says so of the groups that are only probabilities."""
    if check.is_custom or check.takes_probabilities or not context.spec.probable_attributes:
        return function(context)
    recorded = tuple(grouping for grouping in context.scored.groupings if not grouping.probable)
    narrowed = context.once(
        ("recorded groups",), lambda: replace(context, scored=replace(context.scored, groupings=recorded))
    )
    findings = function(narrowed)
    for comparison in context.comparisons if check.covers_intersections else context.attribute_comparisons:
        if comparison.grouping.probable:
            reason = f"This needs each person’s {comparison.grouping.label}, which is only a probability."
            findings.append(not_applicable(check.id, comparison, reason))
    return findings


def limits_of_probabilities(context: CheckContext, findings: Sequence[Finding]) -> Iterator[str]:
    """Sentences for "Not tested"."""
    spec = context.spec
    yield from (grouping.hint for grouping in context.scored.attributes if grouping.hint)
    for name in spec.probable_attributes:
        label, about = spec.label_of(name), [one for one in findings if one.attribute == name]
        yield (
            f"{capitalized(label)} is known only as probabilities, so every figure by it is an estimate. "
            "Whether the probabilities fit these people was not tested."
        )
        yield from (
            one.blind_spot for one in about if one.blind_spot and traits_of(one.check).about_direct_use
        )
        if split := sum(finding.estimates_disagree for finding in about):
            yield (
                f"By {label}, {count(split, 'test')} could not be settled: one estimate is past the "
                "threshold, and the other is not."
            )
        ran = dict.fromkeys(one.check for one in findings if one.status not in ("not_applicable", "error"))
        checks = [traits_of(check) for check in ran]
        if unable := [one.title.lower() for one in checks if not (one.takes_probabilities or one.is_custom)]:
            yield f"By {label}, not checked for want of each person’s group: {listing(unable)}."
