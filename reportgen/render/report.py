"""The audit report as a document: its sections, its first page and its mail."""

from pathlib import Path

from reportgen.files import templates_sha256
from reportgen.render.document import ContentsEntry, Document
from reportgen.render.figures.plot import number_figures
from reportgen.render.figures.style import ReportStyle
from reportgen.render.finding_index import STATUSES, FindingIndex
from reportgen.render.sections import build_sections
from reportgen.render.sections.summary import COVER_LAYOUTS
from reportgen.result.audit import AuditResult
from reportgen.spec.report import SECTIONS
from reportgen.wording import count


def report_document(result: AuditResult, templates: Path | None) -> Document:
    style, index = ReportStyle(result), FindingIndex(result)
    sections = build_sections(result, index, style)
    rule_items = result.rule.items if result.rule else ()
    pointed_to = {*result.spec.report.notes, *(item.section for item in rule_items)}
    shown = [name for name, one in sections.items() if one.figures or one.has_content() or name in pointed_to]
    contents = [
        ContentsEntry(name, SECTIONS[name], str(n), sections[name].subsections())
        for n, name in enumerate(shown, 1)
    ]
    number_figures(figure for name in shown for figure in sections[name].figures)
    flags = count(len(index.flags), "flag") if index.flags else "no flags"
    return Document(
        template="report.html.j2",
        mail_template="mail",
        title=result.title,
        subject=result.spec.report.mail.subject or f"{result.title}: {flags}",
        created=result.provenance.created,
        settings=result.spec.report,
        logo=result.logo,
        contents=contents,
        context={
            "result": result,
            "style": style,
            "index": index,
            "sections": sections,
            "statuses": STATUSES,
        },
        cover_layouts=COVER_LAYOUTS,
        notices=_templates_notice(result.provenance.templates_sha256, templates),
    )


def _templates_notice(stored: str | None, templates: Path | None) -> list[str]:
    used = templates_sha256(templates) if templates else None
    if used == stored:
        return []
    if used is None:
        return [
            "The audit was run with custom templates, but this copy was made with the built-in ones. "
            "To use them, give their folder with --templates."
        ]
    original = f"{stored[:12]}…" if stored else "the built-in ones"
    return [
        f"This copy was made with templates (SHA-256 {used[:12]}…) "
        f"that differ from those the audit was run with ({original})."
    ]
