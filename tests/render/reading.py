"""Reading a report back, as a test's user would."""

import html
import re
from functools import cache
from html.parser import HTMLParser

from pypdf import PdfReader

from reportgen.progress import silent
from reportgen.render.output.pages import Pages
from reportgen.render.output.pictures import Pictures
from reportgen.render.report import report_document


def page_of(result, templates=None):
    """The HTML report, without the time that its images would take."""
    return page_for(report_document(result, templates), templates)


def page_for(document, templates=None):
    return Pages(document, templates, Pictures(1, silent)).for_screen()


def section_of(result, name):
    return report_document(result, None).context["sections"][name]


def all_figures(result):
    sections = report_document(result, None).context["sections"]
    return [figure for section in sections.values() for figure in section.figures]


def figures_by_flag(result):
    return section_of(result, "findings").index.figure_of


def words(page, section=None):
    """The visible text of the page, or of one section."""
    if section:
        page = re.search(rf'<section id="{section}".*?</section>', page, re.DOTALL)[0]
    inline = re.sub(r"<style>.*?</style>|</?(a|b|span|code)\b[^>]*>", "", page, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", inline)).split())


def elements(page):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(page)
    return found


@cache
def pdf_pages(path):
    return [" ".join(page.extract_text().split()) for page in PdfReader(path).pages]
