"""The audit report as a document: its sections, its first page and its mail."""

from dataclasses import dataclass
from pathlib import Path

from reportgen.files import templates_sha256
from reportgen.render.document import Document, Entry
from reportgen.render.figures.style import Style, sentence_case
from reportgen.render.finding_index import STATUSES, FindingIndex, matrices
from reportgen.render.outline import Outline
from reportgen.result.audit import AuditResult
from reportgen.spec.report import SECTIONS
from reportgen.wording import count


@dataclass(frozen=True)
class Fit:
    """How much page one holds. Whatever it leaves out or cuts short is whole on a later page."""

    matters: int
    told: int
    """How many of the matters have their text as well as their headline."""
    untested: int
    length: int
    """The most characters in any one text."""
    note: bool = True
    figures: bool = False
    extras: bool = False
    """Next steps and the largest effects, for a page that has few matters to tell."""


_FEW_MATTERS = 2
_SPARSE = Fit(8, 8, 6, 600, figures=True, extras=True)
_FITS = (
    Fit(8, 8, 6, 600, figures=True),
    Fit(8, 4, 4, 480, figures=True),
    Fit(8, 8, 5, 480),
    Fit(8, 5, 5, 480),
    Fit(8, 4, 4, 420),
    Fit(7, 3, 4, 420),
    Fit(6, 2, 3, 360),
    Fit(6, 2, 3, 300, note=False),
    Fit(5, 1, 2, 200, note=False),
    Fit(4, 0, 2, 110, note=False),
    Fit(2, 0, 1, 50, note=False),
)


def report_document(result: AuditResult, templates: Path | None) -> Document:
    style, register = Style(result), FindingIndex(result)
    outline = Outline(result, register, style)
    contents = _contents(result, outline)
    flags = count(len(register.flags), "flag") if register.flags else "no flags"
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
            "register": register,
            "outline": outline,
            "sections": {entry.id: entry for entry in contents},
            "statuses": STATUSES,
            "matrices": matrices(result.findings, style),
        },
        first_page_fits=(_SPARSE, *_FITS) if len(register.matters) <= _FEW_MATTERS else _FITS,
        notices=_templates_notice(result.provenance.templates_sha256, templates),
    )


def _contents(result: AuditResult, outline: Outline) -> list[Entry]:
    """A section with nothing to show is left out, unless a note or the rule's table points to it."""
    filled = {
        "outcomes": outline.outcomes,
        "accuracy": outline.accuracy,
        "direct_use": result.overview and result.attributes,
        "proxies": result.gaps or outline.proxies,
        "features": result.overview or result.spec.report.feature_notes,
        "pairs": outline.pairs or (result.overview and result.overview.interactions),
    }
    wanted = {
        *result.spec.report.notes,
        *(item.section for item in (result.rule.items if result.rule else ())),
    }
    children = {
        "scope": [Entry("rule", result.rule.name)] if result.rule else [],
        "features": [Entry(page.id, sentence_case(page.effect.label)) for page in outline.pages]
        + ([Entry("gallery", "The other features")] if outline.gallery else []),
        "pairs": [Entry(view.id, sentence_case(" × ".join(view.pair.labels))) for view in outline.pairs],
        "appendix": [
            *([Entry("reading", "How to read PDP, ICE and ALE")] if result.effects else []),
            Entry("every-check", "Every check run"),
            Entry("resolved-spec", "The spec, with its defaults"),
            Entry("provenance", "Provenance"),
        ],
    }
    shown = [name for name in SECTIONS if filled.get(name, True) or name in wanted]
    return [Entry(name, SECTIONS[name], str(n), children.get(name, ())) for n, name in enumerate(shown, 1)]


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
