"""The groups of an intersection: each combination of its parts' groups that a row is, or may be, in."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from reportgen.arrays import Ints, Mask
from reportgen.data.groups import UNKNOWN, Grouping
from reportgen.data.probabilities import (
    Probabilities,
)
from reportgen.errors import InputError
from reportgen.result.findings import INTERSECTION_SIGN
from reportgen.spec import Spec
from reportgen.spec.analysis import Estimator
from reportgen.spec.limits import MAX_INTERSECTION_GROUPS
from reportgen.wording import count


def learn_intersection(
    spec: Spec, index: int, parts: Sequence[Grouping], may_be_in: Mapping[str, Mask]
) -> tuple[Grouping, Ints]:
    """`may_be_in` has rows by groups, for each part that is known only as probabilities."""
    sizes = [len(part.groups) for part in parts]
    possible = int(np.prod(sizes, dtype=object))
    if possible > MAX_INTERSECTION_GROUPS:
        cause = f"This intersection has {possible:,} combinations; the limit is {MAX_INTERSECTION_GROUPS:,}."
        raise InputError(spec.problem(("intersections", index), cause, "Cross fewer attributes or groups."))
    # One more place on each axis is where the code of an unknown value, -1, lands.
    seen = np.zeros([size + 1 for size in sizes], dtype=bool)
    for codes in _combinations_held(parts, may_be_in):
        seen[codes] = True
    present = np.argwhere(seen[tuple(slice(size) for size in sizes)])
    lookup = np.full(seen.shape, UNKNOWN, dtype=np.int16)
    lookup[tuple(present.T)] = np.arange(len(present))
    named = lookup[tuple(UNKNOWN if part.named_reference is None else part.named_reference for part in parts)]
    absent = possible - len(present)
    grouping = Grouping(
        name=INTERSECTION_SIGN.join(part.name for part in parts),
        label=INTERSECTION_SIGN.join(part.label for part in parts),
        parts=tuple(part.name for part in parts),
        groups=tuple(
            INTERSECTION_SIGN.join(part.groups[code] for part, code in zip(parts, codes, strict=True))
            for codes in present
        ),
        codes=np.empty(0, dtype=np.int16),
        named_reference=None if named == UNKNOWN else int(named),
        notes=(f"Not listed, for want of any row: {count(absent, 'combination')}.",) if absent else (),
    )
    return _with_strata(grouping, parts, present) if may_be_in else (grouping, lookup)


def _combinations_held(
    parts: Sequence[Grouping], may_be_in: Mapping[str, Mask]
) -> Iterator[tuple[Ints, ...]]:
    """Each part's codes, once for every way of putting the rows in groups that they may be in."""
    for choice in product(*(range(groups.shape[1]) for groups in may_be_in.values())):
        chosen = {
            name: np.where(groups[:, code], code, UNKNOWN)
            for (name, groups), code in zip(may_be_in.items(), choice, strict=True)
        }
        yield tuple(chosen.get(part.name, part.codes) for part in parts)


def _with_strata(grouping: Grouping, parts: Sequence[Grouping], present: Ints) -> tuple[Grouping, Ints]:
    """For an intersection with probabilities. `present` has each group's code in each part."""
    probable = sorted((part.name, place, part.probable) for place, part in enumerate(parts) if part.probable)
    names, places, of_parts = zip(*probable, strict=True)
    sizes = [len(parts[place].groups) for place in places]
    columns = np.asarray(np.ravel_multi_index(present[:, places].T, sizes))
    known = present.copy()
    known[:, places] = 0  # the code of every row that has probabilities
    strata = np.unique(known, axis=0, return_inverse=True)[1].ravel()
    lookup = np.full([len(part.groups) + 1 for part in parts], UNKNOWN, dtype=np.int16)
    lookup[tuple(known.T)] = strata
    estimators = {one.decided_by for one in of_parts}
    decided_by: Estimator = estimators.pop() if len(estimators) == 1 else "both"
    return replace(
        grouping, probable=Probabilities(names, columns, strata, decided_by, np.empty((0, 0)))
    ), lookup
