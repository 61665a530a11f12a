"""For an audit: which reasons each group is given, in a sample of the unfavorable decisions."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.arrays import Ints, Mask
from reportgen.data.sampling import Sample
from reportgen.explanations.explained_data import ExplainedData
from reportgen.explanations.reason_codes import NO_REASON, Reason, principal_reasons, reasons_of
from reportgen.explanations.shapley.explainer import FOR_AN_AUDIT, ShapleyValues
from reportgen.explanations.shares import EVERYONE, GroupKey, shares_of, shares_of_parts
from reportgen.result.base import Estimate
from reportgen.result.explanations import ReasonShare
from reportgen.spec.explanations import Baseline
from reportgen.wording import percent

_COMPARED_WITH = {"everyone": "everyone", "near_cutoff": "people near the cutoff"}
_OTHER_BASELINE: dict[Baseline, Baseline] = {"everyone": "near_cutoff", "near_cutoff": "everyone"}


@dataclass(frozen=True)
class GivenReasons:
    data: ExplainedData
    sample: Sample
    reasons: list[Reason]
    ranked: Ints  # people by ranks
    top_otherwise: Ints  # under the other baseline

    @classmethod
    def of(cls, data: ExplainedData, sample: Sample, solved: ShapleyValues, people: Ints) -> "GivenReasons":
        """`solved` is of `people`, who include the sample."""
        reasons = reasons_of(data)
        ranked = principal_reasons(data, reasons, solved)[np.searchsorted(people, sample.rows)]
        otherwise = data.shapley(sample.rows, FOR_AN_AUDIT, baseline=_OTHER_BASELINE[data.settings.baseline])
        return cls(data, sample, reasons, ranked, principal_reasons(data, reasons, otherwise)[:, 0])

    @cached_property
    def _first(self) -> dict[GroupKey, list[Estimate]]:
        """Each reason's share of the first places. The last share is of those who get no reason."""
        parts = np.where(self.ranked[:, 0] == NO_REASON, len(self.reasons), self.ranked[:, 0])
        return shares_of_parts(self.data.scored, self.sample, parts, len(self.reasons) + 1)

    @cached_property
    def _given(self) -> dict[int, dict[GroupKey, Estimate]]:
        """For each reason that anyone is given, the commonest top reason first."""
        indexes = [index for index in np.unique(self.ranked).tolist() if index != NO_REASON]
        indexes.sort(key=lambda index: -self.sample.weights[self.ranked[:, 0] == index].sum())
        return {index: self._shares((self.ranked == index).any(axis=1)) for index in indexes}

    def _shares(self, chosen: Mask) -> dict[GroupKey, Estimate]:
        return shares_of(self.data.scored, self.sample, chosen)

    def by_group(self) -> Iterator[ReasonShare]:
        for (attribute, group), first in self._first.items():
            for index, given in self._given.items():
                reason = self.reasons[index]
                yield ReasonShare(
                    attribute=attribute,
                    group=group,
                    reason=reason.name,
                    label=reason.label,
                    sensitive=reason.sensitive,
                    first=first[index],
                    given=given[attribute, group],
                )

    def top_reason_changes(self) -> Estimate:
        return self._shares(self.ranked[:, 0] != self.top_otherwise)[EVERYONE]

    @property
    def _cases(self) -> str:
        return f"unfavorable {self.data.scored.decision.noun}s"

    def statements(self) -> Iterator[str]:
        for index in list(self._given)[:1]:
            if share := self._first[EVERYONE][index].value:
                label = self.reasons[index].label
                yield f"The commonest top reason is “{label}”, in {percent(share)} of {self._cases}."
        if (share := self.top_reason_changes().value) is not None:
            used = self.data.settings.baseline
            yield (
                f"The top reason would change in {percent(share)} of {self._cases} if people were "
                f"compared with {_COMPARED_WITH[_OTHER_BASELINE[used]]}, and not with {_COMPARED_WITH[used]}."
            )

    def warnings(self) -> Iterator[str]:
        for index, given in self._given.items():
            if (reason := self.reasons[index]).sensitive:
                yield (
                    f"A sensitive attribute, {reason.sensitive_text}, is among the principal reasons for "
                    f"{_share_text(given[EVERYONE])} of the {self._cases}."
                )
        if (self.ranked[:, 0] == NO_REASON).any():
            advice = " A baseline near the cutoff avoids that." * (self.data.settings.baseline == "everyone")
            yield (
                f"In {_share_text(self._first[EVERYONE][-1])} of the {self._cases} no input counts "
                f"against the person, so there is no reason to give.{advice}"
            )


def _share_text(share: Estimate) -> str:
    return percent(share.value) if share.value else "some"
