"""The review's findings: a page for each matter, with the one figure that shows it."""

from dataclasses import replace

from reportgen.render.document import ContentsEntry
from reportgen.render.figures.plot import Figure
from reportgen.render.matters import MatterPage
from reportgen.render.sections import ReportSection

_MOST_PAGES = 6  # with the summary, the limitations and the sign-off, the review stays within ten pages


class FindingsSection(ReportSection):
    def build(self) -> list[Figure]:
        """Any further matters get their pages among the exhibits."""
        pages = [MatterPage(matter, self.result, self.index, self.style) for matter in self.index.matters]
        self.pages, self.further_pages = pages[:_MOST_PAGES], pages[_MOST_PAGES:]
        for page in self.pages:
            if in_an_exhibit := self.index.figure_of.get(page.main.id):
                page.figures = [replace(in_an_exhibit)]
            else:
                page.figures = self.with_flag_figures([], [page.main])
        return [figure for page in self.pages for figure in page.figures]

    def subsections(self) -> list[ContentsEntry]:
        matters = (page.matter for page in self.pages)
        return [
            ContentsEntry(f"matter-{one.number}", f"{one.number}. {one.story.headline}") for one in matters
        ]


SECTION = FindingsSection
