"""XGBoost adds in single precision, and the pass over its trees in double.

Releases differ in which of the two answers a question.
"""

import math

from reportgen.result.audit import AuditResult
from reportgen.review.verify.corrections import curves_and_their_findings, is_inside
from reportgen.review.verify.mismatches import Mismatch
from reportgen.wording import count

_RELATIVE, _ABSOLUTE = 1e-4, 1e-6  # the second is of the mean output, if that is over 1


def without_single_precision(found: list[Mismatch], fresh: AuditResult) -> tuple[list[Mismatch], list[str]]:
    """For a result of another release: the mismatches left, and a note if that accounts for any."""
    if "xgboost" not in fresh.provenance.libraries or fresh.overview is None:
        return found, []
    absolute, places = _ABSOLUTE * max(1, abs(fresh.overview.mean_prediction)), curves_and_their_findings()

    def is_rounding(one: Mismatch) -> bool:
        return (
            isinstance(one.stored, float)
            and isinstance(one.fresh, float)
            and math.isclose(one.stored, one.fresh, rel_tol=_RELATIVE, abs_tol=absolute)
            and any(is_inside(one.place, place) for place in places)
        )

    rest = [one for one in found if not is_rounding(one)]
    note = (
        f"Curves and their findings are the same only to a relative {_RELATIVE:g} or an absolute "
        f"{absolute:.2g} ({count(len(found) - len(rest), 'value')}): XGBoost adds in single precision."
    )
    return rest, [note] if len(rest) < len(found) else []
