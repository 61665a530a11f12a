"""How the gaps between groups moved, in a few sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reportgen.result.comparison import AttributeChange, GroupChange, Point
from reportgen.result.groups import GroupRow
from reportgen.review.compare.setup import Audits
from reportgen.wording import number

_MOST_SENTENCES = 3
_FEWEST_ROWS = 30  # A handful of people can have any ratio.


@dataclass(frozen=True)
class _Gap:
    text: str
    was: float
    now: float
    attribute: AttributeChange

    @property
    def is_under_threshold(self) -> bool:
        return min(self.was, self.now) < (self.attribute.thresholds[1] or 0)


def gaps_point(attributes: Sequence[AttributeChange], audits: Audits) -> Iterator[Point]:
    """Gaps that are or were under the threshold, those that moved most first. With none, the widest."""
    if not attributes:
        return
    gaps = [gap for attribute in attributes if audits.same_rate for gap in _gaps(attribute)]
    told = [gap for gap in gaps if gap.is_under_threshold] or sorted(gaps, key=lambda gap: gap.now)[:1]
    told.sort(key=lambda gap: (gap.attribute.is_intersection, -abs(gap.now - gap.was)))
    sentences = [gap.text for gap in told[:_MOST_SENTENCES]]
    if told[_MOST_SENTENCES:]:
        sentences.append("Other groups are or were under the threshold too.")
    if sentences:
        sentences.append("At 1.00, two groups are favored equally often.")
    yield Point(topic="Gaps", text=" ".join(sentences) or "No ratio can be compared between the audits.")


def _gaps(attribute: AttributeChange) -> Iterator[_Gap]:
    """Of the group that was furthest behind, and of the one that now is."""
    old, new = (
        _furthest_behind([getattr(group, side) for group in attribute.groups]) for side in ("old", "new")
    )
    if old is None or new is None:
        return
    if attribute.restated_from or attribute.old_reference != attribute.new_reference:
        # Against the old reference alone, a gap that turned round would read as closed.
        was, now = _ratio(old), _ratio(new)
        before = (
            f"{_written(was, attribute)} ({_named(old.group)} to {_named(attribute.old_reference or '')})"
        )
        reference = attribute.restated_from or attribute.new_reference or ""
        after = f"{_written(now, attribute)} ({_named(new.group)} to {_named(reference)})"
        text = f"By {attribute.label}, the lowest ratio was {before}, and now is {after}."
        yield _Gap(text, was, now, attribute)
        return
    for group in attribute.groups:
        if group.group in (old.group, new.group) and group.change is not None:
            yield _moved(attribute, group)


def _furthest_behind(rows: Sequence[GroupRow | None]) -> GroupRow | None:
    rated = (row for row in rows if row and not row.is_reference and row.impact_ratio.value is not None)
    return min((row for row in rated if (row.n or 0) >= _FEWEST_ROWS), key=_ratio, default=None)


def _ratio(row: GroupRow | None) -> float:
    return (row.impact_ratio.value if row else None) or 0


def _moved(attribute: AttributeChange, group: GroupChange) -> _Gap:
    was, now, threshold = _ratio(group.old), _ratio(group.new), attribute.thresholds[1]
    before, after = _written(was, attribute), _written(now, attribute)
    reference = attribute.old_reference or ""
    text = f"By {attribute.label}, the ratio of {_named(group.group)} to {_named(reference)} "
    text += (
        f"stays at {after}"
        if before == after
        else f"{'rose' if now > was else 'fell'} from {before} to {after}"
    )
    if threshold and min(was, now) < threshold:
        side = "still under" if max(was, now) < threshold else "now under" if now < was else "no longer under"
        text += f", {side} the threshold of {number(threshold, 6)}"
    return _Gap(f"{text}.", was, now, attribute)


def _named(group: str) -> str:
    return group if group[:1].isupper() else f"“{group}”"


def _written(ratio: float, attribute: AttributeChange) -> str:
    """With enough digits not to read as a threshold."""
    digits = next((d for d in range(2, 6) if round(ratio, d) not in attribute.thresholds), 2)
    return f"{ratio:.{digits}f}"
