"""The report's sections. `spec.report.SECTIONS` is their registry, since a spec's notes name them.

A section NAME is a line there, the template `sections/NAME.html.j2`, and the `SECTION` class of the module
`NAME.py` here. One that only prints the result needs no module. Templates see it as `sections.NAME`.
"""

from collections.abc import Iterable, Sequence
from importlib import import_module
from importlib.util import find_spec

from reportgen.render.document import ContentsEntry
from reportgen.render.figures.flags import flag_figures
from reportgen.render.figures.plot import Figure, leveled
from reportgen.render.figures.style import ReportStyle
from reportgen.render.finding_index import FindingIndex
from reportgen.result.audit import AuditResult
from reportgen.result.findings import Finding
from reportgen.result.traits import traits_of
from reportgen.spec.report import SECTIONS


class ReportSection:
    def __init__(self, name: str, result: AuditResult, index: FindingIndex, style: ReportStyle) -> None:
        self.result, self.index, self.style = result, index, style
        self.flags = [flag for flag in index.flags if (flag.table or traits_of(flag.check).section) == name]
        self.figures = self.build()

    def build(self) -> list[Figure]:
        """Sets what the template needs, and returns the figures to number, in the order it shows them."""
        return self.with_flag_figures([], self.flags)

    def has_content(self) -> bool:
        """If not, the section is left out, unless a note or the rule's table points to it."""
        return True

    def subsections(self) -> list[ContentsEntry]:
        """Its lines in the contents."""
        return []

    def with_flag_figures(self, figures: Iterable[Figure | None], flags: Sequence[Finding]) -> list[Figure]:
        """The figures, then one for each of the flags that none shows yet. The flags link to them."""
        drawn = self.index.link(figures)
        unshown = [flag for flag in flags if flag.id not in self.index.figure_of]
        drawn += self.index.link(flag_figures(unshown, self.result.effects, self.index.titles, self.style))
        return leveled(drawn)


def build_sections(result: AuditResult, index: FindingIndex, style: ReportStyle) -> dict[str, ReportSection]:
    """The two that show every flag are built last, to draw those that no other section has drawn."""
    names = sorted(SECTIONS, key=lambda name: name in ("findings", "flags"))
    built = {name: _section_class(f"{__name__}.{name}")(name, result, index, style) for name in names}
    return {name: built[name] for name in SECTIONS}


def _section_class(module: str) -> type[ReportSection]:
    return import_module(module).SECTION if find_spec(module) else ReportSection
