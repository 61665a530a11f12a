"""The methods that changed after a release, and so what a rerun cannot confirm in that release's results.

Add an entry when you change a stored number. Keep it narrow: an edit goes unnoticed wherever it applies.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from reportgen.result.audit import AuditResult
from reportgen.result.base import Estimate
from reportgen.result.findings import Finding
from reportgen.result.traits import CHECKS
from reportgen.review.dispositions import matches

_CURVES = ("effects", "pairs", "overview", "gaps")
_OF_GROUPS = ("outcome_disparity", "error_disparity")
_BORDERLINE_P = (0.01, 0.25)


@dataclass(frozen=True)
class Correction:
    release: str
    """The first with the new method."""
    what: str
    places: Callable[[AuditResult, AuditResult], Iterable[str]]
    """Of the stored and the fresh result. They are written as `verify` prints them, with `*` for anything."""


def is_inside(place: str, pattern: str) -> bool:
    start = pattern.partition("*")[0]
    endings = ("", ".*", "[*", " (*")
    return place.startswith(start) and any(matches(pattern + ending, place) for ending in endings)


def _findings(
    stored: AuditResult, fresh: AuditResult, is_changed: Callable[[Finding | None, Finding], object]
) -> list[str]:
    then = {finding.id: finding for finding in stored.findings}
    return [f"findings[{now.id}]" for now in fresh.findings if is_changed(then.get(now.id), now)]


def curves_and_their_findings() -> list[str]:
    return [*_CURVES, *(f"findings[{check.id}/*]" for check in CHECKS if check.about_an_input)]


def _gate_over_nothing(stored: AuditResult, fresh: AuditResult) -> list[str]:
    is_only_untested = fresh.gate and fresh.gate.untested and not fresh.gate.failing
    return ["gate.passed", "gate.untested"] if is_only_untested else []


def _overdue_fixes(stored: AuditResult, fresh: AuditResult) -> list[str]:
    overdue = [one.id for one in fresh.findings if one.disposition and one.disposition.is_overdue]
    if not overdue or len(stored.spec.dispositions) < 2:
        return []
    return ["gate", *(f"findings[{id}].disposition" for id in overdue)]


def _blind_spots(stored: AuditResult, fresh: AuditResult) -> list[str]:
    return _findings(stored, fresh, lambda then, now: now.blind_spot)


def _against_the_largest_group(stored: AuditResult, fresh: AuditResult) -> Iterator[str]:
    """The second test may replace a finding, and it moves the corrected p-values of the others."""
    references = {summary.attribute: summary.reference for summary in fresh.attributes}

    def is_changed(then: Finding | None, now: Finding) -> bool:
        if then is None or now.check not in _OF_GROUPS:
            return False
        is_replaced = now.status == "flagged" and now.reference != references.get(now.attribute or "")
        low, high = _BORDERLINE_P
        is_tipped = {then.status, now.status} == {"flagged", "inconclusive"} and low < (
            now.p_value or 0
        ) < high
        return is_replaced or is_tipped

    yield from _findings(stored, fresh, is_changed)
    yield from (f"findings[{check}/*].p_value" for check in _OF_GROUPS)


def _derived_inputs(stored: AuditResult, fresh: AuditResult) -> list[str]:
    return curves_and_their_findings() if fresh.model.derived else []


def _ordered_levels(stored: AuditResult, fresh: AuditResult) -> list[str]:
    categorical = {effect.feature for effect in fresh.effects if effect.kind == "categorical"}
    places = _findings(
        stored, fresh, lambda then, now: now.check == "adverse_trend" and now.feature in categorical
    )
    return places and [*places, "checks[adverse_trend]", "findings[adverse_trend/*].p_value"]


def _weighted_direct_use(stored: AuditResult, fresh: AuditResult) -> list[str]:
    return ["findings[direct_effect/*]"] if stored.spec.data.weight else []


def _added_measures(stored: AuditResult, fresh: AuditResult) -> list[str]:
    then, now = ({metric.name for metric in one.provenance.performance} for one in (stored, fresh))
    return [f"provenance.performance[{name}]" for name in now - then] if then else []


def _items_of_a_rule(stored: AuditResult, fresh: AuditResult) -> list[str]:
    then, now = (
        [(item.asks, item.section) for item in one.rule.items] if one.rule else [] for one in (stored, fresh)
    )
    return ["rule.items"] if then != now else []


def _every_row_in_checks(stored: AuditResult, fresh: AuditResult) -> list[str]:
    """Release 0.1 sampled 125 rows of a trend's bin, and 6,000 of an attribute, even with `all`."""
    if stored.spec.effects.sample_rows != "all":
        return []
    then = {finding.id: finding.estimate for finding in stored.findings}
    checks = {
        now.check
        for now in fresh.findings
        if now.check in ("adverse_trend", "direct_effect") and _is_resampled(then.get(now.id), now.estimate)
    }
    return [f"findings[{check}/*]" for check in sorted(checks)]


