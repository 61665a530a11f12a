"""The columns to search, with what the spec and their names say about them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from reportgen.arrays import Ints
from reportgen.derived.evaluation import FormulaError, Values, is_text, values_of
from reportgen.derived.rules import Rule, decimals_of, learn_rule
from reportgen.spec import Spec
from reportgen.spec.formula import parse_formula

_SAMPLE_ROWS = 1_500
_ROWS_FOR_A_RARE_VALUE = 3
_SHORTEST_STEM = 3
_FEWEST_IDENTIFIERS = 20


@dataclass(frozen=True)
class SampledColumn:
    name: str
    values: Values

    @cached_property
    def codes(self) -> Ints:
        """The rank of each value among the distinct ones. Missing comes last."""
        codes, distinct = pd.factorize(self.values, sort=not is_text(self.values))
        return np.where(codes < 0, len(distinct), codes)

    @cached_property
    def distinct(self) -> int:
        return int(self.codes.max()) + 1

    @cached_property
    def decimals(self) -> int | None:
        return 0 if is_text(self.values) else decimals_of(self.values)

    @cached_property
    def is_indicator(self) -> bool:
        return not is_text(self.values) and set(self.values[~np.isnan(self.values)]) == {0, 1}

    @property
    def is_identifier(self) -> bool:
        """A person's id determines all about them, and a row number all that the file is sorted by."""
        if self.distinct < _FEWEST_IDENTIFIERS:
            return False
        steps = np.zeros(1) if is_text(self.values) else np.diff(self.values)
        return "id" in words_of(self.name) or (self.decimals == 0 and bool((steps > 0).all()))


class SearchTable:
    """Candidates are screened on a sample of the rows, and confirmed on all."""

    def __init__(self, spec: Spec, table: pd.DataFrame, left_out: Iterable[str] = ()) -> None:
        self.spec, self.table, self.inputs = spec, table, frozenset(spec.model.inputs or ())
        self.attributes = frozenset(spec.sensitive_attributes).intersection(table)
        self.sample = table.take(_sample_rows(table, self.inputs))
        skipped = set(left_out) - self.inputs - self.attributes
        # A formula cannot name a column that has a backtick in its name.
        names = sorted(name for name in table if name and name not in skipped and "`" not in name)
        columns = (SampledColumn(name, values_of(self.sample[name])) for name in names)
        self.columns = {column.name: column for column in columns if column.distinct > 1}

    def is_spare(self, name: str) -> bool:
        return name not in self.inputs and name not in self.attributes

    def first_rule(self, column: str, formulas: Iterable[str]) -> Rule | None:
        """For the first of the formulas that reproduces the column."""
        for text in formulas:
            with suppress(FormulaError, ValueError):
                learn_rule(column, formula := parse_formula(text), self.sample)
                return learn_rule(column, formula, self.table)
        return None


def _sample_rows(table: pd.DataFrame, inputs: Iterable[str]) -> Ints:
    """The same for every seed. It shows two values of each input that has two."""
    if len(table) <= _SAMPLE_ROWS:
        return np.arange(len(table))
    parts = [np.random.default_rng(0).choice(len(table), _SAMPLE_ROWS, replace=False)]
    for name in inputs:
        if (sampled := table[name].take(parts[0])).nunique(dropna=False) == 1:
            parts.append(np.flatnonzero(~table[name].isin(sampled.iloc[:1]))[:_ROWS_FOR_A_RARE_VALUE])
    return np.unique(np.concatenate(parts))


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def is_named_after(column: str, source: str) -> bool:
    """As `age_sq`, `LogAge` and `agesq` are after `age`."""
    own, others = words_of(column), words_of(source)
    joined, stem = "".join(own), "".join(others)
    has_stem = len(stem) >= _SHORTEST_STEM and (joined.startswith(stem) or joined.endswith(stem))
    return bool(others) and joined != stem and (set(others) <= set(own) or has_stem)


def abbreviates(column: str, source: str) -> bool:
    """As `ln_inc` does `annual_income`."""
    stems = tuple(word for word in words_of(column) if len(word) >= _SHORTEST_STEM)
    return any(word.startswith(stems) for word in words_of(source)) and not is_named_after(source, column)


def literal(value: object) -> str:
    """A level or a number as a formula has it."""
    if isinstance(value, float | int | np.number):
        return f"{value:.12g}"
    return '"' + str(value).replace("\\", "\\\\").replace('"', '\\"') + '"'
