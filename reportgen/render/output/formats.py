"""Makes the bytes of each format."""

import contextlib
import gc
import warnings
from collections.abc import Iterator
from dataclasses import replace

from reportgen.errors import Problem, ReportgenWarning
from reportgen.render.characters import uncovered_in, uncovered_notice
from reportgen.render.document import Delivery, Document
from reportgen.render.output.pages import Pages, mail_draft
from reportgen.render.output.pdf import NO_PANGO, make_pdf, pango_is_present
from reportgen.render.output.pictures import Pictures

Attachment = tuple[str, bytes]


def make_formats(
    document: Document, stem: str, data: Attachment, delivery: Delivery
) -> tuple[dict[str, bytes], Problem | None]:
    """The files by name, and the reason if there can be no PDF. Then the HTML is made in its place."""
    with _without_garbage_collection(), Pictures(delivery.jobs, delivery.progress) as pictures:
        uncovered = uncovered_in(data[1].decode())
        if uncovered:
            document = replace(document, notices=[*document.notices, uncovered_notice(uncovered)])
        for notice in document.notices:
            warnings.warn(notice, ReportgenWarning, stacklevel=4)
        pages = Pages(document, delivery.templates, pictures)

        screen = pages.for_screen()
        pictures.start()  # The drawing goes on while the PDF is laid out.
        wants_pdf = bool(delivery.formats & {"pdf", "eml"})
        failure = NO_PANGO if wants_pdf and not pango_is_present() else None
        files = {}
        if wants_pdf and not failure:
            pdf = make_pdf(pages, data, uncovered, delivery.progress)
            if "pdf" in delivery.formats:
                files[f"{stem}.pdf"] = pdf
            if "eml" in delivery.formats:
                files[f"{stem}.eml"] = mail_draft(pages, f"{stem}.pdf", pdf)
        if "html" in delivery.formats or failure:
            files = {f"{stem}.html": pictures.embedded_in(screen).encode()} | files
    return files, failure


@contextlib.contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Layout makes millions of objects and keeps them all, so searching them for garbage only takes time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
