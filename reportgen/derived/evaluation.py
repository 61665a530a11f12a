"""Computing a formula for the rows of a table."""

import ast
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from reportgen.arrays import Floats, Mask
from reportgen.data.columns.dates import days_since_1970
from reportgen.data.labels import label_finder, label_text
from reportgen.spec.formula import Formula, function_of

# Floats with NaN for a missing value, or else objects, among which is text.
Values = np.ndarray

_ARITHMETIC: dict[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_ORDERINGS: dict[type, np.ufunc] = {
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}
_OF_NUMBERS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in ("log", "log1p", "log2", "log10", "exp", "sqrt")},
    **{name: getattr(np, name) for name in ("abs", "floor", "ceil", "clip")},
    "min": np.minimum,
    "max": np.maximum,
    "round": lambda values, decimals=0: np.round(values * 10.0**decimals) / 10.0**decimals,
}


class FormulaError(Exception):
    """A formula does not suit the data. The message is one or two sentences for the user."""


def values_of(column: pd.Series) -> Values:
    """Numbers wherever the column can be read so: a date is its days since 1970, and true is 1."""
    if types.is_datetime64_any_dtype(column):
        return days_since_1970(column)
    if types.is_numeric_dtype(column):
        return column.to_numpy(dtype=float, na_value=np.nan)
    levels = pd.Categorical(column)
    kind = float if types.is_numeric_dtype(levels.categories) else object
    return np.append(levels.categories.to_numpy(dtype=kind), np.nan)[levels.codes]


def is_text(values: Values) -> bool:
    return values.dtype == object


def same_level(first: Values, second: Values) -> Mask:
    """Up to spelling, as everywhere in a spec: "yes" is true, and "male" is "Male"."""
    (codes, levels), (other_codes, others) = (pd.factorize(np.ravel(side)) for side in (first, second))
    finder = label_finder(levels)
    places = [-2 if (place := finder.one(other)) is None else place for other in others]
    return codes == np.array([*places, -2])[other_codes]


@dataclass(frozen=True)
class Evaluation:
    formula: Formula
    columns: Mapping[str, Values]
    # Tools differ on whether `age > 60` is false or missing where the age is missing.
    comparisons_keep_missing: bool = False

    def result(self) -> Values:
        with np.errstate(all="ignore"):
            return self._value(self.formula.tree)

    def _value(self, node: ast.expr) -> Values:
        match node:
            case ast.Name():
                return self.columns[self.formula.column_of(node)]
            case ast.Constant(value=str(text)):
                return np.array([text], dtype=object)
            case ast.Constant(value=number):
                return np.array([float(repr(number))])  # a huge whole number becomes infinity
            case ast.BinOp(left, operator, right):
                return _ARITHMETIC[type(operator)](self._numbers(left), self._numbers(right))
            case ast.UnaryOp(ast.Not(), operand):
                return 1 - self._truth(operand)
            case ast.UnaryOp(sign, operand):
                return _ARITHMETIC[type(sign)](self._numbers(operand))
            case ast.BoolOp(joint, parts):
                return reduce(_both if isinstance(joint, ast.And) else _either, map(self._truth, parts))
            case ast.Compare(left, operators, others):
                pairs = zip(operators, pairwise([left, *others]), strict=True)
                return reduce(_both, (self._compared(operator, *sides) for operator, sides in pairs))
        assert isinstance(node, ast.Call)
        return self._called(function_of(node), node.args)

    def _called(self, name: str, arguments: list[ast.expr]) -> Values:
        if name in _OF_NUMBERS:
            return _OF_NUMBERS[name](*map(self._numbers, arguments))
        if name == "where":
            truth = self._truth(arguments[0])
            return np.where(np.isnan(truth), np.nan, np.where(truth, *map(self._value, arguments[1:])))
        values = self._value(arguments[0])
        if name == "missing":
            return pd.isna(values).astype(float)
        undefined = pd.isna(values) if is_text(values) else ~np.isfinite(values)
        return np.where(undefined, self._value(arguments[1]), values)

    def _compared(self, operator: ast.cmpop, left: ast.expr, right: ast.expr) -> Floats:
        if type(operator) in _ORDERINGS:
            sides = [self._numbers(left), self._numbers(right)]
            holds = _ORDERINGS[type(operator)](*sides)
        else:
            options = right.elts if isinstance(right, ast.List | ast.Tuple) else [right]
            sides = [self._value(side) for side in (left, *options)]
            matches = (_equal(sides[0], side) for side in sides[1:])
            holds = reduce(np.logical_or, matches, np.zeros(len(sides[0]), dtype=bool))
            holds = ~holds if isinstance(operator, ast.NotEq | ast.NotIn) else holds
        unknown = reduce(np.logical_or, map(pd.isna, sides))
        return np.where(unknown & self.comparisons_keep_missing, np.nan, holds)

    def _truth(self, node: ast.expr) -> Floats:
        return np.abs(np.sign(self._numbers(node)))

    def _numbers(self, node: ast.expr) -> Floats:
        values = self._value(node)
        if not is_text(values):
            return values
        try:
            return values.astype(float)
        except (TypeError, ValueError):
            if isinstance(node, ast.Name):
                cause = f"{self.formula.column_of(node)!r} holds levels, where the formula needs numbers."
            else:
                cause = f"The formula has the text {label_text(values[0])!r} where it needs a number."
            raise FormulaError(f"{cause} Compare text with `==` or `in`, or use `lookup`.") from None


def _equal(first: Values, second: Values) -> Mask:
    return same_level(first, second) if is_text(first) or is_text(second) else first == second


def _both(first: Floats, second: Floats) -> Floats:
    return np.where((first == 0) | (second == 0), 0, first * second)


def _either(first: Floats, second: Floats) -> Floats:
    return 1 - _both(1 - first, 1 - second)
