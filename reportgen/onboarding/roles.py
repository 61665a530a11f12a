"""Columns that could be given a role in the spec, by their names and values. `init` only suggests them."""

import re
from dataclasses import dataclass

import pandas as pd

from reportgen.data.columns.distinct_values import holds_quantities
from reportgen.intake.matching.columns import is_identifier

_GROUPS = {
    "race": {
        "White": "white",
        "Black": "black|african",
        "Hispanic": "hispanic|latino|hisp",
        "Asian": "asian|api|aapi",
        "American Indian": "aian|native|indian",
        "Pacific Islander": "pacific|nhpi",
        "Multiracial": "multi|mult|multiracial",
        "Other": "other",
    },
    "sex": {"Male": "male|man", "Female": "female|woman"},
}
_OF_A_PLACE = re.compile(r"\b(tract|zip|county|block|neighborhood|population|share)\b")
_SEGMENT = re.compile(
    r"\b(product|segment|portfolio|program|channel|(loan|policy|account) (type|purpose)|job family)\b"
)
_PERIOD = re.compile(r"(\w+ )?(year|quarter|month|period|vintage|cohort)")
_NOT_A_PERIOD = re.compile(r"\b(birth\w*|born|dob|built|per|grace)\b")
_DECISION = re.compile(r"\b(decision|decided|action|approved|denied|declined|hired|admitted)\b")
_CONTROL = re.compile(
    r"\b(credit score|fico|dti|debt to income|ltv|loan to value|"
    r"experience|tenure|seniority|job level|grade)\b"
)
_MOST_SEGMENTS, _MOST_PERIODS, _MOST_DECISIONS = 12, 60, 8
_ROUNDING = 0.02


def words_of(name: str) -> str:
    return re.sub(r"[\W_\d]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).lower()


@dataclass(frozen=True)
class ColumnRoles:
    identifier: str | None
    segment: str | None
    periods: list[str]  # likeliest first
    decision: str | None
    probabilities: dict[str, dict[str, str]]  # by attribute, each group's column
    controls: list[str]

    @classmethod
    def of(cls, columns: dict[str, pd.Series]) -> "ColumnRoles":
        def first(names: list[str]) -> str | None:
            return next(iter(names), None)

        def with_few_levels(pattern: re.Pattern[str], most: int) -> str | None:
            return first(
                [n for n in columns if pattern.search(words_of(n)) and 1 < columns[n].nunique() <= most]
            )

        return cls(
            identifier=first(
                [name for name, values in columns.items() if is_identifier(name, values) and values.is_unique]
            ),
            segment=with_few_levels(_SEGMENT, _MOST_SEGMENTS),
            periods=_periods(columns),
            decision=with_few_levels(_DECISION, _MOST_DECISIONS),
            probabilities={name: found for name in _GROUPS if (found := _probabilities(columns, name))},
            controls=[name for name in columns if _CONTROL.search(words_of(name))],
        )

    @property
    def probability_columns(self) -> list[str]:
        return [column for groups in self.probabilities.values() for column in groups.values()]


def _periods(columns: dict[str, pd.Series]) -> list[str]:
    """Dates first, then labels such as a year."""
    varying = [
        name for name in columns if not _NOT_A_PERIOD.search(words_of(name)) and columns[name].nunique() > 1
    ]
    labels = [name for name in varying if _PERIOD.fullmatch(words_of(name).strip())]
    dates = [name for name in varying if columns[name].dtype.kind == "M"]
    return dates + [name for name in labels if columns[name].nunique() <= _MOST_PERIODS]


def _probabilities(columns: dict[str, pd.Series], attribute: str) -> dict[str, str]:
    """Columns between 0 and 1 that are named for groups, and add up to 1 at most."""
    found: dict[str, str] = {}
    for name, values in columns.items():
        words = words_of(name)
        groups = [
            group
            for group, pattern in _GROUPS[attribute].items()
            if re.search(rf"(?<!non )\b({pattern})\b", words)
        ]
        is_named_so = groups and not _OF_A_PLACE.search(words)
        if (
            is_named_so
            and holds_quantities(values)
            and values.dropna().between(0, 1).all()
            and values.nunique() > 2
        ):
            found.setdefault(groups[0], name)
    total = sum(columns[name].fillna(0) for name in found.values())
    return found if set(found) - {"Other"} and pd.Series(total).max() <= 1 + _ROUNDING else {}
