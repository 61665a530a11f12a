"""Inputs that are named after a sensitive attribute, and follow from it in all but a few rows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from reportgen.derived.derivations import Derivations, NearMiss
from reportgen.derived.search.table import SampledColumn, SearchTable, is_named_after

_MOST_LEFT = 0.1  # of the rows that a guess without the attribute would get wrong
_FEWEST_ROWS_PER_VALUE = 5


def near_misses(search: SearchTable, known: Derivations) -> Iterator[NearMiss]:
    settled = {*search.spec.derived, *search.attributes, *(guess.rule.column for guess in known.guesses)}
    free = [name for name in search.columns if name in known.inputs and name not in settled]
    for attribute in (name for name in search.columns if name in search.attributes):
        for name in free:
            is_apart = is_named_after(name, attribute) and attribute not in known.roots(name)
            if is_apart and _nearly_follows(search.columns[name], search.columns[attribute]):
                yield NearMiss(name, attribute)


def _nearly_follows(column: SampledColumn, source: SampledColumn) -> bool:
    """Rows whose attribute is missing do not count: the input may have been imputed there."""
    given = ~pd.isna(source.values)
    if given.sum() < _FEWEST_ROWS_PER_VALUE * source.distinct:
        return False
    counts = np.zeros((source.distinct, column.distinct))
    np.add.at(counts, (source.codes[given], column.codes[given]), 1)
    wrong_with, wrong_without = given.sum() - counts.max(axis=1).sum(), given.sum() - counts.sum(axis=0).max()
    return bool(wrong_with < _MOST_LEFT * wrong_without)
