"""Figures about all features at once, and the small ones of the gallery."""

from collections.abc import Sequence
from dataclasses import replace

from reportgen.render.figures.feature_axis import LevelAxis, dots, ruler_of
from reportgen.render.figures.labels import MOST_ROWS, names_axis, rows_height
from reportgen.render.figures.plot import Axis, Bars, Column, Dots, Figure, Mark, Plot, Rule, Span
from reportgen.render.figures.style import Style, sentence_case
from reportgen.render.figures.theme import INK, THIRD, Pen, tint
from reportgen.result.base import Curve
from reportgen.result.effects import Effect, Interaction, Overview
from reportgen.wording import number, percent

_MOST_INTERACTIONS = 10
_GALLERY_HEIGHT = 1.05
_GALLERY_LEVELS = 6


def size_figure(ranked: Sequence[Effect], flagged: set[str | None], style: Style) -> Figure:
    shown, scale = ranked[:MOST_ROWS], style.curves
    rows = range(len(shown))
    marks: list[Mark] = [
        *(Span(row - 0.5, row + 0.5, "Has a flag") for row in rows if shown[row].feature in flagged),
        Bars(rows, [effect.size for effect in shown], tint(style.accent), label="Size of effect"),
        Dots(rows, [effect.heterogeneity for effect in shown], Pen(INK, "D"), label="Varies by row"),
    ]
    axis = names_axis([effect.label for effect in shown])
    varied = max(ranked, key=lambda effect: effect.heterogeneity)
    most = scale.amount(ranked[0].size)
    caption = f"{sentence_case(ranked[0].label)} moves the output most: typically by {most}."
    if not scale.is_nil(varied.heterogeneity):
        caption += f" The effect of {varied.label} differs most from row to row."
    caption += _first_of(shown, ranked)
    value = scale.change_axis("Typical change in output", signed=False)
    return Figure(
        "How much each feature moves the output",
        caption,
        Plot(axis, value, marks, True, height=rows_height(axis, 1)),
    )


def importance_figure(effects: Sequence[Effect], overview: Overview, style: Style) -> Figure | None:
    measured = [(e.label, e.permutation_importance) for e in effects if e.permutation_importance]
    ranked = sorted(measured, key=lambda pair: -(pair[1].value or 0))
    if not ranked:
        return None
    labels, estimates = zip(*ranked[:MOST_ROWS], strict=True)
    axis, loss = names_axis(labels), overview.importance_loss or "loss"
    marks: list[Mark] = [Rule(0), dots(range(len(labels)), estimates, Pen(style.accent, "o"))]
    caption = (
        f"Shuffling {labels[0]} costs the most: the error ({loss}) changes by "
        f"{number(estimates[0].value or 0, 2)}. Features that repeat each other share the credit."
        f"{_first_of(labels, ranked)}"
    )
    plot = Plot(axis, Axis(f"Rise in {loss} when shuffled"), marks, True, height=rows_height(axis, 1))
    return Figure("How much accuracy depends on each feature", caption, plot)


def interactions_figure(interactions: Sequence[Interaction], style: Style) -> Figure:
    scale = style.curves
    shown = [pair for pair in interactions if not scale.is_nil(pair.strength)][:_MOST_INTERACTIONS]
    names = [" × ".join(map(style.label, pair.features)) for pair in shown]
    axis = names_axis(names, length=34)
    column = Column("H²", ["–" if pair.h_squared is None else percent(pair.h_squared) for pair in shown])
    marks = [Bars(range(len(shown)), [pair.strength for pair in shown], tint(style.accent))]
    value = replace(scale.change_axis("Strength", signed=False), least_span=0)
    caption = (
        f"The strongest is {names[0]}, at {scale.amount(shown[0].strength)}. Friedman’s H² is the share of a "
        f"pair’s joint effect that neither feature has alone.{_first_of(shown, interactions, 'strongest')}"
    )
    return Figure(
        "Interactions", caption, Plot(axis, value, marks, True, column=column, height=rows_height(axis, 2))
    )


def gallery_figure(effect: Effect, style: Style) -> Figure:
    ruler, curve, note = ruler_of(effect), effect.ale, ""
    points = [(y, x) for x, y in zip(curve.x, curve.y, strict=True) if y is not None and ruler.shows(x)]
    caption = "No value has enough rows."
    if points:
        (low, _), (high, peak) = (pick(points, key=lambda point: point[0]) for pick in (min, max))
        caption = f"Spans {style.curves.amount(high - low)}; highest {ruler.say(peak)}."
    if effect.kind == "categorical":
        if len(curve.x) > _GALLERY_LEVELS:
            note = f" Shows {_GALLERY_LEVELS} of {len(curve.x)} levels."
            curve = _largest_levels(curve)
        ruler = LevelAxis("", curve.x, effect.distribution, length=14, wrap=False)
    marks: list[Mark] = [
        Rule(0),
        ruler.curve(curve, style.pen),
        *ruler.special([p.ale for p in effect.special], style.pen),
    ]
    plot = replace(ruler.plot(style.curves.change_axis("ALE"), marks, THIRD), height=_GALLERY_HEIGHT)
    plot = replace(plot, position=replace(plot.position, label=effect.unit or ""))  # The title names it.
    return Figure(sentence_case(effect.label), caption + note + ruler.note, plot)


def _largest_levels(curve: Curve) -> Curve:
    kept = sorted(range(len(curve.x)), key=lambda index: -abs(curve.y[index] or 0))[:_GALLERY_LEVELS]
    return Curve(**{name: [part[index] for index in kept] if part else [] for name, part in curve})


def _first_of(shown: Sequence[object], everything: Sequence[object], which: str = "first") -> str:
    return f" Shows the {which} {len(shown)} of {len(everything)}." if len(shown) < len(everything) else ""
