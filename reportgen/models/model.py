"""What a model says about itself, whichever library it comes from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

Task = Literal["classification", "regression"]
Output = Literal["probability", "score", "value"]


class Unusable(Exception):
    """The model cannot be loaded or audited. Whoever knows its place in the spec reports it."""

    def __init__(self, cause: str, fix: str = "", init_fix: str | None = None) -> None:
        super().__init__(f"{cause} {fix}")
        self.cause, self.fix, self.init_fix = cause, fix, init_fix


def scores_pairs() -> Unusable:
    cause = "This SVM scores pairs of classes, one against one, so no output is about a single class."
    return Unusable(
        cause, "Set its `decision_function_shape` to 'ovr', which needs no refit, and save it again."
    )


@dataclass(frozen=True)
class Expected:
    """What the model was trained on in one input. The default is that nothing is known."""

    kind: Literal["numeric", "categorical"] | None = None
    levels: tuple[Any, ...] = ()
    closed: bool = False  # whether `levels` are all that it saw
    dtype: Any = None  # to convert to: a pandas dtype, "text", "days" or "date text"
    blank: Any = np.nan  # the value that stood for a missing level in training
    blank_words: tuple[str, ...] = ()  # such as `none`, that it takes for a missing value and not for a level
    ignores_levels: bool = False  # whether it answers each of the data's levels as it does a made-up one
    two_blanks: bool = False  # whether it takes both None and NaN, and for different things
    aliases: Mapping[str, str] = field(default_factory=dict)  # with "text": what it is given for a level
    caveat: str = ""  # what had to be guessed about this input


NUMERIC = Expected("numeric")


def stored_levels(levels: Sequence[Any], dtype: Any = None, blank: Any = np.nan) -> Expected:
    plain = tuple(level.item() if isinstance(level, np.generic) else level for level in levels)
    return Expected("categorical", plain, True, dtype, blank)


def category_of(levels: Sequence[Any], level_type: str | None = None) -> Expected:
    """For libraries that read a pandas category's codes: every batch gets the full training list."""
    return stored_levels(levels, pd.CategoricalDtype(pd.Index(list(levels), dtype=level_type)))


@dataclass(frozen=True)
class DataPreview:
    """A look at the data, for models that store too little to be understood without one."""

    width: int
    values: Callable[[int], list[Any]]  # the distinct values of the input at this position
    declared: Callable[[int], list[Any]]  # its levels in order, if the spec or the data's type lists them
    rows: Callable[[], pd.DataFrame | None]  # a few rows, as pandas would read them

    def through(self, positions: Mapping[int, int], width: int) -> "DataPreview":
        """As an inner step sees it, whose inputs at some places are the model's at `positions`."""

        def moved(look: Callable[[int], list[Any]]) -> Callable[[int], list[Any]]:
            return lambda place: look(positions[place]) if place in positions else []

        return DataPreview(width, moved(self.values), moved(self.declared), lambda: None)


def _nothing_known(preview: DataPreview) -> list[Expected]:
    return [Expected()] * preview.width


@dataclass(frozen=True)
class Model:
    description: str
    predict: Callable[[pd.DataFrame], Any]  # a column for each of `classes`; without them, a number per row
    names: tuple[str, ...] | None = None
    width: int | None = None  # with no names, how many columns it takes by position
    unused: frozenset[str] = frozenset()  # names that it stores but drops at once
    expectations: Callable[[DataPreview], Sequence[Expected]] = _nothing_known
    encode: Callable[[pd.DataFrame], pd.DataFrame] | None = None  # from `names` to what `predict` takes
    output: Output | None = None
    classes: tuple[Any, ...] | None = None
    classes_named: bool = True  # False if 0 and 1 only stand in for labels that were not stored
    threshold: tuple[float, int] | None = None  # its own cut, and the class that the cut is for
    skips_incomplete: bool = False  # whether it gives no output for a row with a missing input
    fills_missing: frozenset[str] = frozenset()  # the names that it can do without even so
    forgets_missing_code: bool = False  # whether a number may have stood for a missing value in training
    decide: Callable[[pd.DataFrame], Any] | None = None  # the class that it picks for each row
    notes: tuple[str, ...] = ()
    caveats: tuple[str, ...] = ()  # what had to be guessed about how it predicts
    estimator: Any = None
    underscores_names: bool = False  # whether it stores `my inc` as `my_inc`
    fails_on_empty_category: bool = False  # whether it raises on a batch where a category is all missing
    libraries: tuple[str, ...] = ()  # the distributions that it needs
    saved_with: str | None = None  # the scikit-learn version that wrote it, if another than the installed one


def two_columns(output: Any, probability: bool = True) -> np.ndarray:
    """A binary model's single output, which is about its second class, as a column for each class."""
    values = np.asarray(output, dtype=float)
    return np.column_stack([1 - values if probability else -values, values]) if values.ndim == 1 else values
