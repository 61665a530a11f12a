"""The spec's `model` and `data` sections."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from reportgen.spec.fields import (
    Choice,
    FreeForm,
    PathText,
    Point,
    Section,
    Several,
    Share,
    Text,
    require_distinct,
)
from reportgen.spec.slices import PeriodSpec, RecordedDecisionSpec
from reportgen.spec.where import Condition

MODEL_SOURCES = ("path", "callable", "train", "score_column")


class TrainSpec(Section):
    estimator: Choice[Literal["random_forest", "gradient_boosting", "linear"]] = "random_forest"
    """The kind of model to fit."""
    test_share: Share = 0.2
    """The share of rows held out from fitting. Only they are audited."""
    params: FreeForm = Field(default_factory=dict)
    """Arguments for the scikit-learn estimator."""

    @model_validator(mode="before")
    @classmethod
    def _estimator_alone(cls, value: Any) -> Any:
        return {"estimator": value} if isinstance(value, str) else value


class ModelSpec(Section):
    path: PathText | None = None
    """A saved model. Give exactly one of `path`, `callable`, `train` and `score_column`."""
    callable: PathText | None = None
    """`file.py:name` or `package.module:name`: takes a DataFrame, returns one number per row."""
    train: TrainSpec | None = None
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


def _one_character(text: str) -> str:
    character = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}.get(
        text.lower(), text
    )
    if len(character) != 1 or character in '"\r\n\0':
        raise ValueError(
            f'{text!r} cannot be used here. Give one character in quotes, such as ";", or `tab`.'
        )
    return character


def _thousands_mark(text: str) -> str:
    if (mark := _one_character(text)) not in ",.' ":
        raise ValueError(f'{text!r} is not a thousands mark. Write ",", ".", "\'" or `space`.')
    return mark


class DataSpec(Section):
    path: PathText | None = None
    """The table to audit on: CSV, TSV, Parquet (or a folder of it), Excel, SAS, Stata or SPSS."""
    target: Text | None = None
    """The column of true outcomes, for performance and error rates."""
    positive_label: Text | None = None
    """The target's value for `model.positive_class`, if the two differ: `default` where the model says 1."""
    weight: Text | None = None
    """The column of row weights."""
    id: Text | None = None
    """The column that names each row, for `explain` and `reasons`. Its values are never in an audit."""
    recorded_scores: Text | None = None
    """A column of production scores that the loaded model must reproduce."""
    used_in_training: bool | None = None
    """Whether the model was trained on these rows. Default: signs of it are looked for."""
    source: Text | None = None
    """Where the data came from, in words, for the report."""
    encoding: Text | None = None
    """A text file's encoding. Default: UTF-8, with or without a byte-order mark."""
    separator: Annotated[Text, AfterValidator(_one_character)] | None = None
    """A text file's column separator: a character, `tab` or `space`. Default: found from the first lines."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. Default: found from the values, where they settle it."""
    thousands: Annotated[Text, AfterValidator(_thousands_mark)] | None = None
    """The thousands mark: `","`, `"."`, `"'"` or `space`. Default: found from the values."""
    day_first: bool | None = None
    """Whether 01/02/2024 is in February. Default: found from the values, where they settle it."""
    missing: Several[Text] | None = None
    """Values that mean "missing" in every column, besides an empty cell."""
    special: dict[str, Several[Point]] = Field(default_factory=dict)
    """By column, the codes and words among its quantities; `[]` for none. Default: codes are looked for."""
    sheet: Text | None = None
    """An Excel sheet, by name or by number from 1."""
    header_row: Annotated[int, Field(ge=1)] | None = None
    """The line or row that holds the column names, counting from 1."""
    columns: Annotated[Several[Text], AfterValidator(require_distinct)] | None = None
    """The names, in order, for a text file or sheet that has none. With `header_row`, they replace it."""
    percent: Choice[Literal["points", "fraction"]] | None = None
    """How to read `12.5%`: as 12.5 with `points`, or as 0.125 with `fraction`. Never guessed."""
    where: dict[str, Condition] = Field(default_factory=dict)
    """The rows to keep: for each column, a list of values or a range. The rest are counted as left out."""
    segment: Text | None = None
    """A column such as the product. Groups are also compared within each of its values."""
    period: PeriodSpec | None = None
    """A column of dates or labels. Ratios, performance and stability are also given by period."""
    decision: RecordedDecisionSpec | None = None
    """What was really decided, which may differ from what the model says."""
    other_outcomes: Annotated[Several[Text], AfterValidator(require_distinct)] = ()
    """Columns of numbers, such as a measure of need, that are compared between groups at equal output."""

    def special_numbers(self, column: str) -> tuple[float, ...]:
        return tuple(float(value) for value in self.special.get(column, ()) if not isinstance(value, str))

    def special_words(self, column: str) -> tuple[str, ...]:
        return tuple(value for value in self.special.get(column, ()) if isinstance(value, str))

    @field_validator("special", "where", mode="before")
    @classmethod
    def _all_commented_out(cls, value: Any) -> Any:
        return {} if value is None else value

    @property
    def has_no_header(self) -> bool:
        return bool(self.columns) and not self.header_row

    @model_validator(mode="after")
    def _marks_differ(self) -> Self:
        if self.decimal and self.decimal == self.thousands:
            raise ValueError("`decimal` and `thousands` are the same mark. Change one.")
        return self
