"""Guards the counts that other fits of the model imply, which no group table holds."""

from collections.abc import Iterable, Sequence

from reportgen.audit.suppression.fields import SUPPRESSED
from reportgen.result.base import Curve
from reportgen.result.effects import Effect
from reportgen.result.groups import GroupRow
from reportgen.result.refits import Alternatives, Candidate, RefitBands, Stability


def guarded_alternatives(search: Alternatives, groups: Sequence[GroupRow], min_cell: int) -> Alternatives:
    """A candidate favors a known number in all, so one small count hides the attribute's other groups too."""
    sizes = {(row.attribute, row.group): row.n or 0 for row in groups}

    def exposed(candidate: Candidate) -> set[str]:
        return {
            one.attribute
            for one in candidate.groups
            if _splits_off_few(one.selection_rate, sizes[one.attribute, one.group], min_cell)
        }

    def guarded(candidate: Candidate) -> Candidate:
        blanks = {"selection_rate": None, "impact_ratio": SUPPRESSED, "change": SUPPRESSED}
        ratios = _blanked(candidate.groups, hidden[candidate.name], blanks)
        return candidate.model_copy(update={"groups": ratios})

    hidden = {candidate.name: exposed(candidate) for candidate in search.candidates}
    of_chosen = hidden.get(search.chosen or "", set()) | {
        one.attribute
        for one in search.swaps
        if _splits_off_few(one.rate_after, sizes[one.attribute, one.group], min_cell)
    }
    gaps = [
        gap.model_copy(update={"with_best_drop": None})
        if gap.attribute in hidden.get(gap.best_drop or "", ())
        else gap
        for gap in _blanked(search.gaps, of_chosen, {"with_chosen": None, "gain": None})
    ]
    gaps = _blanked(gaps, set().union(*hidden.values()), {"with_best": None})
    swaps = _blanked(search.swaps, of_chosen, {"rate_after": None})
    candidates = list(map(guarded, search.candidates))
    return search.model_copy(update={"candidates": candidates, "gaps": gaps, "swaps": swaps})


def guarded_stability(
    stability: Stability, groups: Sequence[GroupRow], effects: Sequence[Effect], rows: int, min_cell: int
) -> Stability:
    """`effects` are guarded already, and the bands may show no more than they do."""
    of_group = {(row.attribute, row.group): row for row in groups}
    exposed = set()
    for luck in stability.groups:
        row = of_group[luck.attribute, luck.group]
        size, favored = row.n or 0, row.favored or 0
        flips, of_favored = (luck.share.value or 0) * size, (luck.share_of_favored.value or 0) * favored
        counts = (of_favored, favored - of_favored, flips - of_favored, size - favored - flips + of_favored)
        if _has_few(counts, min_cell):
            exposed.add(luck.attribute)
    bands = [
        RefitBands(feature=one.feature, pdp=_around(effect.pdp, one.pdp), ale=_around(effect.ale, one.ale))
        for one, effect in zip(stability.bands, effects, strict=False)
    ]
    shown = _blanked(stability.groups, exposed, {"share": SUPPRESSED, "share_of_favored": SUPPRESSED})
    changes = {"groups": shown, "bands": bands}
    if stability.share and _splits_off_few(stability.share.value, rows, min_cell):
        return stability.model_copy(update=changes | {"share": SUPPRESSED, "statement": None})
    return stability.model_copy(update=changes)


def _has_few(counts: Iterable[float], min_cell: int) -> bool:
    return any(0 < round(people) < min_cell for people in counts)


def _splits_off_few(share: float | None, size: int, min_cell: int) -> bool:
    return share is not None and _has_few((share * size, (1 - share) * size), min_cell)


def _blanked(records: list, attributes: set[str], blanks: dict) -> list:
    return [one.model_copy(update=blanks) if one.attribute in attributes else one for one in records]


def _around(curve: Curve, band: Curve) -> Curve:
    """The band, moved with the curve and cut down to its points."""
    places = [band.x.index(x) for x in curve.x]

    def moved(ends: Sequence[float | None]) -> list[float | None]:
        triples = ((y, band.y[place], ends[place]) for y, place in zip(curve.y, places, strict=True))
        return [None if y is None or was is None or end is None else y + end - was for y, was, end in triples]

    return Curve(x=curve.x, y=curve.y, low=moved(band.low), high=moved(band.high))