def _is_resampled(then: Estimate | None, now: Estimate) -> bool:
    """Whether the interval has moved, and no further than another sample of rows would move it."""
    if then is None or then.low is None or then.high is None or now.low is None or now.high is None:
        return False
    has_moved = not math.isclose(then.high - then.low, now.high - now.low, rel_tol=1e-6, abs_tol=1e-9)
    return has_moved and then.low <= now.high and now.low <= then.high


def _cliffs_in_words(stored: AuditResult, fresh: AuditResult) -> list[str]:
    """The older sentence gave a second size and place, which are stored nowhere else."""

    def is_retold(then: Finding | None, now: Finding) -> object:
        return now.check == "adverse_trend" and now.severity and then and then.region != now.region

    flags = _findings(stored, fresh, is_retold)
    return [f"{place}.{field}" for place in flags for field in ("summary", "statement")]


def _recodes(stored: AuditResult, fresh: AuditResult) -> list[str]:
    def is_dropped(then: Finding | None, now: Finding) -> bool:
        is_sensitive = now.check == "proxy" and now.feature in fresh.spec.sensitive_attributes
        was_tested = then is not None and then.status != "not_applicable"
        return is_sensitive and was_tested and now.status == "not_applicable" and now.group not in references

    references = {summary.reference for summary in fresh.attributes}
    places = _findings(stored, fresh, is_dropped)
    return places and [*places, "checks[proxy]", "findings[proxy/*].p_value"]


def _scorecards(stored: AuditResult, fresh: AuditResult) -> list[str]:
    """Only a score that falls with its class gets a caveat and another positive class."""
    is_turned = fresh.model.output == "score" and fresh.model.positive_class != stored.model.positive_class
    if not (is_turned and fresh.model.caveats):
        return []
    of_groups = ("confusion", "false_positive_rate", "false_negative_rate", "auc", "calibration")
    places = ["model.positive_class", "provenance.performance", "findings[error_disparity/*]", "gate"]
    return [*places, "provenance.residual", *(f"groups[*].{name}" for name in of_groups)]


CORRECTIONS = (
    Correction("0.2.0", "the accuracy of a score that falls as its class gets likelier", _scorecards),
    Correction("0.2.0", "trends and direct use on every row", _every_row_in_checks),
    Correction("0.2.0", "how a flagged trend is worded", _cliffs_in_words),
    Correction("0.2.0", "proxies that recode another sensitive attribute", _recodes),
    Correction("0.2.0", "the table of what the rule asks for", _items_of_a_rule),
    Correction("0.2.0", "the list of measures of accuracy", _added_measures),
    Correction("0.2.0", "a gate that measured nothing", _gate_over_nothing),
    Correction("0.2.0", "overdue fixes", _overdue_fixes),
    Correction("0.2.0", "tests that could see nothing", _blind_spots),
    Correction("0.2.0", "tests against the largest group, and their p-values", _against_the_largest_group),
    Correction("0.2.0", "the curves of a model with derived inputs", _derived_inputs),
    Correction("0.2.0", "trends along ordered levels", _ordered_levels),
    Correction("0.2.0", "direct use among weighted rows", _weighted_direct_use),
    Correction("0.2.0", "different effects by group", lambda *_: ["findings[subgroup_divergence/*]"]),
    Correction("0.2.0", "how flags are grouped into matters", lambda *_: ["stories"]),
)
