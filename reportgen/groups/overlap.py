"""Whether two groups are alike enough in their controls to be compared."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats, Mask, sums_by
from reportgen.groups.regression import Term
from reportgen.stats import Auc

_REVEALING_AUC = 0.9
_TAIL = 0.01  # of the reference, beyond which a row has next to nobody to be compared with
_LEAST_OVERLAP = 0.25


@dataclass(frozen=True)
class Overlap:
    is_slight: bool = False
    revealing: tuple[str, ...] = ()  # controls that by themselves nearly tell the groups apart


def overlap_of(own: Floats, other: Floats, terms: Sequence[Term], rows: Mask) -> Overlap:
    """`own` and `other` are each row's weight in the group and in the reference."""
    rows = rows & (own + other > 0)
    own, other = own[rows], other[rows]
    if not (own.any() and other.any() and terms):
        return Overlap()
    group, reference = _along_discriminant(np.hstack([term.columns(rows) for term in terms]), own, other)
    if _auc(group, reference) < _REVEALING_AUC:
        return Overlap()
    within_reach = np.cumsum(reference) - reference < 1 - _TAIL
    alone = {term.label: _auc(*_along_discriminant(term.columns(rows), own, other)) for term in terms}
    revealing = tuple(label for label, auc in alone.items() if auc >= _REVEALING_AUC)
    return Overlap(bool(group[within_reach].sum() < _LEAST_OVERLAP), revealing)


def _along_discriminant(columns: Floats, own: Floats, other: Floats) -> tuple[Floats, Floats]:
    """Each side's share at each value, in rising order, of the mix of columns that best tells them apart."""
    own, other = own / own.sum(), other / other.sum()
    columns = np.column_stack([np.ones(len(own)), columns])
    mix = np.linalg.lstsq((columns.T * (own + other)) @ columns, columns.T @ own, rcond=1e-10)[0]
    ranks = np.unique((columns @ mix).round(9), return_inverse=True)[1]
    return sums_by(ranks, own), sums_by(ranks, other)


def _auc(group: Floats, reference: Floats) -> float:
    return Auc.of(group, reference, 0, 0).value
