"""The spec's `model` and `data` sections."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from reportgen.spec.fields import Choice, FreeForm, Section, Several, Share, Text, require_distinct

MODEL_SOURCES = ("path", "callable", "train", "score_column")


class TrainSpec(Section):
    estimator: Choice[Literal["random_forest", "gradient_boosting", "linear"]] = "random_forest"
    """The kind of model to fit."""
    test_share: Share = 0.2
    """The share of rows held out from fitting. Only they are audited."""
    params: FreeForm = Field(default_factory=dict)
    """Arguments for the scikit-learn estimator."""


def _estimator_alone(value: Any) -> Any:
    return {"estimator": value} if isinstance(value, str) else value


Recipe = Annotated[TrainSpec, BeforeValidator(_estimator_alone, json_schema_input_type=TrainSpec | str)]


class ModelSpec(Section):
    path: Text | None = None
    """A saved model. Give exactly one of `path`, `callable`, `train` and `score_column`."""
    callable: Text | None = None
    """`file.py:name` or `package.module:name`: takes a DataFrame, returns one number per row."""
    train: Recipe | None = None
    """Fit a model on part of the data, and audit it on the rest."""
    score_column: Text | None = None
    """A column of recorded scores. The group checks run; there are no curves."""
    inputs: Annotated[Several[Text], AfterValidator(require_distinct)] | None = None
    """The model's columns, in order. Default: the names it stores, else all but the target and weight."""
    task: Choice[Literal["classification", "regression"]] | None = None
    """Default: what the model says, else classification."""
    output: Choice[Literal["probability", "score"]] | None = None
    """`score` for a classifier whose output is on any scale but 0 to 1."""
    positive_class: Text | None = None
    """The label that the output is about. Never guessed."""
    sha256: Annotated[Text, Field(pattern=r"^[0-9a-fA-F]{64}$")] | None = None
    """Checked against the file before it is loaded."""
    trusted_types: Several[Text] = ()
    """Types that a skops file may hold beyond those skops trusts."""
    output_label: Text | None = None
    """What the report calls the output, such as `probability of default`."""
    output_unit: Text | None = None
    """The unit of an output that is not a probability."""

    @property
    def sources(self) -> list[str]:
        return [key for key in MODEL_SOURCES if getattr(self, key) is not None]

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if len(self.sources) > 1:
            given = " and ".join(f"`{key}`" for key in self.sources)
            raise ValueError(f"{given} each name a model. Keep exactly one.")
        return self


class DataSpec(Section):
    path: Text | None = None
    """The table to audit on. `--data` replaces it."""
    target: Text | None = None
    """The column of true outcomes, for performance and error rates."""
    weight: Text | None = None
    """The column of row weights."""
    recorded_scores: Text | None = None
    """A column of production scores that the loaded model must reproduce."""
    source: Text | None = None
    """Where the data came from, in words, for the report."""
    encoding: Text | None = None
    """A text file's encoding. Default: UTF-8, with or without a byte-order mark."""
    separator: Text | None = None
    """A text file's column separator. Default: found from the first lines."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. Default: found from the values, where they settle it."""
    thousands: Text | None = None
    """The thousands mark."""
    missing: Several[Text] | None = None
    """Values that mean "missing" in every column, besides an empty cell."""
    sheet: Text | None = None
    """An Excel sheet, by name or by number from 1."""
    header_row: Annotated[int, Field(ge=1)] | None = None
    """The line or row that holds the column names, counting from 1."""
