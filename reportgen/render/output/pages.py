"""Fills in the templates: the pages, and the mail draft."""

import hashlib
import re
import traceback
from collections.abc import Callable
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime, quote
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from reportgen.errors import InputError, Problem
from reportgen.render.characters import without_controls
from reportgen.render.document import Document
from reportgen.render.figures.theme import accent_color
from reportgen.render.filters import FILTERS
from reportgen.render.output.pictures import Pictures

_PACKAGE = Path(__file__).parents[2]
# A wheel holds the templates inside the package, and a checkout holds them beside it.
_BUILT_IN = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent / "templates"


def environment(templates: Path | None = None) -> jinja2.Environment:
    """A file in `templates` replaces the built-in one of its name, still there as `reportgen/NAME`."""
    return _new_environment(templates) if templates else _built_in_environment()


@cache
def _built_in_environment() -> jinja2.Environment:
    """Kept, since compiling the templates takes far longer than filling them in."""
    return _new_environment(None)


def _new_environment(templates: Path | None) -> jinja2.Environment:
    built_in = jinja2.FileSystemLoader(_BUILT_IN)
    own = [jinja2.FileSystemLoader(templates, encoding="utf-8-sig")] if templates else []
    env = jinja2.Environment(
        loader=jinja2.ChoiceLoader([*own, built_in, jinja2.PrefixLoader({"reportgen": built_in})]),
        autoescape=lambda name: not (name or "").endswith(".txt.j2"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    env.filters.update(FILTERS)
    return env


class Pages:
    """One document's text, for each medium."""

    def __init__(self, document: Document, templates: Path | None, pictures: Pictures) -> None:
        self.document = document
        self.pictures = pictures
        self.templates = templates
        self._env = environment(templates)

    def for_screen(self) -> str:
        return self.fill(self.document.template, picture=self.pictures.token)

    def for_print(self, layout: Any, picture: Callable[..., str], cover_only: bool = False) -> str:
        return self.fill(
            self.document.template, paged=True, layout=layout, picture=picture, cover_only=cover_only
        )

    def fill(self, name: str, **variables: Any) -> str:
        document = self.document
        shared = {
            "document": document,
            "accent": accent_color(document.settings.color),
            "paged": False,
            "cover_only": False,
            "layout": document.cover_layouts[0],
        }
        try:
            text = self._env.get_template(name).render(shared | dict(document.context) | variables)
        except Exception as error:
            if problem := self._in_own_template(error):
                raise InputError(problem) from error
            raise
        return without_controls(text) + "\n"

    def _in_own_template(self, error: Exception) -> Problem | None:
        """Any failure under a user's templates is theirs to mend, so it gets a file and a line."""
        if self.templates is None:
            return None
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if Path(frame.filename).is_relative_to(self.templates)]
        where = f"{own[-1].filename}, line {own[-1].lineno}" if own else str(self.templates)
        if isinstance(error, RecursionError):
            fix = "To build on a built-in template, put `reportgen/` before its name."
            return Problem("The template extends or includes itself.", fix, where)
        if isinstance(error, jinja2.TemplateNotFound):
            return Problem(f"There is no template named {error.name!r}.", "Check the name.", where)
        return Problem(
            f"The template failed: {str(error).rstrip('.')}.", "Correct it and render again.", where
        )


def _mailbox(text: str) -> str:
    """Puts a name in quotes, since a comma, a colon or a bracket in it would otherwise be read as syntax."""
    match = re.fullmatch(r'\s*([^<>"@]+?)\s*(<[^<>]+>)\s*', text)
    return f'"{quote(match[1])}" {match[2]}' if match else text


def mail_draft(pages: Pages, pdf_name: str, pdf: bytes) -> bytes:
    """A draft with the summary and the PDF. Nothing is ever sent."""
    document = pages.document
    mail = document.settings.mail
    headers = {
        "Subject": document.subject,
        "From": mail.sender and _mailbox(mail.sender),
        "To": ", ".join(map(_mailbox, mail.to)),
        "Cc": ", ".join(map(_mailbox, mail.cc)),
        "Date": format_datetime(document.created),
        "X-Unsent": "1",  # Outlook then opens the file as a draft.
    }
    message = EmailMessage(SMTP)
    for name, value in headers.items():
        if value:
            message[name] = without_controls(" ".join(value.split()))
    text, html = (pages.fill(f"{document.mail_template}.{kind}.j2") for kind in ("txt", "html"))
    message.set_content(text, cte="quoted-printable")
    message.add_alternative(html, subtype="html", cte="quoted-printable")
    message.add_attachment(pdf, maintype="application", subtype="pdf", filename=pdf_name)
    # Boundaries are random by default. Quoted-printable text never holds "=_".
    for depth, part in enumerate(part for part in message.walk() if part.is_multipart()):
        part.set_boundary(f"=_{depth}_{hashlib.sha256(pdf).hexdigest()[:24]}")
    return message.as_bytes()
