"""Refits on resampled rows: which flags recur, how far the curves move, and whose decision is luck."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count as counter

import numpy as np
from scipy.special import stdtrit

from reportgen.arrays import Mask
from reportgen.checks import recourse_disparity
from reportgen.checks.context import CheckContext
from reportgen.checks.custom import CheckFunction
from reportgen.checks.run import check_functions, flags_raised
from reportgen.data.sampling import generator
from reportgen.effects.curves import ale_curve
from reportgen.effects.ice import ice_curves
from reportgen.effects.measure import FeatureResponse, measure_all
from reportgen.effects.scale import CurveScale
from reportgen.explanations.recourse import recourse_of
from reportgen.intake.model_caveats import scale_mismatch
from reportgen.intake.scored_data import ScoredData, scored_data_of
from reportgen.models.model import Unusable
from reportgen.progress import Progress
from reportgen.refit.changes import Change
from reportgen.refit.fitting import Failure, run_fits
from reportgen.refit.refitter import Refitter
from reportgen.result.base import Curve, Value
from reportgen.result.effects import Effect
from reportgen.result.findings import Finding
from reportgen.result.refits import GroupLuck, RefitBands, Stability
from reportgen.result.traits import Traits
from reportgen.stats import Share
from reportgen.sweep.opening import open_sweep
from reportgen.wording import count, percent

_FEWEST_REFITS = 2
_STAGE = "Refitting on resampled rows"
Points = Mapping[Value, float | None]


@dataclass(frozen=True)
class _Repeat:
    """All that is kept of one refit."""

    favored: Mask
    flags: Mapping[str, set[str]]  # by check, of those that did not fail
    pdp: Mapping[str, Points]  # by feature
    ale: Mapping[str, Points]


def measure_stability(
    scored: ScoredData,
    refitter: Refitter,
    repeats: int,
    findings: Sequence[Finding],
    effects: Sequence[Effect],
    progress: Progress,
) -> tuple[Stability, list[Finding]]:
    """Also returns the findings, with `recurs` on each flag."""
    flagged = {finding.check for finding in findings if finding.status == "flagged"}
    checks = {check: run for check, run in check_functions(scored.spec).items() if check.id in flagged}
    steps = counter(1)
    progress(_STAGE, 0, repeats)
    outcomes = run_fits(
        scored,
        partial(_repeat, checks),
        refitter,
        range(repeats),
        lambda: progress(_STAGE, next(steps), repeats),
    )
    done = [outcome for outcome in outcomes if isinstance(outcome, _Repeat)]
    reasons = dict.fromkeys(outcome.reason for outcome in outcomes if isinstance(outcome, Failure))
    notes = (
        [f"{repeats - len(done)} of the {repeats} refits failed. {next(iter(reasons))}"] if reasons else []
    )
    if len(done) < _FEWEST_REFITS:
        summary = "Too few refits succeeded to tell what depends on the luck of the fit."
        return Stability(refits=len(done), summary=summary, notes=notes), list(findings)
    notes += [
        f"The check “{check.title}” failed on {failed} of the {len(done)} refits, "
        "which do not count for its flags."
        for check in checks
        if (failed := sum(check.id not in repeat.flags for repeat in done))
    ]
    notes += [
        f"By {scored.spec.label_of(name)}, the shares of changed decisions are weighted estimates."
        for name in scored.spec.probable_attributes
    ]
    favored = scored.favored(scored.scores)
    flips = np.any([repeat.favored != favored for repeat in done], axis=0)
    everyone = Share.of(flips, scored.dataset.weights)
    stability = Stability(
        refits=len(done),
        summary=f"The model was fitted again {count(len(done), 'time')}, on resamples of its training rows.",
        notes=notes,
        share=everyone.estimate(),
        statement=f"For {percent(everyone.value)} of people, at least one refit gives the other decision.",
        groups=list(_luck(scored, flips, favored)),
        bands=[_bands(effect, done) for effect in effects],
    )
    return stability, [_with_recurrence(finding, done) for finding in findings]


def _repeat(checks: Mapping[Traits, CheckFunction], refitter: Refitter, number: int) -> _Repeat:
    audited, size = refitter.scored, len(refitter.target)
    rng = generator(audited.spec.seed, "refit", str(number))
    refit = refitter.fit(Change(), np.sort(rng.integers(size, size=size)), int(rng.integers(2**31)))
    scores = refit.predictor(audited.dataset.table)
    if scale_mismatch(scores, audited.scores, None):
        cause = "Refitted, the model gives outputs on another scale, to which the cutoff does not apply."
        raise Unusable(cause, "Give the way that it was trained in `refit.callable`.")
    scoring = replace(audited.scoring, spec=audited.spec, predictor=refit.predictor)
    scored = scored_data_of(replace(scoring, scores=scores))
    with open_sweep(scored) as sweep:
        measured = measure_all(scored, sweep) if sweep else {}
        recourse = recourse_of(scored, sweep) if recourse_disparity.run in checks.values() else None
        flags = flags_raised(CheckContext(scored, sweep, measured, recourse), checks)
    return _Repeat(scored.favored(scored.scores), flags, *_curves(scored, measured))


def _curves(
    scored: ScoredData, measured: Mapping[str, FeatureResponse]
) -> tuple[dict[str, Points], dict[str, Points]]:
    """By place and not in order, since each model sorts the levels in its own way."""
    scale = CurveScale.of(scored)
    pdp: dict[str, Points] = {}
    ale: dict[str, Points] = {}
    for name, response in measured.items():
        if response.ice:
            ice = ice_curves(scored, response.feature, response.ice, scale)
            local = ale_curve(ice, response.local.fit(scale.link))
            pdp[name] = dict(zip(ice.x, ice.mean.tolist(), strict=True))
            ale[name] = dict(zip(local.x, local.y, strict=True))
    return pdp, ale


def _bands(effect: Effect, repeats: Sequence[_Repeat]) -> RefitBands:
    name = effect.feature
    pdp = _band(effect.pdp, [repeat.pdp.get(name, {}) for repeat in repeats])
    ale = _band(effect.ale, [repeat.ale.get(name, {}) for repeat in repeats])
    return RefitBands(feature=name, pdp=pdp, ale=ale)


def _band(curve: Curve, refitted: Sequence[Points]) -> Curve:
    """Student's t widens it where there are few refits."""
    low: list[float | None] = []
    high: list[float | None] = []
    for x, y in zip(curve.x, curve.y, strict=True):
        values = [value for points in refitted if (value := points.get(x)) is not None]
        if y is None or len(values) < 2:
            low.append(None)
            high.append(None)
        else:
            reach = float(stdtrit(len(values) - 1, 0.975) * np.std(values, ddof=1))
            low.append(y - reach)
            high.append(y + reach)
    return Curve(x=curve.x, y=curve.y, low=low, high=high)


def _luck(scored: ScoredData, flips: Mask, favored: Mask) -> Iterator[GroupLuck]:
    for grouping in scored.attributes:
        for code, group in enumerate(grouping.groups):
            weights = scored.dataset.weights * grouping.membership()[:, [code]].toarray().ravel()
            members = weights > 0
            share, of_favored = (
                Share.of(flips[rows], weights[rows]) for rows in (members, members & favored)
            )
            yield GroupLuck(
                attribute=grouping.name,
                group=group,
                share=share.estimate(),
                share_of_favored=of_favored.estimate("Nobody in the group is favored."),
            )


def _with_recurrence(finding: Finding, repeats: Sequence[_Repeat]) -> Finding:
    """No refit can change what was really decided, so a flag about that is not put to the test."""
    if finding.status != "flagged" or finding.is_about_recorded_decisions:
        return finding
    raised = [finding.id in one.flags[finding.check] for one in repeats if finding.check in one.flags]
    if len(raised) < _FEWEST_REFITS:
        return finding
    return finding.model_copy(update={"recurs": sum(raised) / len(raised), "refits_checked": len(raised)})
