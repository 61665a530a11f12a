"""The spec as a whole: the one source of defaults, the JSON Schema and the reference page."""

import os
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr

from reportgen.errors import Problem
from reportgen.spec.analysis import AttributeSpec, EffectsSpec, ExecutionSpec, FeatureSpec, OutcomeSpec
from reportgen.spec.checks import ChecksSpec, CustomCheckSpec
from reportgen.spec.explanations import ExplanationsSpec
from reportgen.spec.fields import Choice, Section, Several, Text, names_with_options, require_distinct
from reportgen.spec.formula import FormulaOrFalse
from reportgen.spec.origin import KeyPath, Origin
from reportgen.spec.refit import AlternativesSpec, RefitSpec
from reportgen.spec.report import ReportSpec
from reportgen.spec.review import DispositionSpec, GateSpec
from reportgen.spec.sources import DataSpec, ModelSpec
from reportgen.wording import count

SPEC_VERSION = 1

Features = Annotated[dict[str, FeatureSpec], BeforeValidator(names_with_options)]
Attributes = Annotated[dict[str, AttributeSpec], BeforeValidator(names_with_options)]
Intersection = Annotated[tuple[Text, ...], Field(min_length=2), AfterValidator(require_distinct)]
Pair = Annotated[tuple[Text, ...], Field(min_length=2, max_length=2), AfterValidator(require_distinct)]


class Spec(Section):
    """What to audit, and how."""

    version: Annotated[int, Field(ge=1)] = SPEC_VERSION
    """The version of the spec format."""
    title: Text = "Model audit"
    """The report's title."""
    profile: Choice[Literal["nyc-ll144", "us-credit", "ny-insurance", "eu-ai-act"]] | None = None
    """Sets defaults for a rule, and adds a table of what the rule asks for."""
    model: ModelSpec
    """The model to audit."""
    data: DataSpec
    """The rows to audit it on."""
    derived: dict[Text, FormulaOrFalse] = Field(default_factory=dict)
    """Inputs that follow from other columns, as in `dti: debt / income`. `false` says that one does not."""
    outcome: OutcomeSpec | None = None
    """What the output means for a person. Required once there are sensitive attributes."""
    features: Features | None = None
    """The inputs that get curves: a list, or a mapping with options. Default: every input."""
    sensitive_attributes: Attributes = Field(default_factory=dict)
    """The columns that define groups: a list, or a mapping with options. They need not be model inputs."""
    intersections: Annotated[tuple[Intersection, ...], AfterValidator(require_distinct)] = ()
    """Sensitive attributes to cross, such as `[[sex, race]]`."""
    controls: Annotated[Several[Text], AfterValidator(require_distinct)] = ()
    """Columns to allow for when groups are compared: numbers enter linearly, and levels as dummies."""
    pairs: Annotated[tuple[Pair, ...], AfterValidator(require_distinct)] | None = None
    """Two-feature plots. Default: the strongest interactions."""
    effects: EffectsSpec = EffectsSpec()
    """How the curves are computed."""
    checks: ChecksSpec = ChecksSpec()
    """Thresholds of the built-in checks. SD is the standard deviation of the model's outputs."""
    custom_checks: Several[CustomCheckSpec] = ()
    """Checks of your own."""
    refit: RefitSpec | None = None
    """How to fit the model again, and how often."""
    alternatives: AlternativesSpec | None = None
    """Search for a less discriminatory model."""
    explanations: ExplanationsSpec | None = None
    """Adds Shapley values, reasons and recourse to the audit. `explain` and `reasons` follow it too."""
    dispositions: tuple[DispositionSpec, ...] = ()
    """Reviewers' judgements on findings."""
    gate: GateSpec | None = None
    """When `run` exits 1."""
    report: ReportSpec = ReportSpec()
    """What the report says about itself, and how it looks."""
    execution: ExecutionSpec = ExecutionSpec()
    """Where and how the work runs."""
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    """Seeds every sample, split and shuffle."""

    _origin: Origin = PrivateAttr(default_factory=Origin)

    def __eq__(self, other: object) -> bool:
        # Two specs that say the same are equal, wherever they were read from.
        return isinstance(other, Spec) and self.__dict__ == other.__dict__

    @property
    def origin(self) -> Origin:
        return self._origin

    @property
    def probable_attributes(self) -> list[str]:
        """Those that are known only as probabilities. Their names are not columns."""
        return [name for name, options in self.sensitive_attributes.items() if options.probabilities]

    def attribute_columns(self, *names: str) -> list[str]:
        """The columns that these sensitive attributes are read from."""
        attributes = self.sensitive_attributes
        return [column for name in names for column in attributes[name].probabilities.values() or [name]]

    def resolve(self, path: str) -> Path:
        """A path written in the spec, which is relative to the spec's file."""
        return (self._origin.folder or Path()) / os.path.expanduser(path)  # noqa: PTH111 - never raises

    def problem(self, keys: KeyPath, cause: str, fix: str = "") -> Problem:
        """A problem with the key at `keys`, placed at its line."""
        return Problem(cause, fix, self._origin.where(keys))

    def feature_options(self, name: str) -> FeatureSpec:
        options = (self.features or {}).get(name, FeatureSpec())
        if codes := self.data.special_numbers(name):
            return options.model_copy(update={"special": (*options.special, *codes)})
        return options

    def head_count(self, people: float, noun: str = "person", plural: str = "people") -> str:
        """A number of people or rows for a sentence: "12 people", or "fewer than 10" under `min_cell`."""
        least = self.report.min_cell or 0
        return f"fewer than {least:,} {plural}" if 0 < round(people) < least else count(people, noun, plural)

    def level_labels_of(self, column: str) -> dict[str, str]:
        """A column that is both a feature and an attribute has one set of labels."""
        attribute = self.sensitive_attributes.get(column, AttributeSpec())
        return (attribute.level_labels or {}) | (self.feature_options(column).level_labels or {})

    def label_of(self, column: str) -> str:
        attribute = self.sensitive_attributes.get(column, AttributeSpec())
        return self.feature_options(column).label or attribute.label or column
