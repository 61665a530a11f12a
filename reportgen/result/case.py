"""One person's explanation. It holds that person's record, so it is never part of an audit's result."""

import datetime
from typing import Literal

from reportgen.result.base import Curve, Estimate, Number, Record, Value
from reportgen.result.effects import Kind
from reportgen.result.scope import Logo, ModelRecord
from reportgen.spec.explanations import Scale
from reportgen.spec.report import ReportSpec
from reportgen.wording import listing


class Contribution(Record):
    feature: str
    label: str
    kind: Kind
    unit: str | None = None
    value: Value | None
    """The person's own. Null if it is missing."""
    estimate: Estimate
    """Its Shapley value. The interval is for sampling, and has no width when the value is exact."""


class CaseReason(Record):
    reason: str
    """Its code, else the input's name."""
    label: str
    inputs: list[str]
    sensitive: list[str] = []
    """The sensitive attributes among its inputs."""
    value: float
    """The sum of its inputs' Shapley values."""


class OwnCurve(Record):
    """The output as one input varies: for the person, and for some others."""

    feature: str
    kind: Kind
    curve: Curve
    at: Value | None
    """Where the person is on the curve. Null for a missing value or a code, which has no place on it."""
    others: list[list[float]]


class Swap(Record):
    group: str
    value: Value | None
    output: float
    favorable: bool | None


class AttributeSwaps(Record):
    attribute: str
    label: str
    is_input: bool
    swaps: list[Swap] = []


class Slope(Record):
    feature: str
    value: float
    """On the case's scale: per unit or per day, or else for the person's level against others."""
    step: float | None = None
    """For a quantity, a round change that is about as large as those that were tried."""


class LocalModel(Record):
    fit: Number
    """R² among made-up people near this one."""
    weights: list[Slope] = []
    withheld: str | None = None
    """Why there are no weights."""


class Counterfactual(Record):
    changes: dict[str, Value]
    follows: dict[str, Value | None] = {}
    """The derived inputs that move along."""
    output: float
    cost: float
    """In standard deviations of the inputs that change. A change of level counts as one."""


class Case(Record):
    title: str
    created: datetime.datetime
    data_name: str
    row: int
    """In the data, counting from 1."""
    id: str | None = None
    model: ModelRecord
    model_sha256: str | None = None
    output: float
    cutoff: float | None
    """Null when the spec has no `outcome`, like the next two."""
    favorable: bool | None
    better: Literal["high", "low"] | None
    decision: str
    """In a sentence or two."""
    scale: Scale
    baseline: float
    """The background's mean output. With the Shapley values it adds up to the output, all on `scale`."""
    method: str
    shapley: list[Contribution]
    """Largest first."""
    reasons: list[CaseReason] = []
    ice: list[OwnCurve] = []
    sensitive: list[AttributeSwaps] = []
    lime: LocalModel
    counterfactuals: list[Counterfactual] = []
    searched: bool
    search: str
    """What the search for counterfactuals covered, or why there was none."""
    notes: list[str] = []
    report: ReportSpec
    logo: Logo | None = None

    def to_json(self) -> str:
        """The text of case.json."""
        return self.model_dump_json(indent=1) + "\n"

    def __str__(self) -> str:
        return f"{self.who}: {self.decision}"

    def __repr__(self) -> str:
        return f"<Case {self}>"

    @property
    def who(self) -> str:
        return f"Row {self.row:,}" if self.id is None else f"{self.id} (row {self.row:,})"

    @property
    def warnings(self) -> list[str]:
        """What someone must look at before the case is used."""
        attributes = dict.fromkeys(name for reason in self.reasons for name in reason.sensitive)
        called_out = (
            f"A sensitive attribute is among the principal reasons: {listing(list(attributes))}. "
            "Have that reviewed before a notice is sent."
        )
        return [called_out] * bool(attributes) + self.notes
