"""A feature's axis: where its values fall in a plot, and where its data lies."""

import datetime
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from reportgen.render.figures.labels import LINE_LENGTH, clipped, legend_lines, names_axis, rows_height
from reportgen.render.figures.plot import Bundle, Dots, Heat, Line, Mark, Numbers, Plot, PlotAxis, Span, Strip
from reportgen.render.figures.style import named, with_unit
from reportgen.render.figures.theme import FLAG, HALF, PLOT_HEIGHT, Pen
from reportgen.result.base import Curve, Estimate, Value
from reportgen.result.effects import Distribution, Effect, SpecialPoint
from reportgen.result.findings import Region
from reportgen.wording import feature_value

_EPOCH = datetime.datetime(1970, 1, 1)
_LONGEST_SAID = 50
_SPECIAL_ROOM = 0.25  # of the numeric axis, for each special point
_MOST_DOTTED_POINTS = 6


class FeatureAxis:
    """Numbers and dates run across. Levels run down, where their names have room."""

    sideways = False
    axis: PlotAxis
    strip: Strip | None = None
    note = ""
    """For a caption: what the axis leaves out."""

    def curve(self, curve: Curve, pen: Pen, label: str = "", band: bool = True, nudge: float = 0) -> Mark:
        raise NotImplementedError

    def bundle(self, x: Sequence[Value], lines: Sequence[Numbers], color: str, label: str = "") -> Bundle:
        raise NotImplementedError

    def spans(self, region: Region, color: str = FLAG) -> list[Span]:
        raise NotImplementedError

    def say(self, value: Value) -> str:
        """A place on the axis, for a sentence: "at 60 years" or "for Divorced"."""
        raise NotImplementedError

    def special(self, estimates: Sequence[Estimate], pen: Pen) -> list[Mark]:
        return []

    def shows(self, value: Value) -> bool:
        return True

    def plot(
        self,
        value: PlotAxis,
        marks: Sequence[Mark],
        width: float = HALF,
        shifted: tuple[float, PlotAxis] | None = None,
    ) -> Plot:
        height = PLOT_HEIGHT
        if self.sideways:
            headings = legend_lines([m.label for m in marks if not isinstance(m, Heat)]) + 2 * bool(shifted)
            height = rows_height(self.axis, headings)
        return Plot(
            self.axis, value, marks, self.sideways, self.strip, shifted=shifted, width=width, height=height
        )


class LevelAxis(FeatureAxis):
    sideways = True

    def __init__(
        self,
        label: str,
        levels: Iterable[Value],
        data: Distribution | None = None,
        length: int = LINE_LENGTH,
        wrap: bool = True,
    ) -> None:
        names = list(dict.fromkeys(map(feature_value, levels)))
        self._rows = {name: row for row, name in enumerate(names)}
        self.axis = names_axis(names, label, length, wrap)
        if data:
            shares = dict(zip(data.levels, data.share, strict=True))
            rows = range(len(names))
            heights = _relative([shares.get(name) for name in names])
            self.strip = Strip([row - 0.32 for row in rows], [row + 0.32 for row in rows], heights)

    def rows(self, x: Sequence[Value]) -> list[int]:
        return [self._rows[feature_value(level)] for level in x]

    def curve(self, curve: Curve, pen: Pen, label: str = "", band: bool = True, nudge: float = 0) -> Mark:
        at = [row + nudge for row in self.rows(curve.x)]
        low, high = (curve.low, curve.high) if band else ([], [])
        return Dots(at, curve.y, replace(pen, marker=pen.marker or "o"), low, high, label)

    def bundle(self, x: Sequence[Value], lines: Sequence[Numbers], color: str, label: str = "") -> Bundle:
        rows = self.rows(x)
        order = np.argsort(rows)
        return Bundle(sorted(rows), [[line[index] for index in order] for line in lines], color, label)

    def spans(self, region: Region, color: str = FLAG) -> list[Span]:
        rows = [self._rows[level] for level in region.levels if level in self._rows]
        return [Span(row - 0.5, row + 0.5, region.label, color) for row in rows]

    def say(self, value: Value) -> str:
        name = feature_value(value)
        if len(name) > _LONGEST_SAID:
            name = self.axis.names[self._rows[name]].replace("\n", " ")
        return f"for {named(name)}"


