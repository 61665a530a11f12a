"""A grouping with its groups' statistics and its reference, and the comparisons that follow from them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from reportgen.arrays import Mask
from reportgen.checks.verdicts import Pending, Untried
from reportgen.data.groups import Grouping, is_age
from reportgen.groups.statistics import GroupStatistics
from reportgen.result.findings import INTERSECTION_SIGN, Finding, finding_id
from reportgen.spec import Spec
from reportgen.stats import MIN_ROWS

MIN_REFERENCE_SHARE = 0.02
_BARE_ANSWERS = {"true", "false", "yes", "no", "y", "n"}


def group_phrase(attribute: str, label: str, group: str) -> str:
    """A group as the subject of a sentence: "the Black group", "the group aged under 40"."""
    parts = group.split(INTERSECTION_SIGN) if INTERSECTION_SIGN in attribute else [group]
    if any(part.casefold() in _BARE_ANSWERS or (part.isdigit() and len(parts) > 1) for part in parts):
        return f"the group with {label} “{group}”"
    if len(parts) == 1 and group.removeprefix("under ").lstrip("−-")[:1].isdigit():
        return f"the group aged {group}" if is_age(attribute) else f"the group with {label} {group}"
    return f"the {group} group"


def is_small(cells: GroupStatistics) -> bool:
    return round(cells.effective_rows) < MIN_ROWS


@dataclass(frozen=True)
class Panel:
    grouping: Grouping
    cells: list[GroupStatistics]  # by group
    unknown: GroupStatistics
    reference: int  # what findings compare with
    divisor: int  # what the table's impact ratios divide by: the reference, unless a profile says otherwise
    reason: str  # for the divisor
    picked: bool  # the reference was chosen for its rate

    @classmethod
    def of(cls, spec: Spec, grouping: Grouping, everyone: GroupStatistics) -> "Panel":
        unknown, *cells = everyone.split(grouping.name, len(grouping.groups))
        codes = range(len(cells))

        def highest(among: list[int]) -> int:
            return max(among, key=lambda code: (cells[code].selection_rate.value, cells[code].rows))

        if not cells:
            return cls(grouping, cells, unknown, -1, -1, "No row has a known group.", False)
        largest = max(codes, key=lambda code: cells[code].rows)
        sizable = [code for code in codes if not is_small(cells[code])]
        if spec.profile == "nyc-ll144":
            divisor = highest(list(codes))
            reason = "It has the highest rate, which Local Law 144 divides by."
            return cls(grouping, cells, unknown, highest(sizable or [divisor]), divisor, reason, True)
        if (named := grouping.named_reference) is not None:
            return cls(grouping, cells, unknown, named, named, "The spec names it.", False)
        eligible = [code for code in sizable if cells[code].rows / everyone.rows >= MIN_REFERENCE_SHARE]
        if not eligible:
            reason = "It is the largest group; none has both 30 rows and 2% of the data."
            return cls(grouping, cells, unknown, largest, largest, reason, False)
        reason = "It has the highest favorable rate among the groups with 30 rows and 2% of the data."
        return cls(grouping, cells, unknown, highest(eligible), highest(eligible), reason, True)

    def phrase(self, code: int) -> str:
        return group_phrase(self.grouping.name, self.grouping.label, self.grouping.groups[code])

    def contrasts(self) -> Iterator["Contrast"]:
        return (Contrast(self, code) for code in range(len(self.cells)) if code != self.reference)

    def not_applicable(
        self,
        check: str,
        reason: str,
        feature: str | None = None,
        group: str | None = None,
        question: str | None = None,
    ) -> Finding:
        return Finding(
            id=finding_id(check, self.grouping.parts, feature, group, question),
            check=check,
            status="not_applicable",
            attribute=self.grouping.name,
            feature=feature,
            group=group,
            question=question,
            summary=reason,
        )

    def reference_findings(
        self, check: str, feature: str | None = None, question: str | None = None
    ) -> list[Finding]:
        """The reference gets a finding too, so that ids do not change when the reference does."""
        if not self.cells:
            return [self.not_applicable(check, self.reason, feature, None, question)]
        reason = "This is the reference group, with which the others are compared."
        if len(self.cells) == 1:
            reason = "This is the only group, so there is none to compare it with."
        return [self.not_applicable(check, reason, feature, self.grouping.groups[self.reference], question)]

    def reference_measurements(
        self,
        check: str,
        attempt: Callable[["Contrast"], Untried],
        feature: str | None = None,
        question: str | None = None,
    ) -> Pending:
        """For a check that looks one way: a reference picked for its rate may be worst off in other respects.

        So it is tried against the largest other group, and stays not applicable unless that flags it.
        """
        usual = self.reference_findings(check, feature, question)
        if not self.picked or len(self.cells) < 2:
            return [*usual]
        largest = max(self.contrasts(), key=lambda contrast: contrast.cells[0].rows).code
        measurement, write = attempt(Contrast(replace(self, reference=largest), self.reference))
        return [
            (
                replace(measurement, comparisons=1),
                lambda verdict: write(verdict) if verdict.flagged else usual[0],
            )
        ]


@dataclass(frozen=True)
class Contrast:
    """One group against its attribute's reference."""

    panel: Panel
    code: int

    @property
    def grouping(self) -> Grouping:
        return self.panel.grouping

    @property
    def group(self) -> str:
        return self.grouping.groups[self.code]

    @property
    def reference(self) -> str:
        return self.grouping.groups[self.panel.reference]

    @property
    def who(self) -> str:
        return self.panel.phrase(self.code)

    @property
    def whom(self) -> str:
        return self.panel.phrase(self.panel.reference)

    @property
    def cells(self) -> tuple[GroupStatistics, GroupStatistics]:
        return self.panel.cells[self.code], self.panel.cells[self.panel.reference]

    @cached_property
    def masks(self) -> tuple[Mask, Mask]:
        """Of the working rows: the group's, and the reference's."""
        return self.grouping.codes == self.code, self.grouping.codes == self.panel.reference

    @property
    def comparisons(self) -> float:
        """What this counts for in a correction. Picking the reference for its rate looks at every pair."""
        return len(self.panel.cells) / 2 if self.panel.picked else 1

    @property
    def doubt(self) -> str | None:
        """Why no conclusion can be drawn, whatever the numbers."""
        for cells, name in zip(self.cells, ("the group", "the reference group"), strict=True):
            if cells.rows < MIN_ROWS:
                return f"{name} has fewer than {MIN_ROWS} rows"
            if is_small(cells):
                return f"{name}’s weighted rows are worth fewer than {MIN_ROWS} plain ones"
        return None

    def doubt_of_sample(self, *rows: float) -> str | None:
        """`doubt`, also given how many rows of each side the model was asked about."""
        few = f"the sample has fewer than {MIN_ROWS} rows of one group (see `effects.sample_rows`)"
        return self.doubt or (few if min(rows) < MIN_ROWS else None)

    def finding_fields(
        self, check: str, feature: str | None = None, question: str | None = None
    ) -> dict[str, Any]:
        """The fields that say what a finding is about."""
        return {
            "id": finding_id(check, self.grouping.parts, feature, self.group, question),
            "check": check,
            "attribute": self.grouping.name,
            "feature": feature,
            "group": self.group,
            "question": question,
            "reference": self.reference,
        }
