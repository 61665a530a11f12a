"""What was audited, on which rows, and with what."""

import datetime
from typing import Literal

from reportgen.result.base import Estimate, Number, Record
from reportgen.result.disclosure import Errors, Open
from reportgen.wording import OutputUnits


class LeftOut(Record):
    reason: Open[str]
    rows: Open[int]


class DataRecord(Record):
    name: Open[str]
    rows_read: Open[int]
    rows_used: Open[int]
    left_out: list[LeftOut] = []
    """With the rows used, these add up to the rows read."""
    repairs: Open[list[str]] = []
    """What was mended to match the data to the model, one sentence each."""
    notes: Open[list[str]] = []
    caveats: Open[list[str]] = []
    """What had to be assumed about the data's values. Like a model's, they go on page one."""


class DerivedInput(Record):
    column: Open[str]
    formula: Open[str]
    sources: Open[list[str]]
    basis: Open[Literal["spec", "found", "guess"]]
    """Stated in the spec, found in the data and applied, or found and not applied."""


class ModelRecord(Record):
    source: Open[Literal["path", "callable", "train", "score_column", "object"]]
    name: Open[str]
    description: Open[str]
    """What kind of model it is, in a few words."""
    inputs: Open[list[str]]
    task: Open[Literal["classification", "regression"]]
    output: Open[Literal["probability", "score", "value"]]
    output_name: Open[str]
    output_unit: Open[str | None] = None
    positive_class: Open[str | None] = None
    derived: list[DerivedInput] = []
    notes: Open[list[str]] = []
    caveats: Open[list[str]] = []
    """What had to be assumed about the model. If one is wrong, so are the numbers, so they go on page one."""
    inputs_assumed: Open[bool] = False
    """Whether `inputs` are just the data's columns, since neither the model nor the spec names any."""
    scale_mismatch: Open[str | None] = None
    """Why the output cannot be compared with the true outcome, if they seem to be on different scales."""

    @property
    def columns(self) -> set[str]:
        """The inputs, and the columns that they follow from."""
        applied = (one for one in self.derived if one.basis != "guess")
        return {*self.inputs, *(source for one in applied for source in one.sources)}

    @property
    def units(self) -> OutputUnits:
        return OutputUnits(self.output_name, self.output == "probability", self.output_unit)


class DecisionRule(Record):
    favorable: Open[Literal["high", "low"] | None]
    """Null when the spec has no `outcome`."""
    basis: Open[Literal["spec", "model", "median"]]
    """Where `cut` comes from. With `median`, rates are scoring rates."""
    cut: Open[float | None]
    """Null when each segment has its own."""
    segment: Open[str | None] = None
    """The column of segments, when each has its own cutoff."""
    cuts: Open[dict[str, float]] = {}
    """By segment."""
    text: Open[str]
    """The rule in a sentence."""

    @property
    def cutoffs(self) -> tuple[float, ...]:
        return tuple(self.cuts.values()) if self.cut is None else (self.cut,)

    @property
    def noun(self) -> str:
        """For what is favorable or unfavorable. A split at the median decides nothing."""
        return "result" if self.basis == "median" else "decision"


class Spread(Record):
    min: Open[float]
    mean: Open[float]
    max: Open[float]
    sd: Open[float]


class Metric(Record):
    name: Open[str]
    label: Open[str]
    unit: Open[Literal["share", "output", "number"]]
    better: Open[Literal["high", "low"]]
    estimate: Errors[Estimate]


class Provenance(Record):
    created: Open[datetime.datetime]
    reportgen_version: Open[str]
    python_version: Open[str]
    libraries: Open[dict[str, str]]
    seed: Open[int]
    spec_name: Open[str | None] = None
    spec_sha256: Open[str]
    data_sha256: Open[str]
    model_sha256: Open[str | None]
    """Null when there is no model, or it is an object that cannot be hashed."""
    refit_data_sha256: Open[str | None] = None
    templates_sha256: Open[str | None] = None
    rows_read: Open[int]
    rows_used: Open[int]
    sweep: Open[str | None] = None
    """Which method computed the curves."""
    command: Open[str | None] = None
    """The command that reproduces the audit. Null when it ran on Python objects."""
    prediction: Spread
    residual: Errors[Spread | None] = None
    """True outcome minus output."""
    performance: list[Metric] = []
    effective_rows: Open[Number] = None
    """With weights: the number of equally weighted rows that would be as informative."""


class Logo(Record):
    media_type: Open[Literal["image/png", "image/jpeg"]]
    base64: Open[str]
