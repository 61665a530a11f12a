"""How each feature's curve moved."""

import datetime

import numpy as np

from reportgen.result.audit import AuditResult
from reportgen.result.base import Value
from reportgen.result.comparison import Curves, FeatureChange
from reportgen.result.effects import Effect
from reportgen.review.compare.comparability import AuditPair
from reportgen.wording import OutputUnits, feature_value

_EPOCH = datetime.datetime(1970, 1, 1)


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
        unused = lacks.overview and either.feature not in lacks.model.inputs
        text = f"Only the {side} {'model uses it' if unused else 'audit has its curves'}. "
        text += f"It typically moves the output by {curve_units(has).amount(either.size)}."
    elif not audits.same_scale or (old.kind, old.unit) != (new.kind, new.unit):
        text = "The two curves are not on the same scales, and are not compared."
    else:
        overlaid, units = True, curve_units(audits.new)
        was, now = units.amount(old.size), units.amount(new.size)
        text = f"Its typical effect {f'stays at {now}' if was == now else f'went from {was} to {now}'}. "
        if distances := _distances(old, new):
            where = max(distances, key=lambda value: distances[value])
            distance = distances[where]
            at = f"{'for' if new.kind == 'categorical' else 'at'} {feature_value(where, new.unit)}"
            apart = f"The curves are furthest apart {at}: {units.amount(distance)}."
            text += apart if distance else "The curves are the same."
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
        return {level: abs(now[level] - was[level]) for level in now if level in was}
    ranges = [(min(curve, key=as_number), max(curve, key=as_number)) for curve in (was, now)]
    ranges += [effect.distribution.view for effect in (old, new) if effect.distribution.view]
    low, high = max(as_number(start) for start, _ in ranges), min(as_number(end) for _, end in ranges)
    values = [x for x in was | now if low <= as_number(x) <= high]
    before, after = (
        np.interp([*map(as_number, values)], [*map(as_number, c)], [*c.values()]) for c in (was, now)
    )
    return dict(zip(values, abs(after - before).tolist(), strict=True))


def as_number(value: Value) -> float:
    """A number as it is, and a date as days since 1970."""
    if not isinstance(value, str):
        return value
    return (datetime.datetime.fromisoformat(value).replace(tzinfo=None) - _EPOCH) / datetime.timedelta(days=1)
