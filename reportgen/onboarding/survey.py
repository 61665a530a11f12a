"""What can be told about a model and a table before there is a spec."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from reportgen.data.columns.cleaning import ColumnNeeds, Conventions, clean_column
from reportgen.data.columns.distinct_values import Unreadable, holds_quantities
from reportgen.data.formats.raw_table import UNNAMED, RawTable
from reportgen.data.labels import USUAL_MISSING, find_label, folded, label_text, name_finder, tidy
from reportgen.intake.matching.columns import is_identifier
from reportgen.intake.matching.dummies import with_dummies
from reportgen.intake.output_kind import MOST_CLASSES
from reportgen.models.model import Model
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


@dataclass(frozen=True)
class TableSurvey:
    model: Model | None
    columns: dict[str, pd.Series]  # those whose values could be read
    names: list[str]  # of all columns
    stored_inputs: list[str] | None  # in the data's spelling, where it has them

    @classmethod
    def of(cls, spec: Spec, raw: RawTable, model: Model | None) -> "TableSurvey":
        conventions, names, columns = Conventions.of(raw, spec.data), list(map(tidy, raw.headers)), {}
        for name, column in zip(names, raw.columns, strict=True):
            with suppress(Unreadable):
                columns[name] = clean_column(column, ColumnNeeds(), conventions).values
        stored, model = None, model and with_dummies(model, raw)[0]
        if model and model.names:
            finder = name_finder(names)
            places = {name: finder.one(name) for name in model.names if name not in model.unused}
            stored = [name if place is None else names[place] for name, place in places.items()]
        return cls(model, columns, [name for name in names if not name.startswith(UNNAMED)], stored)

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
        named = [name for name in self.columns if _SENSITIVE.search(_words(name))]
        of_people = [name for name in named if not _AGE_OF_A_THING.search(_words(name))]
        return [name for name in of_people if self._varies(name, MAX_GROUPS)]

    @property
    def weight(self) -> str | None:
        return self._spare_number_named(_WEIGHT)

    @property
    def score(self) -> str | None:
        return self._spare_number_named(_SCORE)

    def targets(self) -> list[str]:
        """The columns that could hold true outcomes, likeliest first."""
        taken = {*(self.stored_inputs or ()), *self.sensitive, *self.identifiers, self.weight}
        spare = [name for name in reversed(self.columns) if name not in taken and name in self.names]
        spare = [name for name in spare if self._varies(name, MOST_CLASSES)]
        classes = self.model.classes if self.model else None
        if classes:
            spare = [name for name in spare if self.columns[name].nunique() <= MOST_CLASSES]
            matching = [name for name in spare if self.holds_classes(name)]
            spare = matching or [name for name in spare if len(self.labels(name)) == len(classes)]
        elif self.model and self.model.output == "value":
            spare = [name for name in spare if name in self.numbers and name != self.score]
        return sorted(spare, key=lambda name: not self.is_named_like_a_target(name))

    def _varies(self, name: str, most_levels: int) -> bool:
        """Whether the column holds several numbers, or from two to `most_levels` levels."""
        levels = self.columns[name].nunique()
        return levels > 1 and (name in self.numbers or levels <= most_levels)

    def holds_classes(self, name: str) -> bool:
        classes, labels = (self.model and self.model.classes) or (), self.labels(name)
        return len(labels) > 1 and all(find_label(label, classes) is not None for label in labels)

    @staticmethod
    def is_named_like_a_target(name: str) -> bool:
        return bool(_TARGET.search(_words(name)))

    def _spare_number_named(self, pattern: re.Pattern[str]) -> str | None:
        spare = (name for name in self.numbers if name not in (self.stored_inputs or ()))
        return next((name for name in spare if pattern.search(_words(name))), None)


def _words(name: str) -> str:
    return re.sub(r"[\W_\d]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).lower()
