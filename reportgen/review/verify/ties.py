"""An AUC counts ties, and two scores that tie on one processor may differ in their last bit on another."""

from reportgen.review.dispositions import matches
from reportgen.review.verify.mismatches import Mismatch
from reportgen.wording import count

_AUC_TOLERANCE = 5e-4
_TEST_TOLERANCE = 0.02  # a gap's multiple and its p-value move many times as far as the gap
_AUCS = ("*.auc.*", "*[auc].estimate.*", "findings[error_disparity/*/auc].*")


def without_ties(found: list[Mismatch]) -> tuple[list[Mismatch], list[str]]:
    """The mismatches that ties cannot account for, and a note if they account for any."""
    rest = [one for one in found if not _may_come_from_ties(one)]
    note = (
        f"AUC is the same only to {_AUC_TOLERANCE:g} ({count(len(found) - len(rest), 'value')}): "
        "which scores tie can depend on the processor."
    )
    return rest, [note] if len(rest) < len(found) else []


def _may_come_from_ties(one: Mismatch) -> bool:
    if not (isinstance(one.stored, float) and isinstance(one.fresh, float)):
        return False
    tolerances = {"Finding.multiple": _TEST_TOLERANCE, "Finding.p_value": _TEST_TOLERANCE}
    tolerance = _AUC_TOLERANCE if one.field.startswith("Estimate.") else tolerances.get(one.field, 0)
    return abs(one.stored - one.fresh) <= tolerance and any(matches(place, one.place) for place in _AUCS)
