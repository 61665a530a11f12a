"""Two sensitive attributes that record one thing, such as age and "over 62"."""

import numpy as np

from reportgen.arrays import sums_by
from reportgen.checks.context import CheckContext
from reportgen.data.groups import Grouping

_PURE = 0.99  # of a group's rows, which leaves room for slips in the records
_MOST_STRADDLING = 1 / 3  # of all rows


def is_recode(context: CheckContext, attribute: Grouping, feature: str) -> bool:
    """Whether the input is a sensitive attribute too, and one of the two follows from the other.

    An input that is not listed as sensitive is never a recode: its proxy flag is the only sign of its use.
    """
    other = next((one for one in context.scored.recorded_attributes if one.name == feature), None)
    if other is None or attribute.probable:
        return False
    return _follows_from(context, attribute, other) or _follows_from(context, other, attribute)


def _follows_from(context: CheckContext, coarse: Grouping, fine: Grouping) -> bool:
    known = coarse.known() & fine.known()
    codes = coarse.codes[known]
    if len(present := np.unique(codes)) < 2:
        return False
    feature = context.scored.features.get(fine.name)
    if fine.banded and feature is not None and not feature.is_categorical:
        # The audit's own bands need not be cut where the other attribute is.
        in_order = codes[np.lexsort((codes, feature.numbers[known]))]
        if np.count_nonzero(np.diff(in_order)) == len(present) - 1:
            return True
    shape = len(fine.groups), len(coarse.groups)
    cells = fine.codes[known].astype(np.intp) * shape[1] + codes
    rows = sums_by(cells, np.ones(len(cells)), shape[0] * shape[1]).reshape(shape)
    rows = rows[rows.any(axis=1)]
    # One band may straddle the cut, as 55 to 64 does for "over 62".
    mixed = rows.max(axis=1) < _PURE * rows.sum(axis=1)
    few_straddle = mixed.sum() <= 1 and rows[mixed].sum() <= _MOST_STRADDLING * rows.sum()
    return bool(few_straddle and len(set(rows[~mixed].argmax(axis=1))) >= 2)
