"""Puts figures into the PDF after its layout.

The pages are laid out around tiny stand-ins, so layout and drawing can run at the same time. Each PNG
then goes in as it is: WeasyPrint would expand its palette and compress it again.
"""

import io
import struct
from collections.abc import Iterator, Mapping
from typing import Any

from PIL import Image

from reportgen.render.output.pictures import png_uri

# A stand-in is one pixel high, and its width gives its number. No real image has that shape.
_FIRST_WIDTH = 5_000


def stand_in(number: int) -> str:
    file = io.BytesIO()
    Image.new("L", (_FIRST_WIDTH + number, 1)).save(file, "PNG")
    return png_uri(file.getvalue())


def finish_images(pdf: Any, figures: Mapping[int, bytes]) -> None:
    for stream in pdf.objects:
        image = getattr(stream, "extra", {})
        if image.get("Subtype") != "/Image":
            continue
        image["Interpolate"] = "false"  # PDF/A forbids it.
        if image["Height"] == 1 and image["Width"] - _FIRST_WIDTH in figures:
            _replace(stream, figures[image["Width"] - _FIRST_WIDTH])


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
