"""Reading the objects that a PDF packs into one stream.

pyHanko scans the stream's index for each. A report has thousands, so a second signer would cost minutes.
"""

from functools import cache
from io import BytesIO
from typing import Any

from pyhanko.pdf_utils import generic
from pyhanko.pdf_utils.misc import PdfReadError, read_non_whitespace
from pyhanko.pdf_utils.reader import PdfFileReader

from reportgen import internals


def indexed_reader(content: bytes) -> PdfFileReader:
    pdf = PdfFileReader(BytesIO(content))

    @cache
    def unpacked(stream_number: int) -> tuple[BytesIO, list[int], list[int]]:
        """The objects' text, their numbers, and where each starts."""
        stream: Any = generic.Reference(stream_number, 0, pdf).get_object()
        data, start = stream.data, stream["/First"]
        index = [int(word) for word in data[:start].split()[: 2 * stream["/N"]]]
        return BytesIO(data[start:] + b"\n"), index[::2], index[1::2]

    def read(number: int, stream_number: int, position: int) -> Any:
        text, numbers, offsets = unpacked(stream_number)
        if numbers[position : position + 1] != [number]:
            raise PdfReadError(f"Object {number} is not where the file says it is.")
        text.seek(offsets[position])
        read_non_whitespace(text, seek_back=True)
        found = generic.read_object(text, generic.Reference(number, 0, pdf))
        if isinstance(found, generic.StreamObject | generic.IndirectObject):
            raise PdfReadError(f"Object {number} is of a kind that cannot be packed.")
        return found

    internals.read_packed_objects_with(pdf, read)
    return pdf
