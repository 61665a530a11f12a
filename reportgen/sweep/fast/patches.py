"""Transform once: which transformed columns a feature owns, and what each setting puts in them."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints, Mask
from reportgen.sweep.fast.queries import Queries, split_by_part

Encoder = Callable[[Sequence[Queries]], Floats]  # gives the transformed rows of all their queries

_PROBE_VALUES = 2**23
_CACHE_BYTES = 2**28
_Cached = tuple[Ints, tuple[np.ndarray, ...]]  # each row's place in the arrays, or -1, and the arrays


@dataclass(frozen=True)
class Patch:
    owned: Mask  # by transformed column
    values: Floats  # settings by transformed columns; only the owned ones mean anything


def find_patches(encode: Encoder, matrix: Floats, questions: Sequence[Queries]) -> Iterator[Patch | None]:
    """None where a setting does not put the same values in every row's columns."""
    varies = differ(matrix, matrix[0])
    # These rows show two values of each column that varies, so no column of the feature can stay hidden.
    varied_rows = np.union1d(0, varies.argmax(axis=0))
    joint, in_joint = _encoded_together(encode, questions)
    # And these settings change each column that is the same in all rows, if any setting does.
    telling: Ints | list[int] = (
        np.union1d(0, (differ(joint, matrix[0]) & ~varies.any(axis=0)).argmax(axis=0)) if in_joint else []
    )
    picks = [np.arange(len(queries.settings)) for queries in questions]
    picks = [np.intersect1d(own, telling) if at in in_joint else own for at, own in enumerate(picks)]
    probes = [_probe(one.settings, own, varied_rows) for one, own in zip(questions, picks, strict=True)]
    for at, (probe, encoded) in enumerate(
        zip(probes, _in_batches(encode, probes, matrix.shape[1]), strict=True)
    ):
        owned = np.asarray(differ(encoded, matrix[probe.at_row]).any(axis=0))
        values = (joint if at in in_joint else encoded)[: len(probe.settings)]
        yield None if differ(encoded, values[probe.at_setting])[:, owned].any() else Patch(owned, values)


def _encoded_together(encode: Encoder, questions: Sequence[Queries]) -> tuple[Floats, set[int]]:
    """The first row under setting i of many questions at once, and which questions those are.

    No step mixes their features, so one frame can serve them all.
    """
    columns: dict[Hashable, pd.Series] = {}
    included = set()
    for at, queries in enumerate(questions):
        if queries.many_values and columns.keys().isdisjoint(queries.settings):
            columns |= dict(queries.settings.items())
            included.add(at)
    if not included:
        return np.empty((0, 0)), included
    picks = np.arange(max(map(len, columns.values())))
    padded = {name: column.array.take(picks % len(column)) for name, column in columns.items()}
    return encode([Queries.grid(1, pd.DataFrame(padded))]), included


def _probe(settings: pd.DataFrame, picks: Ints, varied_rows: Ints) -> Queries:
    """The first row under each of `picks`, then each of `varied_rows` under the first setting."""
    return Queries(
        settings, np.r_[np.zeros_like(picks), varied_rows], np.r_[picks, np.zeros_like(varied_rows)]
    )


def _in_batches(encode: Encoder, probes: Sequence[Queries], width: int) -> Iterator[Floats]:
    batch_of = np.cumsum([len(probe) for probe in probes]) * width // _PROBE_VALUES
    for _, members in groupby(zip(batch_of, probes, strict=True), key=itemgetter(0)):
        batch = [probe for _, probe in members]
        yield from split_by_part(encode(batch), batch)


def differ(first: Floats, second: Floats) -> Mask:
    return (first != second) & ~(np.isnan(first) & np.isnan(second))


class RowCache:
    """Arrays with an entry for each row of a table, computed when first asked for and kept while they fit."""

    def __init__(self, row_count: int, compute: Callable[[Ints], tuple[np.ndarray, ...]]) -> None:
        self._compute = compute
        self._empty: _Cached = (np.full(row_count, -1, dtype=np.int32), ())
        self._state: _Cached = self._empty  # only ever replaced whole, so threads need no lock

    def __getitem__(self, rows: Ints) -> tuple[np.ndarray, ...]:
        places, arrays = self._state
        if (places[rows] < 0).any():
            if sum(array.nbytes for array in arrays) > _CACHE_BYTES:
                places, arrays = self._empty
            missing = np.unique(rows[places[rows] < 0])
            places, added = places.copy(), self._compute(missing)
            places[missing] = places.max() + 1 + np.arange(len(missing))
            arrays = tuple(map(np.concatenate, zip(arrays, added, strict=True))) if arrays else added
            self._state = places, arrays
        return tuple(array[places[rows]] for array in arrays)
