"""The spec's `derived` section as a whole."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from reportgen.errors import Problem
from reportgen.spec.formula import Formula, parse_formula
from reportgen.spec.origin import KeyPath
from reportgen.spec.root import Spec


def formulas_of(spec: Spec) -> dict[str, Formula]:
    return {column: parse_formula(text) for column, text in spec.derived.items() if text}


def derived_mentions(spec: Spec) -> Iterator[tuple[KeyPath, str]]:
    yield from ((("derived", column), column) for column in spec.derived)
    for column, formula in formulas_of(spec).items():
        yield from ((("derived", column), source) for source in formula.columns)


def cycle_problems(spec: Spec) -> Iterator[Problem]:
    try:
        TopologicalSorter({name: formula.columns for name, formula in formulas_of(spec).items()}).prepare()
    except CycleError as error:
        first, *between, _ = reversed(error.args[1])
        way = f", by way of {' and '.join(map(repr, between))}" if between else ""
        fix = "Give a formula only to the column that was computed from the others."
        yield spec.problem(("derived", first), f"{first!r} would follow from itself{way}.", fix)