class NumberAxis(FeatureAxis):
    def __init__(
        self,
        label: str,
        unit: str | None,
        values: Sequence[Value],
        data: Distribution | None = None,
        special: Sequence[SpecialPoint] = (),
        must_show: Sequence[Value] = (),
    ) -> None:
        self._unit = unit
        ordered = sorted(values, key=place)
        view = sorted([*data.view, *must_show], key=place) if data and data.view else ordered
        self._low = max(place(view[0]), place(ordered[0]))
        self._high = min(place(view[-1]), place(ordered[-1]))
        self._cropped = self._low > place(ordered[0]) or self._high < place(ordered[-1])
        if self._cropped:
            ends = f"{feature_value(ordered[0])} to {feature_value(ordered[-1], unit)}"
            self.note = f" Outlying values are off the axis; the full range is {ends}."
        room = _SPECIAL_ROOM * (self._high - self._low)
        self._special = [self._high + room * (index + 1) for index in range(len(special))]
        self.axis = PlotAxis(
            with_unit(label, unit),
            (self._low, self._special[-1] + room / 3 if special else self._high),
            extra_ticks=[
                (at, clipped(p.label.strip("()"), 9)) for at, p in zip(self._special, special, strict=True)
            ],
            last_tick=self._high if special else None,
            whole=all(isinstance(value, float) and value.is_integer() for value in values),
            dates=isinstance(values[0], str),
        )
        if data and data.edges:
            self.strip = self._histogram(data, special, room / 3)

    def curve(self, curve: Curve, pen: Pen, label: str = "", band: bool = True, nudge: float = 0) -> Mark:
        bounds = (curve.low, curve.high) if band and curve.low else ()
        at, (values, *ends) = self._in_view(curve.x, [curve.y, *bounds])
        low, high = ends or ((), ())
        if len(curve.x) <= _MOST_DOTTED_POINTS and not self._cropped:
            pen = replace(pen, marker=pen.marker or "o")
        return Line(at, values, pen, low, high, label)

    def bundle(self, x: Sequence[Value], lines: Sequence[Numbers], color: str, label: str = "") -> Bundle:
        return Bundle(*self._in_view(x, lines), color, label)

    def special(self, estimates: Sequence[Estimate], pen: Pen) -> list[Mark]:
        return [dots(self._special, estimates, replace(pen, marker="D"))] if estimates else []

    def spans(self, region: Region, color: str = FLAG) -> list[Span]:
        if region.start is None and region.end is None:
            return []
        start = self._low if region.start is None else place(region.start)
        end = self._high if region.end is None else place(region.end)
        return [Span(min(start, self._high), min(end, self._high), region.label, color)]

    def say(self, value: Value) -> str:
        return f"{'on' if isinstance(value, str) else 'at'} {feature_value(value, self._unit)}"

    def shows(self, value: Value) -> bool:
        return self._low <= place(value) <= self._high

    def _in_view(self, x: Sequence[Value], series: Sequence[Numbers]) -> tuple[list[float], list[Numbers]]:
        """Curves are cut where the view ends, or they would run on into the special points."""
        at = [place(value) for value in x]
        if not self._cropped or not at:
            return at, list(series)
        kept = np.unique(np.clip(at, self._low, self._high))
        cut = (np.interp(kept, at, np.asarray(values, float)) for values in series)
        return kept.tolist(), [[None if np.isnan(v) else v for v in values.tolist()] for values in cut]

    def _histogram(self, data: Distribution, special: Sequence[SpecialPoint], width: float) -> Strip:
        bins = [*pairwise(map(place, data.edges))]
        # Bins differ in width, so heights are densities. A bin of one value counts as a narrow one.
        narrow = (self._high - self._low) / 100
        shares = zip(data.share, bins, strict=True)
        density = [share and share / max(end - start, narrow) for share, (start, end) in shares]
        bins = [(start, min(max(end, start + narrow), self._high + narrow)) for start, end in bins]
        bins += [(at - width / 2, at + width / 2) for at in self._special]
        density += [point.share and point.share / width for point in special]
        return Strip([start for start, _ in bins], [end for _, end in bins], _relative(density))


def axis_of(effect: Effect, must_show: Sequence[Value] = ()) -> FeatureAxis:
    values = [*effect.pdp.x, *effect.ale.x]
    if effect.kind == "categorical":
        return LevelAxis(effect.label, values, effect.distribution)
    return NumberAxis(effect.label, effect.unit, values, effect.distribution, effect.special, must_show)


def dots(at: Sequence[float], estimates: Sequence[Estimate], pen: Pen, label: str = "") -> Dots:
    values, low, high = ([getattr(e, part) for e in estimates] for part in ("value", "low", "high"))
    return Dots(at, values, pen, low, high, label)


def place(value: Value) -> float:
    """A number as it is, and a date as days since 1970."""
    if not isinstance(value, str):
        return value
    return (datetime.datetime.fromisoformat(value).replace(tzinfo=None) - _EPOCH) / datetime.timedelta(days=1)


def _relative(amounts: Numbers) -> list[float]:
    most = max(filter(None, amounts), default=1)
    return [(amount or 0) / most for amount in amounts]
