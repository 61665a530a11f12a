"""What one feature's page says, and how much room that leaves for its figures."""

import math
from collections.abc import Sequence

from reportgen.render.figures.features import FeatureFigures
from reportgen.render.figures.style import Style
from reportgen.result.audit import AuditResult
from reportgen.result.effects import Effect
from reportgen.result.findings import SEVERITIES, Finding
from reportgen.wording import count

_TOLD_FLAGS = 2
# In inches, as print.css has them. They only size the figures: a page that overflows loses nothing.
_PAGE_ROOM = {"a4": 9.6, "letter": 8.9}
_LINE_HEIGHT = 0.176
_LETTERS_PER_LINE = 118
_LETTERS_PER_LINK = 42


class FeaturePage:
    def __init__(
        self, id: str, effect: Effect, flags: Sequence[Finding], result: AuditResult, style: Style
    ) -> None:
        self.id, self.effect = id, effect
        flags = sorted(flags, key=lambda flag: SEVERITIES.index(flag.severity or "marginal"))
        self.told, self.linked = flags[:_TOLD_FLAGS], flags[_TOLD_FLAGS:]
        self.note = result.spec.report.feature_notes.get(effect.feature, "")
        self.remarks = _remarks(effect, style)
        figures = FeatureFigures(effect, flags, result.groups, style)
        lines = self._lines_of_text("; ".join(figures.ruler.axis.shortened))
        self.figures = figures.filling(_PAGE_ROOM[result.spec.report.paper] - _LINE_HEIGHT * lines)

    def _lines_of_text(self, shortened: str) -> float:
        boxed = [
            *(len(flag.summary) for flag in self.told),
            _LETTERS_PER_LINK * len(self.linked),
            len(self.note),
        ]
        lines = sum(math.ceil((length + 20) / _LETTERS_PER_LINE) + 0.5 for length in boxed if length)
        return lines + sum(
            math.ceil(len(text) / _LETTERS_PER_LINE)
            for text in (self.effect.reading, shortened, *self.remarks)
        )


def _remarks(effect: Effect, style: Style) -> list[str]:
    """What to keep in mind when reading the figures."""
    texts = (
        [caveat.text for caveat in effect.caveats]
        + ([effect.split.text] if effect.split else [])
        + effect.notes
    )
    for point in effect.special:
        rows = "a suppressed number of rows" if point.rows is None else count(point.rows, "row")
        size = (
            "" if point.ale.value is None else f", with an effect of {style.curves.change(point.ale.value)}"
        )
        texts.append(f"The diamond at “{point.label}” stands for {rows}{size}.")
    return texts
