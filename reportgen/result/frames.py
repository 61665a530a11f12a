"""A result's findings, groups and curves as flat tables."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from reportgen.result.base import Curve, Estimate, Record
from reportgen.result.effects import Effect
from reportgen.result.findings import Finding
from reportgen.result.groups import Confusion, GroupRow

_ENDS = {"value": "", "low": "_low", "high": "_high"}
_NOT_FLAT = ("details", "region", "chart", "confusion", "contributions")
_CURVE_COLUMNS = ["feature", "curve", "attribute", "group", "x", "y", "low", "high"]


def findings_frame(findings: Sequence[Finding]) -> pd.DataFrame:
    frame = records_frame(Finding, findings)
    frame["disposition"] = [
        judged and ("expired" if judged.expired else judged.decision) for judged in frame["disposition"]
    ]
    return frame


def groups_frame(groups: Sequence[GroupRow]) -> pd.DataFrame:
    counts = [row.confusion.model_dump() if row.confusion else {} for row in groups]
    return records_frame(GroupRow, groups).join(pd.DataFrame(counts, columns=list(Confusion.model_fields)))


def curves_frame(effects: Sequence[Effect]) -> pd.DataFrame:
    return pd.DataFrame([row for effect in effects for row in _points(effect)], columns=_CURVE_COLUMNS)


def records_frame(kind: type[Record], records: Sequence[Record]) -> pd.DataFrame:
    """An estimate becomes three columns: its value, and the ends of its interval."""
    columns: dict[str, Any] = {}
    for name, field in kind.model_fields.items():
        values = [getattr(record, name) for record in records]
        if field.annotation in (Estimate, Estimate | None):
            for end, suffix in _ENDS.items():
                columns[name + suffix] = pd.Series([one and getattr(one, end) for one in values], dtype=float)
        elif name not in _NOT_FLAT and field.annotation != Curve | None:
            columns[name] = [" ".join(one) if isinstance(one, list) else one for one in values]
    return pd.DataFrame(columns)


def _points(effect: Effect) -> Iterator[tuple[Any, ...]]:
    curves: list[tuple[str, str | None, str | None, Curve | None]] = [
        (name, None, None, getattr(effect, name)) for name in ("pdp", "centered_pdp", "ale", "ale_shifted")
    ]
    curves.append(("derivative", None, None, effect.derivative.mean if effect.derivative else None))
    curves += [
        (name, c.attribute, c.group, getattr(c, name)) for c in effect.by_group for name in ("pdp", "ale")
    ]
    for name, attribute, group, curve in curves:
        if curve is not None:
            blank = [None] * len(curve.x)
            for point in zip(curve.x, curve.y, curve.low or blank, curve.high or blank, strict=True):
                yield effect.feature, name, attribute, group, *point
    for special in effect.special:
        for name, estimate in (("pdp", special.pdp), ("ale", special.ale)):
            yield effect.feature, name, None, None, special.label, estimate.value, estimate.low, estimate.high
