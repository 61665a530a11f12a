"""Which features get a page of their own, and how a wide table's result stores less of the others."""

from collections.abc import Set

from reportgen.result.audit import AuditResult
from reportgen.result.base import Curve
from reportgen.result.effects import Effect, GroupCurves

# Up to this many features, each has a page. Past it, only the flagged, the noted and the most influential do.
_ALL_GET_PAGES = 20
_INFLUENTIAL = 10
_MOST_PAGES = 30
_ALL_STORED_WHOLE = 100
LINES_OF_A_MINOR_FEATURE = 10
_DIGITS = 8  # where rounding goes the other way on another machine, that is still within verify's tolerance
_TOLD = (
    f"For features without a page of their own, the result keeps {LINES_OF_A_MINOR_FEATURE} ICE lines, "
    "and no bands around the groups’ curves."
)


def by_size(result: AuditResult) -> list[Effect]:
    """The largest first. Sizes that differ only in their last digits keep the result's order."""
    largest = max((effect.size for effect in result.effects), default=0) or 1
    return sorted(result.effects, key=lambda effect: -round(effect.size / largest, 9))


def main_features(result: AuditResult) -> set[str]:
    report, ranked = result.spec.report, by_size(result)
    flagged = {finding.feature for finding in result.findings if finding.status == "flagged"}
    leading = len(ranked) if len(ranked) <= _ALL_GET_PAGES or report.detail == "full" else _INFLUENTIAL
    main: set[str] = set()
    for rank, name in enumerate((effect.feature for effect in ranked), 1):
        if rank <= leading or name in report.feature_notes or (name in flagged and len(main) < _MOST_PAGES):
            main.add(name)
    return main


def features_to_thin(result: AuditResult) -> set[str]:
    if len(result.effects) <= _ALL_STORED_WHOLE:
        return set()
    return {effect.feature for effect in result.effects} - main_features(result)


def thinned(result: AuditResult, features: Set[str]) -> AuditResult:
    """Without the lines and bands of these features that no figure draws. They are most of a wide result."""
    if not (features and result.overview):
        return result
    effects = [_thinned(effect) if effect.feature in features else effect for effect in result.effects]
    overview = result.overview.model_copy(update={"sampling": f"{result.overview.sampling} {_TOLD}"})
    return result.model_copy(update={"effects": effects, "overview": overview})


def _thinned(effect: Effect) -> Effect:
    lines = [
        [float(f"{y:.{_DIGITS}g}") for y in line] for line in effect.ice.lines[:LINES_OF_A_MINOR_FEATURE]
    ]
    slopes, losses = effect.derivative, effect.importance_curves
    return effect.model_copy(
        update={
            "ice": effect.ice.model_copy(update={"lines": lines}),
            "derivative": slopes and slopes.model_copy(update={"lines": []}),
            "importance_curves": losses and losses.model_copy(update={"lines": []}),
            "by_group": list(map(_without_bands, effect.by_group)),
        }
    )


def _without_bands(group: GroupCurves) -> GroupCurves:
    bare = {name: Curve(x=curve.x, y=curve.y) for name, curve in group if isinstance(curve, Curve)}
    return group.model_copy(update=bare)
