"""What was audited, on which rows, and with what."""

import datetime
from typing import Literal

from reportgen.result.base import Estimate, Number, Record
from reportgen.wording import OutputUnits


class LeftOut(Record):
    reason: str
    rows: int


class DataRecord(Record):
    name: str
    rows_read: int
    rows_used: int
    left_out: list[LeftOut] = []
    """With the rows used, these add up to the rows read."""
    repairs: list[str] = []
    """What was mended to match the data to the model, one sentence each."""
    notes: list[str] = []


class ModelRecord(Record):
    source: Literal["path", "callable", "train", "score_column", "object"]
    name: str
    description: str
    """What kind of model it is, in a few words."""
    inputs: list[str]
    task: Literal["classification", "regression"]
    output: Literal["probability", "score", "value"]
    output_name: str
    output_unit: str | None = None
    positive_class: str | None = None
    notes: list[str] = []

    @property
    def units(self) -> OutputUnits:
        return OutputUnits(self.output_name, self.output == "probability", self.output_unit)


class DecisionRule(Record):
    favorable: Literal["high", "low"] | None
    """Null when the spec has no `outcome`."""
    basis: Literal["spec", "model", "median"]
    """Where `cut` comes from. With `median`, rates are scoring rates."""
    cut: float
    text: str
    """The rule in a sentence."""


class Spread(Record):
    min: float
    mean: float
    max: float
    sd: float


class Metric(Record):
    name: str
    label: str
    unit: Literal["share", "output", "number"]
    better: Literal["high", "low"]
    estimate: Estimate


class Provenance(Record):
    created: datetime.datetime
    reportgen_version: str
    python_version: str
    libraries: dict[str, str]
    seed: int
    spec_name: str | None = None
    spec_sha256: str
    data_sha256: str
    model_sha256: str | None
    """Null when there is no model, or it is an object that cannot be hashed."""
    templates_sha256: str | None = None
    rows_read: int
    rows_used: int
    sweep: str | None = None
    """Which method computed the curves."""
    command: str | None = None
    """The command that reproduces the audit. Null when it ran on Python objects."""
    prediction: Spread
    residual: Spread | None = None
    """True outcome minus output."""
    performance: list[Metric] = []
    effective_rows: Number = None
    """With weights: the number of equally weighted rows that would be as informative."""


class Logo(Record):
    media_type: Literal["image/png", "image/jpeg"]
    base64: str
