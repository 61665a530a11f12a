"""The model, the data, and the rule's table."""

from reportgen.render.document import ContentsEntry
from reportgen.render.sections import ReportSection


class ScopeSection(ReportSection):
    def subsections(self) -> list[ContentsEntry]:
        return [ContentsEntry("rule", self.result.rule.name)] if self.result.rule else []


SECTION = ScopeSection
