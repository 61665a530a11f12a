"""A finding names its group and segment by their labels, and its id by the data's values, which stay."""

from collections.abc import Sequence

from reportgen.data.groups import Grouping
from reportgen.data.slices import written_segments
from reportgen.intake.scored_data import ScoredData
from reportgen.result.findings import Finding, finding_id


def with_written_ids(findings: list[Finding], scored: ScoredData) -> list[Finding]:
    """For a built-in check, which knows groups and segments by their labels."""
    by_name = {grouping.name: grouping for grouping in scored.groupings}
    segments = written_segments(scored.spec, scored.tally.slices)

    def renamed(finding: Finding) -> Finding:
        if (grouping := by_name.get(finding.attribute or "")) is None:
            return finding
        group = finding.group and grouping.written(finding.group)
        segment = finding.segment and segments.get(finding.segment, finding.segment)
        if (group, segment) == (finding.group, finding.segment):
            return finding
        subject = finding.feature, group, finding.question, segment
        return finding.model_copy(update={"id": finding_id(finding.check, grouping.parts, *subject)})

    return [renamed(finding) for finding in findings]


def with_labeled_groups(findings: list[Finding], groupings: Sequence[Grouping]) -> list[Finding]:
    """For a custom check, which knows groups as the data has them."""
    labels = {(g.name, written): label for g in groupings for label, written in g.written_names.items()}

    def renamed(finding: Finding) -> Finding:
        names = {"group": finding.group, "reference": finding.reference}
        return finding.model_copy(
            update={
                key: labels.get((finding.attribute or "", name or ""), name) for key, name in names.items()
            }
        )

    return [renamed(finding) for finding in findings]
