"""The figures of page one: how often each group gets the favorable outcome."""

from collections import Counter
from collections.abc import Sequence

from reportgen.render.figures.labels import names_axis, rows_height
from reportgen.render.figures.plot import Axis, Bars, Column, Dots, Figure, Mark, Plot, Rule, leveled
from reportgen.render.figures.style import Style, named
from reportgen.render.figures.theme import FLAG, HALF, INK, THIRD, Pen, tint
from reportgen.result.audit import AuditResult
from reportgen.result.groups import GroupRow
from reportgen.wording import percent

_MOST_GROUPS = 7
_SHORT_NAME = 18  # letters; three figures fit in a row only with names like these

_Flagged = set[tuple[str | None, str | None]]


def glance_figures(result: AuditResult, style: Style) -> list[Figure]:
    """One row of figures, for the attributes with flags first. An intersection needs a flag of its own."""
    flags = [f for f in result.findings if (f.check, f.status) == ("outcome_disparity", "flagged")]
    flagged = {(flag.attribute, flag.group) for flag in flags}
    with_flags = {flag.attribute for flag in flags}
    tables = [
        [
            row
            for row in result.groups
            if row.attribute == one.attribute and row.selection_rate.value is not None
        ]
        for one in sorted(result.attributes, key=lambda one: one.attribute not in with_flags)
        if len(one.parts) == 1 or with_flags & {one.attribute, *one.parts} == {one.attribute}
    ]
    tables = [rows for rows in tables if len(rows) > 1][:3]
    if any(len(row.group) > _SHORT_NAME for rows in tables for row in rows):
        tables = tables[:2]
    shown = [_most_telling(rows, flagged) for rows in tables]
    widest = max(
        (row.selection_rate.high or row.selection_rate.value or 0 for rows in shown for row in rows),
        default=1,
    )
    sizes = Counter(row.attribute for row in result.groups)
    width = THIRD if len(tables) == 3 else HALF
    figures = [_figure(rows, sizes[rows[0].attribute], flagged, widest, width, style) for rows in shown]
    return leveled(figures, len(figures))


def _most_telling(rows: Sequence[GroupRow], flagged: _Flagged) -> list[GroupRow]:
    def rank(row: GroupRow) -> tuple[bool, bool, int]:
        return not row.is_reference, (row.attribute, row.group) not in flagged, -(row.n or 0)

    kept = sorted(rows, key=rank)[:_MOST_GROUPS]
    return [row for row in rows if row in kept]


def _figure(
    rows: Sequence[GroupRow], of: int, flagged: _Flagged, widest: float, width: float, style: Style
) -> Figure:
    rates = [row.selection_rate for row in rows]
    places, texts = range(len(rows)), [percent(rate.value or 0) for rate in rates]
    marks: list[Mark] = []
    for place, row in enumerate(rows):
        is_flagged = (row.attribute, row.group) in flagged
        marks.append(
            Bars([place], [rates[place].value], tint(FLAG, 0.6) if is_flagged else tint(style.accent))
        )
        # The dot tells a flagged bar from the others in gray print.
        texts[place] = f"● {texts[place]}" if is_flagged else texts[place]
    marks += [
        Dots(places, [None] * len(rows), Pen(INK), [r.low for r in rates], [r.high for r in rates]),
        Rule(0),
    ]
    axis = names_axis(
        [row.group for row in rows], length=_SHORT_NAME + 2 if width == THIRD else 36, wrap=False
    )
    value = Axis("", (0, widest), factor=100, suffix="%")
    plot = Plot(
        axis,
        value,
        marks,
        True,
        column=Column("", texts),
        width=width,
        height=round(rows_height(axis) - 0.1, 2),
    )
    title = f"By {style.label(rows[0].attribute)}" + (
        f" ({len(rows)} of {of} groups)" if len(rows) < of else ""
    )
    told = (
        f"{text.removeprefix('● ')} for {named(row.group)}" for row, text in zip(rows, texts, strict=True)
    )
    return Figure(title, f"Favored: {'; '.join(told)}.", plot)
