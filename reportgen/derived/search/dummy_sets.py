"""Sets of dummies whose column is not in the data. That column is made again, so that they move together."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.derived.evaluation import values_of
from reportgen.derived.search.table import SearchTable

NO_DUMMY = "(none of these)"
# How many rows would have two of them at once, were they unrelated: with a common prefix, and without.
_EXPECTED_WITH_PREFIX, _EXPECTED_WITHOUT = 12, 25
_SEPARATOR = re.compile(r"[_.:= \[-]+")
_MOST_NAMES_JOINED = 3


def dummy_sources(search: SearchTable, taken: Collection[str]) -> dict[str, tuple[pd.Series, dict[str, str]]]:
    """By a name for the new column: its values, and the level that each dummy stands for."""
    free = [name for name in search.columns if name in search.inputs and name not in taken]
    ones = {name: values_of(search.table[name]) for name in free if search.columns[name].is_indicator}
    ones = {name: values == 1 for name, values in ones.items() if np.isin(values, (0, 1)).all()}
    sources = {}
    for prefix, levels in _sets(ones):
        members = list(levels)
        joined = " / ".join(members[:_MOST_NAMES_JOINED] + ["…"] * (len(members) > _MOST_NAMES_JOINED))
        name = prefix if prefix and prefix not in search.table and prefix not in sources else joined
        codes = np.select([ones[member] for member in members], range(len(members)), len(members))
        values = pd.Categorical.from_codes(codes, [*levels.values(), NO_DUMMY]).remove_unused_categories()
        sources[name] = pd.Series(values, index=search.table.index), levels
    return sources


def _sets(ones: dict[str, np.ndarray]) -> Iterator[tuple[str, dict[str, str]]]:
    by_prefix: dict[str, dict[str, str]] = defaultdict(dict)
    for name in ones:
        for separator in _SEPARATOR.finditer(name):
            if level := name[separator.end() :]:
                by_prefix[name[: separator.start()]][name] = level
    left = dict(ones)
    for prefix, levels in sorted(by_prefix.items(), key=lambda entry: len(entry[0])):
        if len(set(levels.values())) == len(levels) > 1 and levels.keys() <= left.keys():
            matrix = np.column_stack([ones[name] for name in levels])
            if matrix.sum(axis=1).max() == 1 and _expected_overlap(matrix) > _EXPECTED_WITH_PREFIX:
                left = {name: values for name, values in left.items() if name not in levels}
                yield prefix if len(prefix) > 2 else "", levels
    for members in _exclusive(list(left), list(left.values())):
        yield "", {name: name for name in sorted(members)}


def _expected_overlap(matrix: np.ndarray) -> float:
    counts = matrix.sum(axis=0, dtype=float)
    return (counts.sum() ** 2 - counts @ counts) / 2 / len(matrix)


def _exclusive(names: Sequence[str], ones: Sequence[np.ndarray]) -> Iterator[list[str]]:
    """Under any names: commonest first, each joins a set if it avoids that set's rows beyond chance."""
    bits = [np.packbits(values) for values in ones]
    shares: Floats = np.array([values.mean() for values in ones])
    sets: list[list[int]] = []
    covered: list[np.ndarray] = []
    for index in np.argsort(-shares, kind="stable").tolist():
        for members, rows in zip(sets, covered, strict=True):
            expected = shares[members].sum() * shares[index] * len(ones[index])
            if expected > _EXPECTED_WITHOUT and not (rows & bits[index]).any():
                members.append(index)
                rows |= bits[index]
                break
        else:
            sets.append([index])
            covered.append(bits[index].copy())
    return ([names[index] for index in members] for members in sets if len(members) > 1)
