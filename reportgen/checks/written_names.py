"""A finding names its group by its label, and its id by the data's own value, so that labels can change."""

from collections.abc import Sequence

from reportgen.data.groups import Grouping
from reportgen.result.findings import Finding, finding_id


def with_written_ids(findings: list[Finding], groupings: Sequence[Grouping]) -> list[Finding]:
    """For a built-in check, which knows groups by their labels."""
    by_name = {grouping.name: grouping for grouping in groupings}

    def renamed(finding: Finding) -> Finding:
        grouping = by_name.get(finding.attribute or "")
        if not (grouping and finding.group and finding.group in grouping.written_names):
            return finding
        subject = finding.feature, grouping.written(finding.group), finding.question, finding.segment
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
