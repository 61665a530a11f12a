"""How each feature changed: its curve, and its distribution as far as the stored histograms show it."""

import datetime
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from reportgen.result.audit import AuditResult
from reportgen.result.base import Number, Value
from reportgen.result.comparison import Curves, FeatureChange, Shift
from reportgen.result.effects import Effect
from reportgen.review.compare.comparability import AuditPair, change_between
from reportgen.wording import OutputUnits, feature_value, percent

_EPOCH = datetime.datetime(1970, 1, 1)
_LEAST_NOTABLE = 0.05
_KOLMOGOROV_1_PERCENT = 1.63
_ROUNDING = 1e-9


def feature_changes(audits: AuditPair) -> list[FeatureChange]:
    """A feature that one model lacks has changed by its whole effect, so those come first."""
    old, new = ({effect.feature: effect for effect in audit.effects} for audit in audits)
    changes = [_feature_change(old.get(name), new.get(name), audits) for name in old | new]

    def rank(change: FeatureChange) -> tuple[bool, float]:
        sizes = (curves.size for curves in (change.old, change.new) if curves)
        return bool(change.old and change.new), -(max(sizes) if change.distance is None else change.distance)

    return sorted(changes, key=rank)


def curve_units(audit: AuditResult) -> OutputUnits:
    logit = audit.overview and audit.overview.scale == "logit"
    return OutputUnits("log-odds", False, "in log-odds") if logit else audit.model.units


def _feature_change(old: Effect | None, new: Effect | None, audits: AuditPair) -> FeatureChange:
    either = next(effect for effect in (new, old) if effect)
    overlaid, distance = False, None
    if old is None or new is None:
        side, has, lacks = ("old", audits.old, audits.new) if old else ("new", audits.new, audits.old)
        unused = lacks.overview and either.feature not in lacks.model.columns
        text = f"Only the {side} {'model uses it' if unused else 'audit has its curves'}. "
        text += f"It typically moves the output by {curve_units(has).amount(either.size)}."
    elif not audits.same_scale or (old.kind, old.unit) != (new.kind, new.unit):
        text = "The two curves are not on the same scales, and are not compared."
    else:
        overlaid, units = True, curve_units(audits.new)
        was = units.amount(old.size)
        now = units.amount(new.size) if change_between(old.size, new.size) else was
        text = f"Its typical effect {f'stays at {now}' if was == now else f'went from {was} to {now}'}. "
        if distances := _distances(old, new):
            where = max(distances, key=lambda value: distances[value])
            distance = distances[where]
            at = f"{'for' if new.kind == 'categorical' else 'at'} {feature_value(where, new.unit)}"
            apart = (
                f"Around their own averages, the curves are furthest apart {at}: {units.amount(distance)}."
            )
            text += apart if distance else "The curves have the same shape."
        else:
            text += "The two audits have none of its values in common."
    return FeatureChange(
        feature=either.feature,
        label=either.label,
        old=old and _curves(old),
        new=new and _curves(new),
        overlaid=overlaid,
        distance=distance,
        text=text,
    )


def _curves(effect: Effect) -> Curves:
    return Curves(**{name: getattr(effect, name) for name in Curves.model_fields})


def _distances(old: Effect, new: Effect) -> dict[Value, float]:
    """How far apart the ALE curves are at each value that both cover, outliers and pooled levels aside."""
    was, now = (
        {x: y for x, y in zip(e.ale.x, e.ale.y, strict=True) if y is not None and x != e.pooled_level}
        for e in (old, new)
    )
    if new.kind == "categorical" or not (was and now):
        return {level: abs(change_between(was[level], now[level])) for level in now if level in was}
    ranges = [(min(curve, key=as_number), max(curve, key=as_number)) for curve in (was, now)]
    ranges += [effect.distribution.view for effect in (old, new) if effect.distribution.view]
    low, high = max(as_number(start) for start, _ in ranges), min(as_number(end) for _, end in ranges)
    values = [x for x in was | now if low <= as_number(x) <= high]
    before, after = (
        np.interp([*map(as_number, values)], [*map(as_number, c)], [*c.values()]) for c in (was, now)
    )
    return {x: abs(float(change_between(y, z))) for x, y, z in zip(values, before, after, strict=True)}


def as_number(value: Value) -> float:
    """A number as it is, and a date as days since 1970."""
    if not isinstance(value, str):
        return value
    return (datetime.datetime.fromisoformat(value).replace(tzinfo=None) - _EPOCH) / datetime.timedelta(days=1)


