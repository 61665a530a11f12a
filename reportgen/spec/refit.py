"""The spec's `refit` and `alternatives` sections."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from reportgen.spec.fields import Choice, PathText, Section, Several, Text, require_distinct

MAX_REPEATS, MAX_BUDGET, MAX_CHALLENGERS = 200, 500, 50


def _none_or_several(repeats: int) -> int:
    if repeats == 1:
        raise ValueError("One refit shows no spread. Write 2 or more, or 0 for none.")
    return repeats


class RefitSpec(Section):
    data: PathText | None = None
    """The rows that the model was trained on. Not needed with `model.train`."""
    callable: PathText | None = None
    """`file.py:name`: takes `(X, y, sample_weight)`, returns a model. Default: a clone of the saved one."""
    repeats: Annotated[int, Field(ge=0, le=MAX_REPEATS), AfterValidator(_none_or_several)] = 10
    """Refits on resampled rows, to see which flags and decisions recur. 0 for none."""


class ChallengerSpec(Section):
    path: PathText | None = None
    """A saved model. Give exactly one of `path`, `callable` and `score_column`."""
    callable: PathText | None = None
    """As `model.callable`."""
    score_column: Text | None = None
    """A column of its scores, which point the same way as the audited model's output."""
    inputs: Annotated[Several[Text], AfterValidator(require_distinct)] | None = None
    """Its columns, in order. Default: the names it stores, else the audited model's."""
    output: Choice[Literal["probability", "score"]] | None = None
    """As `model.output`."""
    positive_class: Text | None = None
    """Default: the audited model's."""
    sha256: Annotated[Text, Field(pattern=r"^[0-9a-fA-F]{64}$")] | None = None
    """Checked against the file before it is loaded."""
    trusted_types: Several[Text] = ()
    """As `model.trusted_types`."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(source is not None for source in (self.path, self.callable, self.score_column)) != 1:
            raise ValueError("Give exactly one of `path`, `callable` and `score_column`.")
        return self


class AlternativesSpec(Section):
    max_loss: Annotated[float, Field(ge=0, le=1)] = 0.01
    """How much AUC, or R² for a regression, an alternative may lose."""
    keep: Annotated[Several[Text], AfterValidator(require_distinct)] = ()
    """Inputs that are never dropped."""
    budget: Annotated[int, Field(ge=0, le=MAX_BUDGET)] = 40
    """The most fits that the search may use. 0 compares only the challengers."""
    save: bool = False
    """Write the chosen model as `alternative.joblib`. It takes the same columns."""
    challengers: Annotated[dict[Text, ChallengerSpec], Field(max_length=MAX_CHALLENGERS)] = Field(
        default_factory=dict
    )
    """Models of your own to compare, by name."""

    @model_validator(mode="after")
    def _something_to_try(self) -> Self:
        if self.budget in (1, 2) or not (self.budget or self.challengers):
            raise ValueError(
                "A search needs 3 fits: the model as it is, one candidate, and the chosen one on all rows. "
                "Raise `budget`, or set it to 0 and name `challengers`."
            )
        return self
