"""Makes the bytes of each format."""

import contextlib
import gc
import hashlib
import warnings
import zlib
from collections.abc import Iterator
from dataclasses import replace

from reportgen.errors import Problem, ReportgenWarning
from reportgen.render.characters import uncovered_in, uncovered_notice
from reportgen.render.document import Delivery, Document
from reportgen.render.output.pages import Pages, mail_draft
from reportgen.render.output.pdf import NO_PANGO, make_pdf, pango_is_present
from reportgen.render.output.pictures import Pictures

Attachment = tuple[str, bytes]

_MEGABYTE = 1_000_000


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
            if too_large := _too_large_to_attach(document, data, len(pdf)):
                warnings.warn(too_large, ReportgenWarning, stacklevel=4)
                settings = document.settings.model_copy(update={"pdf_standard": "pdf/a-2"})
                alone = replace(document, settings=settings, notices=[*document.notices, too_large])
                pages = Pages(alone, delivery.templates, pictures)
                pdf = make_pdf(pages, data, uncovered, delivery.progress)
            if "pdf" in delivery.formats:
                files[f"{stem}.pdf"] = pdf
            if "eml" in delivery.formats:
                files[f"{stem}.eml"] = mail_draft(pages, f"{stem}.pdf", pdf)
        if "html" in delivery.formats or failure:
            files = {f"{stem}.html": pictures.embedded_in(screen).encode()} | files
    return files, failure


def _too_large_to_attach(document: Document, data: Attachment, pdf_bytes: int) -> str | None:
    """A notice, if the attached data takes the PDF past `report.max_pdf_mb`."""
    (name, content), most = data, document.settings.max_pdf_mb * _MEGABYTE
    if document.settings.pdf_standard == "pdf/a-2" or pdf_bytes <= most:
        return None
    packed = len(zlib.compress(content))
    # A PDF that is too large either way keeps an attachment that is a small part of it.
    if pdf_bytes - packed > most and packed < most / 4:
        return None
    return (
        f"{name} is not attached to this PDF, which it would take past {document.settings.max_pdf_mb:g} MB "
        f"(report.max_pdf_mb). Keep the two together. Its SHA-256 is {hashlib.sha256(content).hexdigest()}."
    )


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
