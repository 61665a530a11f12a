"""Prints a document's HTML as a tagged PDF/A."""

import contextlib
import io
import logging
from collections.abc import Iterator, Sequence
from typing import Any

from reportgen.errors import OutputError, Problem
from reportgen.progress import Progress
from reportgen.render.characters import spelled_out
from reportgen.render.figures.plot import Plot
from reportgen.render.output.pages import Pages
from reportgen.render.output.pdf_images import finish_images, stand_in

NO_PANGO = Problem(
    "The PDF needs the Pango library, which could not be loaded.",
    "Install it and render again:\n"
    "  Debian or Ubuntu: sudo apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0\n"
    "  macOS: brew install pango\n"
    "  Windows: install MSYS2, run `pacman -S mingw-w64-x86_64-pango` in it, and set\n"
    "    WEASYPRINT_DLL_DIRECTORIES=C:\\msys64\\mingw64\\bin",
)
_VARIANTS = {"pdf/a-3": "pdf/a-3a", "pdf/a-2": "pdf/a-2a"}
_STAGE = "Laying out the PDF"


def pango_is_present() -> bool:
    try:
        # On failure WeasyPrint prints its own advice, to the stream where a caller expects ours.
        with contextlib.redirect_stdout(io.StringIO()):
            import weasyprint  # noqa: F401
    except OSError:
        return False
    return True


def make_pdf(pages: Pages, data: tuple[str, bytes], uncovered: Sequence[str], progress: Progress) -> bytes:
    """`data` is the file to attach. The `uncovered` characters are written as their codes."""
    from weasyprint import HTML, Attachment
    from weasyprint.text.fonts import FontConfiguration
    from weasyprint.urls import FatalURLFetchingError, URLFetcher

    document = pages.document
    variant = _VARIANTS[document.settings.pdf_standard]
    fetcher = URLFetcher(allowed_protocols={"data"}, fail_on_errors=True)
    fonts = FontConfiguration()

    def picture(plot: Plot) -> str:
        return stand_in(pages.pictures.number(plot))

    def lay_out(fit: Any, cover_only: bool = False) -> Any:
        html = spelled_out(pages.for_print(fit, picture, cover_only), uncovered)
        # With a base, a relative address reaches the fetcher and is refused, where it would be dropped.
        return HTML(string=html, base_url="file:///", url_fetcher=fetcher).render(fonts, pdf_variant=variant)

    name, content = data
    attachment = Attachment(
        string=content,
        name=name,
        description="Everything that this document shows, as data",
        created=document.created,
        modified=document.created,
        relationship="Source",
        url_fetcher=fetcher,
    )
    try:
        with _logged_losses() as losses:
            progress(_STAGE, 0, 1)
            *roomier, tightest = document.first_page_fits
            fit = next((fit for fit in roomier if len(lay_out(fit, cover_only=True).pages) == 1), tightest)
            laid_out = lay_out(fit)
            progress(_STAGE, 1, 1)
            pdf = laid_out.write_pdf(
                finisher=lambda _, pdf: finish_images(pdf, pages.pictures.images()),
                pdf_variant=variant,
                attachments=[attachment] if variant == "pdf/a-3a" else None,
            )
    except FatalURLFetchingError as error:
        cause = f"A template asks for a file or an address, and a report may load neither ({error})."
        raise OutputError(Problem(cause, "Put the content in the template, as a `data:` URI.")) from None
    if losses:
        fix = "Mend or remove the image, or install a font for the character, and render again."
        raise OutputError(Problem(f"Part of the PDF could not be drawn: {losses[0]}.", fix))
    return pdf


@contextlib.contextmanager
def _logged_losses() -> Iterator[list[str]]:
    """WeasyPrint drops a broken image or a missing character with no more than a log line."""
    losses: list[str] = []

    def keep(record: logging.LogRecord) -> bool:
        if str(record.msg).startswith("Failed to load image"):
            losses.append("an image is damaged or of an unknown kind")
        elif str(record.msg).startswith(".notdef"):
            losses.append(f"no font has {record.getMessage().rpartition(': ')[2]}")
        return False

    logger = logging.getLogger("weasyprint")
    logger.addFilter(keep)
    try:
        yield losses
    finally:
        logger.removeFilter(keep)
