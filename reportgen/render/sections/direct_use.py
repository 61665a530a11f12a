"""What changes when only a sensitive attribute does."""

from reportgen.render.sections import ReportSection
from reportgen.result.findings import Finding
from reportgen.result.traits import traits_of


class DirectUseSection(ReportSection):
    def has_content(self) -> bool:
        return bool(self.figures or (self.result.overview and self.result.attributes))

    def tests(self) -> list[Finding]:
        applied = (f for f in self.result.findings if f.attribute and f.status != "not_applicable")
        return [finding for finding in applied if traits_of(finding.check).about_direct_use]


SECTION = DirectUseSection
