"""Inputs that are the ratio, product, sum or difference of two columns.

Trying every triple would take the cube of the columns. In one row, though, each second operand leaves only a
narrow range for the first, which a sorted search finds. A few more rows then rule out nearly all pairs.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.derived.evaluation import is_text
from reportgen.derived.rules import Rule, half_unit
from reportgen.derived.search.table import SampledColumn, SearchTable, literal
from reportgen.spec.formula import written

_FEWEST_UNUSUAL_ROWS = 15  # whose value is not the column's commonest
_TELLING_ROWS, _FURTHER_ROWS = 10, 200
_SLACK = 2e-3  # relative, and only to screen: the operands may have been rounded
_MOST_TRIED = 8  # pairs for one input and one operation
_MOST_ATTRIBUTE_LEVELS = 12


@dataclass(frozen=True)
class Operation:
    text: str
    result: Callable[[Floats, Floats], Floats]
    first_operand: Callable[[Floats, Floats], Floats]  # from the result and the second operand
    commutes: bool = False


def _ratio(scale: int) -> Operation:
    text = "{} / {}" if scale == 1 else f"{scale} * {{}} / {{}}"
    return Operation(text, lambda a, b: scale * a / b, lambda result, b: result * b / scale)


PRODUCT = Operation("{} * {}", np.multiply, np.divide, commutes=True)
# In the order in which they are believed. Ratios come as percentages too, and as months against years.
OPERATIONS = (
    PRODUCT,
    Operation("{} + {}", np.add, np.subtract, commutes=True),
    *map(_ratio, (1, 100, 12, 1200)),
    Operation("{} - {}", np.subtract, np.add),
)


@dataclass(frozen=True)
class Relation:
    rule: Rule
    operation: Operation
    has_indicator: bool  # among its operands


class TwoColumnSearch:
    def __init__(self, search: SearchTable) -> None:
        self.search = search
        numeric = (column for column in search.columns.values() if not is_text(column.values))
        operands = {written(column.name): column for column in numeric} | dict(_attribute_levels(search))
        self.texts, self.operands = list(operands), list(operands.values())
        self.matrix = np.array([column.values for column in self.operands]).T.copy()

    def relations(self, name: str) -> Iterator[Relation]:
        target = self.search.columns[name]
        if is_text(target.values) or len(telling := _telling_rows(target)) == 0:
            return
        usable = np.array([one.name != name for one in self.operands])
        if target.is_indicator:
            usable &= [one.is_indicator for one in self.operands]
        for operation in [PRODUCT] if target.is_indicator else OPERATIONS:
            with np.errstate(all="ignore"):
                pairs = self._pairs(target, operation, np.flatnonzero(usable), telling)
            for pair in islice(pairs, _MOST_TRIED):
                if rule := self.search.first_rule(name, self._formulas(target, operation, pair)):
                    yield Relation(rule, operation, any(self.operands[one].is_indicator for one in pair))

    def _pairs(
        self, target: SampledColumn, operation: Operation, usable: Ints, telling: Ints
    ) -> Iterator[tuple[int, int]]:
        values = target.values
        slack = 1.01 * half_unit(target.decimals) + _SLACK * np.abs(values)
        row = self.matrix[telling[0]]
        usable = usable[np.isfinite(row[usable])]
        usable = usable[np.argsort(row[usable], kind="stable")]
        limits = values[telling[0]] + np.array([[-1], [1]]) * slack[telling[0]]
        low, high = np.sort(operation.first_operand(limits, row[usable]), axis=0)
        places, owners = _ranges(
            np.searchsorted(row[usable], low), np.searchsorted(row[usable], high, "right")
        )
        first, second = usable[places], usable[owners]
        kept = first < second if operation.commutes else first != second
        first, second = first[kept], second[kept]
        further = np.linspace(0, len(values) - 1, _FURTHER_ROWS).astype(int)
        at_a_cap = np.isin(values, (np.nanmin(values), np.nanmax(values))) & (operation is not PRODUCT)
        further = further[np.isfinite(values[further]) & ~at_a_cap[further]]
        for place, index in enumerate([*telling[1:], *further]):
            if not len(first):
                break
            results = operation.result(self.matrix[index, first], self.matrix[index, second])
            kept = np.abs(results - values[index]) <= slack[index]
            if place >= len(telling):
                kept |= ~np.isfinite(results)  # the column may have been filled there
            first, second = first[kept], second[kept]
        return zip(first.tolist(), second.tolist(), strict=True)

    def _formulas(self, target: SampledColumn, operation: Operation, pair: tuple[int, int]) -> Iterator[str]:
        """As it is, then capped, then with a stand-in where it is not defined."""
        plain = operation.text.format(*(self.texts[one] for one in pair))
        with np.errstate(all="ignore"):
            results = operation.result(*self.matrix[:, pair].T)
        low, high = literal(np.nanmin(target.values)), literal(np.nanmax(target.values))
        caps = ["{}", f"min({{}}, {high})", f"max({{}}, {low})", f"clip({{}}, {low}, {high})"]
        yield from (cap.format(plain) for cap in caps)
        stand_ins = target.values[~np.isfinite(results) & np.isfinite(target.values)]
        for stand_in in map(literal, np.unique(stand_ins)[:2]):
            yield from (cap.format(f"fill({plain}, {stand_in})") for cap in caps)
            yield from (f"fill({cap.format(plain)}, {stand_in})" for cap in caps[1:])


def _attribute_levels(search: SearchTable) -> Iterator[tuple[str, SampledColumn]]:
    """An input may be a quantity for one group and zero for the others."""
    for name, column in search.columns.items():
        if name in search.attributes and is_text(column.values) and column.distinct <= _MOST_ATTRIBUTE_LEVELS:
            for level in pd.Series(column.values).dropna().unique():
                indicator = SampledColumn(name, (column.values == level).astype(float))
                yield f"({written(name)} == {literal(level)})", indicator


def _telling_rows(target: SampledColumn) -> Ints:
    """Rows with unusual values, the largest first. The commonest value may be a stand-in or a zero."""
    values = target.values
    is_commonest = target.codes == np.bincount(target.codes).argmax()
    rows = np.flatnonzero(values == 1 if target.is_indicator else np.isfinite(values) & ~is_commonest)
    if min(len(rows), int((~is_commonest).sum())) < _FEWEST_UNUSUAL_ROWS:
        return rows[:0]
    below_caps = rows[(values[rows] > np.nanmin(values)) & (values[rows] < np.nanmax(values))]
    rows = below_caps if len(below_caps) >= _TELLING_ROWS else rows
    rows = rows[np.argsort(-np.abs(values[rows]), kind="stable")]
    return rows[np.linspace(0, len(rows) - 1, _TELLING_ROWS).astype(int)]


def _ranges(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """Every place in each range, and the index of its range."""
    sizes = stops - starts
    owners = np.repeat(np.arange(len(sizes)), sizes)
    return np.arange(len(owners)) + (starts + sizes - sizes.cumsum())[owners], owners
