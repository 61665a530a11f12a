"""Prints a document's HTML as a tagged PDF/A.

The pages are laid out around tiny stand-ins, and the figures are swapped in afterwards. Giving WeasyPrint the
figures themselves is simpler, but took 6.8 s against 3.9: layout has to wait for the drawing, and WeasyPrint
expands each PNG's palette and compresses it again.
"""

import contextlib
import io
import struct
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from PIL import Image

from reportgen import internals
from reportgen.errors import OutputError, Problem
from reportgen.progress import Progress
from reportgen.render.characters import code_point, spelled_out
from reportgen.render.figures.plot import Plot
from reportgen.render.output.maker import this_maker
from reportgen.render.output.pages import Pages
from reportgen.render.output.pictures import png_uri
from reportgen.render.output.signature_fields import add_signature_fields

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
# A stand-in is one pixel high, and its width gives its number. No real image has that shape.
_FIRST_WIDTH = 5_000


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
    loaded: dict[str, Any] = {}  # the images of the final layout, by address

    def picture(plot: Plot) -> str:
        return stand_in(pages.pictures.number(plot))

    def lay_out(layout: Any, cover_only: bool = False, cache: dict[str, Any] | None = None) -> Any:
        html = spelled_out(pages.for_print(layout, picture, cover_only), uncovered)
        # With a base, a relative address reaches the fetcher and is refused, where it would be dropped.
        source = HTML(string=html, base_url="file:///", url_fetcher=fetcher)
        return source.render(fonts, pdf_variant=variant, cache=cache)

    def finish(_: Any, pdf: Any) -> None:
        # A template may hide a figure, and then its stand-in is never loaded.
        figures = pages.pictures.images()
        _swap_images(pdf, {number: png for number, png in figures.items() if stand_in(number) in loaded})
        add_signature_fields(laid_out, pdf, document.settings.sign_off)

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
        progress(_STAGE, 0, 1)
        *roomier, tightest = document.cover_layouts
        layout = next(
            (layout for layout in roomier if len(lay_out(layout, cover_only=True).pages) == 1), tightest
        )
        laid_out = lay_out(layout, cache=loaded)
        laid_out.metadata.generator = str(this_maker(pages.templates))
        progress(_STAGE, 1, 1)
        attachments = [attachment] if variant == "pdf/a-3a" else None
        pdf = laid_out.write_pdf(finisher=finish, pdf_variant=variant, attachments=attachments)
    except FatalURLFetchingError as error:
        cause = f"A template asks for a file or an address, and a report may load neither ({error})."
        raise OutputError(Problem(cause, "Put the content in the template, as a `data:` URI.")) from None
    # WeasyPrint raises no error for a broken image or a missing character.
    if internals.failed_images(loaded):
        raise _not_drawn("an image is damaged or of an unknown kind", "Mend or remove it, and render again.")
    if missing := internals.missing_characters(laid_out):
        raise _not_drawn(f"no font has {code_point(missing[0])}", "Install one that does, and render again.")
    return pdf


def _not_drawn(cause: str, fix: str) -> OutputError:
    return OutputError(Problem(f"Part of the PDF could not be drawn: {cause}.", fix))


def stand_in(number: int) -> str:
    file = io.BytesIO()
    Image.new("L", (_FIRST_WIDTH + number, 1)).save(file, "PNG")
    return png_uri(file.getvalue())


def _swap_images(pdf: Any, figures: Mapping[int, bytes]) -> None:
    places = set()
    for stream in internals.image_streams(pdf):
        stream.extra["Interpolate"] = "false"  # PDF/A forbids it.
        number = stream.extra["Width"] - _FIRST_WIDTH
        if stream.extra["Height"] == 1 and number >= 0:
            places.add(number)
            if number in figures:
                _replace(stream, figures[number])
    if places != figures.keys():
        cause = f"the pages have places for {len(places)} figures, and there are {len(figures)}"
        raise _not_drawn(cause, "If no template of yours hides figures, try another version of WeasyPrint.")


def _replace(stream: Any, png: bytes) -> None:
    """PDF reads a PNG's compressed rows directly, given its size and palette."""
    chunks = list(_chunks(png))
    width, height, bits = struct.unpack_from("!IIB", dict(chunks)[b"IHDR"])
    palette = dict(chunks)[b"PLTE"]
    stream.stream = [b"".join(content for kind, content in chunks if kind == b"IDAT")]
    stream.extra.update(
        Width=width,
        Height=height,
        BitsPerComponent=bits,
        ColorSpace=f"[/Indexed /DeviceRGB {len(palette) // 3 - 1} <{palette.hex()}>]",
    )
    stream.extra["DecodeParms"].update(Columns=width, BitsPerComponent=bits)


def _chunks(png: bytes) -> Iterator[tuple[bytes, bytes]]:
    position = 8  # After the signature, each chunk is a length, a kind, the content and a checksum.
    while position < len(png):
        length, kind = struct.unpack_from("!I4s", png, position)
        yield kind, png[position + 8 : position + 8 + length]
        position += 12 + length
