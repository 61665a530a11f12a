"""Holds the audited outputs against what the model gives for the caller's own DataFrame, untouched."""

import warnings
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reportgen.arrays import Mask
from reportgen.data.labels import quoted
from reportgen.errors import InputError, Problem
from reportgen.intake.model_validation import ROUNDING
from reportgen.models.feeding import Feed, Feeder
from reportgen.models.predictor import Predictor
from reportgen.wording import number

_ROWS = 500


@dataclass(frozen=True)
class GivenRows:
    """Some rows of the inputs, as they were handed over and as the audit reads them."""

    given: pd.DataFrame
    read: pd.DataFrame

    @classmethod
    def of(cls, given: Mapping[str, pd.Series], table: pd.DataFrame, complete: Sequence[str]) -> "GivenRows":
        """Rows spread over the table, and for each input one in which it is missing."""
        read = table[list(given)]
        usable = np.flatnonzero(read[list(complete)].notna().all(axis=1))
        blanks = [column.isna().argmax() for _, column in read.items()]
        rows = np.union1d(usable[:: len(usable) // _ROWS + 1], np.intersect1d(blanks, usable))
        as_given = {name: column.take(rows).reset_index(drop=True) for name, column in given.items()}
        return cls(pd.DataFrame(as_given), read.take(rows).reset_index(drop=True))


def check_given_rows(rows: GivenRows, feeder: Feeder, predictor: Predictor) -> list[str]:
    """Raises if the outputs differ for a row that was read as it stood. Mended rows may differ."""
    if feeder.encode or any(_lacks_category(feed, rows.given) for feed in feeder.feeds):
        return []  # the frame is not in the model's form

    def untouched(frame: pd.DataFrame) -> pd.DataFrame:
        columns: dict[Hashable, object] = {
            feed.name: np.nan if feed.column is None else frame[feed.column] for feed in feeder.feeds
        }
        return pd.DataFrame(columns)

    try:
        with warnings.catch_warnings(action="ignore"):
            own = replace(predictor, prepare=untouched, whole_row=None)(rows.given)
    except InputError:
        return []  # the model does not accept the frame as it is
    gaps = np.abs(predictor(rows.read) - own)
    if not (differs := gaps > ROUNDING * np.abs(own).max()).any():
        return []
    mended = pd.DataFrame({feed.column: _mended(feed, rows) for feed in feeder.feeds if feed.column})
    if (unexplained := differs & ~mended.any(axis=1).to_numpy()).any():
        cause = (
            "The model's own outputs for this DataFrame differ from those that would be audited, "
            f"by up to {number(gaps[unexplained].max(), 2)}."
        )
        fix = (
            "Give the frame the types and the order of levels that the model was trained on, "
            "or audit it through a function that prepares the frame."
        )
        raise InputError(Problem(cause, fix, predictor.where))
    return [
        f"Values of {quoted(mended.columns[mended[differs].any()])} were mended. The model answers the "
        f"DataFrame as it stands differently, by up to {number(gaps.max(), 2)}, and that was not audited."
    ]


def _lacks_category(feed: Feed, given: pd.DataFrame) -> bool:
    wants_category = isinstance(feed.expected.dtype, pd.CategoricalDtype)
    return wants_category and feed.column is not None and given[feed.column].dtype != "category"


def _mended(feed: Feed, rows: GivenRows) -> Mask:
    def is_same(given: object, read: object) -> bool:
        if pd.isna(given) or pd.isna(read):
            return pd.isna(given) and pd.isna(read) and (given is None) == (feed.expected.blank is None)
        return given == read and feed.spellings.get(read, read) == given

    pairs = zip(rows.given[feed.column], rows.read[feed.column], strict=True)
    return np.array([not is_same(given, read) for given, read in pairs])
