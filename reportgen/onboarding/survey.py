"""What can be told about a model and a table before there is a spec."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from reportgen.data.columns.cleaning import ColumnNeeds, Conventions, clean_column
from reportgen.data.columns.distinct_values import DistinctValues, Unreadable, holds_quantities
from reportgen.data.columns.numbers import PERCENTAGE, parse
from reportgen.data.columns.special_codes import NO_ANSWER, codes_among_bands
from reportgen.data.formats.raw_table import UNNAMED, RawTable
from reportgen.data.labels import USUAL_MISSING, find_label, folded, label_text, name_finder, tidy
from reportgen.intake.matching.columns import is_identifier
from reportgen.intake.matching.dummies import with_dummies
from reportgen.intake.matching.value_labels import CodedColumns
from reportgen.intake.output_kind import MOST_CLASSES
from reportgen.models.model import Model
from reportgen.onboarding.roles import ColumnRoles, words_of
from reportgen.spec import Spec
from reportgen.spec.limits import MAX_GROUPS

_SENSITIVE = re.compile(
    r"\b(sex|gender|female|male|race|racial|ethnic\w*|hispanic|age|religio\w*|disab\w*|marital|married|"
    r"nationality|citizen\w*|nativity|native country|national origin|pregnan\w*|veteran|sexual orientation)\b"
)
_AGE_OF_A_THING = re.compile(
    r"\b(account|vehicle|car|loan|credit|building|house|property|file)\b.*\bage\b|age of"
)
_TARGET = re.compile(
    r"\b(target|label|outcome|class|y|default\w*|approved|hired|churn\w*|fraud|recid\w*|actual)\b|"
    r"^((loan|application|account) )?status$"
)
_SCORE = re.compile(r"\b(score|probability|proba|prediction|predicted)\b")
_WEIGHT = re.compile(r"\b(weight|wgt|fnlwgt|pwgtp)\b")
_MOST_WORDS = 3  # with more, they are levels and the numbers are their names
_WITHHELD = re.compile(r"(?i)^decline|(prefer|choose|wish).* not|not (wish|disclosed|specified)|undisclosed")


@dataclass(frozen=True)
class TableSurvey:
    model: Model | None
    columns: dict[str, pd.Series]  # those whose values could be read
    names: list[str]  # of all columns
    stored_inputs: list[str] | None  # in the data's spelling, where it has them
    codes: dict[str, list[Any]]  # of the columns that are shown as their value labels
    words: dict[str, list[str]]  # such as `Exempt`, that stand among a column's numbers
    percentages: list[str]  # columns with percent signs, which are read here as points

    @classmethod
    def of(cls, spec: Spec, raw: RawTable, model: Model | None) -> "TableSurvey":
        names, coded = list(map(tidy, raw.headers)), CodedColumns(spec, raw, model)
        conventions = Conventions.of(raw, spec.data.model_copy(update={"percent": "points"}))
        columns, percentages, words = {}, [], _words_among_numbers(names, raw)
        for name, column in zip(names, raw.columns, strict=True):
            with suppress(Unreadable):
                needs = ColumnNeeds(not_numbers=tuple(words.get(name, ())))
                columns[name] = clean_column(column, needs, conventions).values
                if holds_quantities(columns[name]) and not holds_quantities(column):
                    percentages += [name] * bool(DistinctValues.of(column).matching(PERCENTAGE).any())
        codes = {names[place]: one.codes.dropna().unique().tolist() for place, one in coded.columns.items()}
        stored, model = None, model and with_dummies(model, coded.as_model_takes(raw))[0]
        if model and model.names:
            finder = name_finder(names)
            places = {name: finder.one(name) for name in model.names if name not in model.unused}
            stored = [name if place is None else names[place] for name, place in places.items()]
        named = [name for name in names if not name.startswith(UNNAMED)]
        return cls(model, columns, named, stored, codes, words, percentages)

    @cached_property
    def roles(self) -> ColumnRoles:
        return ColumnRoles.of({name: values for name, values in self.columns.items() if name in self.names})

    def no_answers(self, name: str) -> list[str]:
        """An attribute's levels that are no group, such as `Race Not Available`."""
        levels = list(map(label_text, self.columns[name].dropna().unique()))
        is_blank = USUAL_MISSING - {"none"}
        found = {level for level in levels if NO_ANSWER.search(level) or _WITHHELD.search(level)}
        found |= {level for level in levels if folded(level) in is_blank}
        return sorted({*found, *codes_among_bands(levels)}) if len(found) < len(levels) else []

    def labels(self, name: str) -> list[Any]:
        values = self.columns[name].dropna().unique().tolist()
        missing = USUAL_MISSING - {"none"}
        return sorted((value for value in values if folded(label_text(value)) not in missing), key=label_text)

    @cached_property
    def numbers(self) -> list[str]:
        return [name for name, values in self.columns.items() if holds_quantities(values)]

    @property
    def identifiers(self) -> list[str]:
        return [name for name, values in self.columns.items() if is_identifier(name, values)]

    @property
    def sensitive(self) -> list[str]:
        named = [name for name in self.columns if _SENSITIVE.search(words_of(name))]
        named = [name for name in named if name not in self.roles.probability_columns]
        of_people = [name for name in named if not _AGE_OF_A_THING.search(words_of(name))]
        return [name for name in of_people if self._varies(name, MAX_GROUPS)]

    @property
    def weight(self) -> str | None:
        return self._spare_number_named(_WEIGHT)

    @property
    def score(self) -> str | None:
        return self._spare_number_named(_SCORE)

    def targets(self) -> list[str]:
        """The columns that could hold true outcomes, likeliest first."""
        taken = {
            *(self.stored_inputs or ()),
            *self.sensitive,
            *self.identifiers,
            self.weight,
            *self.roles.probability_columns,
        }
        taken |= {self.roles.segment, *self.roles.periods}
        spare = [name for name in reversed(self.columns) if name not in taken and name in self.names]
        spare = [name for name in spare if self._varies(name, MOST_CLASSES)]
        classes = self.model.classes if self.model else None
        if classes:
            spare = [name for name in spare if self.columns[name].nunique() <= MOST_CLASSES]
            matching = [name for name in spare if self.holds_classes(name)]
            # A model of decisions is fitted without the withdrawn cases, which the export still holds.
            decided = [
                name
                for name in spare
                if name == self.roles.decision
                and all(find_label(one, self.labels(name)) is not None for one in classes)
            ]
            spare = matching or decided or [name for name in spare if len(self.labels(name)) == len(classes)]
        elif self.model and self.model.output == "value":
            spare = [name for name in spare if name in self.numbers and name != self.score]
        return sorted(spare, key=lambda name: not self.is_named_like_a_target(name))

    def _varies(self, name: str, most_levels: int) -> bool:
        """Whether the column holds several numbers, or from two to `most_levels` levels."""
        levels = self.columns[name].nunique()
        return levels > 1 and (name in self.numbers or levels <= most_levels)

    def holds_classes(self, name: str) -> bool:
        classes, labels = (self.model and self.model.classes) or (), self.labels(name)
        forms = (labels, self.codes.get(name, labels))
        return len(labels) > 1 and any(
            all(find_label(one, classes) is not None for one in form) for form in forms
        )

    @staticmethod
    def is_named_like_a_target(name: str) -> bool:
        return bool(_TARGET.search(words_of(name)))

    def _spare_number_named(self, pattern: re.Pattern[str]) -> str | None:
        taken = {*(self.stored_inputs or ()), *self.roles.probability_columns}
        spare = [name for name in self.numbers if name not in taken]
        spare.sort(key=lambda name: name in self.roles.controls)  # a bureau's score is seldom the model's
        return next((name for name in spare if pattern.search(words_of(name))), None)


def _words_among_numbers(names: list[str], raw: RawTable) -> dict[str, list[str]]:
    """A word counts beside many different numbers, and then also beside the few of another column."""
    found, sure = {}, set()
    for name, column in zip(names, raw.columns, strict=True):
        if column.dtype.kind != "O" or isinstance(column.dtype, pd.CategoricalDtype):
            continue
        with suppress(Unreadable):
            distinct = DistinctValues.of(column)
            is_number = np.any([~np.isnan(parse(distinct, mark, "points")) for mark in ".,"], axis=0)
            is_word = ~is_number & ~distinct.among({"", *USUAL_MISSING})
            if (
                is_number.any()
                and 0 < is_word.sum() <= _MOST_WORDS
                and distinct.matching(r"\pL\D*")[is_word].all()
            ):
                found[name] = sorted({tidy(word) for word in distinct.examples(is_word)})
                sure |= set(found[name] if is_number.sum() > MOST_CLASSES else ())
    return {name: words for name, words in found.items() if sure.issuperset(words)}