@dataclass(frozen=True)
class _ShareChange:
    size: float
    text: str


def shifts(audits: AuditPair) -> list[Shift]:
    """Of the attributes and the features that both audits have. Empty if the rows are the same."""
    if audits.same_rows and audits.old.spec.data.weight == audits.new.spec.data.weight:
        return []
    rows = (audit.provenance.effective_rows or audit.data.rows_used for audit in audits)
    least = max(_LEAST_NOTABLE, _KOLMOGOROV_1_PERCENT * math.sqrt(sum(1 / n for n in rows)))
    found: dict[str, Shift] = {}
    for column, is_attribute, moves in _share_changes(audits):
        if (largest := max(moves, key=lambda move: move.size, default=None)) is None:
            continue
        size = largest.size if largest.size > _ROUNDING else 0
        shift = Shift(
            column=column,
            label=audits.label(column),
            is_attribute=is_attribute,
            size=size,
            notable=size >= least,
            text=largest.text if size else "The stored distributions show no change.",
        )
        if column not in found or shift.size > found[column].size + _ROUNDING:
            found[column] = shift
    return sorted(found.values(), key=lambda shift: -shift.size)


def _share_changes(audits: AuditPair) -> Iterator[tuple[str, bool, list[_ShareChange]]]:
    for summary in audits.new.attributes:
        was, now = (_group_shares(audit, summary.attribute) for audit in audits)
        if was and len(summary.parts) == 1:
            # Other bands make other groups of the same people, so a missing group proves nothing.
            yield summary.attribute, True, list(_level_changes(was, now, complete=False))
    old = {effect.feature: effect for effect in audits.old.effects}
    for new in audits.new.effects:
        if (before := old.get(new.feature)) and (before.kind, before.unit) == (new.kind, new.unit):
            complete = not (before.pooled_level or new.pooled_level)
            moves = [*_level_changes(_level_shares(before), _level_shares(new), complete)]
            yield new.feature, False, [*moves, *_number_changes(before, new)]


def _group_shares(audit: AuditResult, attribute: str) -> dict[str, Number]:
    return {row.group: row.share for row in audit.groups if row.attribute == attribute}


def _level_shares(effect: Effect) -> dict[str, Number]:
    levels = zip(effect.distribution.levels, effect.distribution.share, strict=False)
    named = {level: share for level, share in levels if level != effect.pooled_level}
    return named | {point.label: point.share for point in effect.special}


def _level_changes(
    old: Mapping[str, Number], new: Mapping[str, Number], complete: bool
) -> Iterator[_ShareChange]:
    """If the lists are `complete`, a level that one lacks has no rows there."""
    absent = 0.0 if complete else None
    for level in {**old, **new}:
        was, now = old.get(level, absent), new.get(level, absent)
        if was is not None and now is not None:
            yield _ShareChange(
                abs(now - was), f"“{level}” went from {percent(was)} of rows to {percent(now)}."
            )


def _number_changes(old: Effect, new: Effect) -> Iterator[_ShareChange]:
    """The audits' bins differ, so at one's edges the other's share is known only to lie in a range."""
    for edge in dict.fromkeys([*old.distribution.edges[1:-1], *new.distribution.edges[1:-1]]):
        was, now = _share_below(old, edge), _share_below(new, edge)
        rose = now[0] > was[1]
        before, after = (was[1], now[0]) if rose else (was[0], now[1])
        start = "" if was[1] - was[0] <= _ROUNDING else "at most " if rose else "at least "
        end = "" if now[1] - now[0] <= _ROUNDING else "at least " if rose else "at most "
        below = f"{'before' if isinstance(edge, str) else 'below'} {feature_value(edge, new.unit)}"
        yield _ShareChange(
            max(0, after - before if rose else before - after),
            f"Values {below} went from {start}{percent(before)} of rows to {end}{percent(after)}.",
        )


def _share_below(effect: Effect, edge: Value) -> tuple[float, float]:
    """The least and the most that it can be. Only the last bin holds its upper edge."""
    data, at = effect.distribution, as_number(edge)
    bins = list(zip(pairwise(map(as_number, data.edges)), data.share, strict=True))
    numbers = 1 - sum(point.share or 0 for point in effect.special)
    last = len(bins) - 1
    below = [end < at or (start < end == at and i < last) for i, ((start, end), _) in enumerate(bins)]
    least = sum(share or 0 for (_, share), is_below in zip(bins, below, strict=True) if is_below)
    return least, max(least, numbers - sum(share or 0 for (start, _), share in bins if start >= at))
