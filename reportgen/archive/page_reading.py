"""What a PDF's pages show, in a form that can be compared."""

import hashlib
import re
import unicodedata
from dataclasses import dataclass
from typing import Any

from pypdf import PageObject, PdfReader
from pypdf.generic import DictionaryObject

_PLACEMENT = ("/MediaBox", "/CropBox", "/Rotate", "/UserUnit")
# Font programs are left out: their bytes vary with the library that subsets them. The rest point back up.
_NOT_DRAWING = {"/Font", "/Length", "/Parent", "/P"}
_CODE_POINT = re.compile(r"\[\s*U\s*\+[0-9A-F\s]{4,8}\]")


@dataclass(frozen=True)
class Annotation:
    kind: str
    corners: tuple[float, ...]

    @property
    def area(self) -> float:
        left, bottom, right, top = self.corners
        return abs((right - left) * (top - bottom))


def annotations(page: PageObject) -> list[Annotation]:
    """Those that can draw on the page, which a plain link and an invisible signature cannot."""
    found = []
    for entry in (one.get_object() for one in page.annotations or ()):
        kind = "signature" if entry.get("/FT") == "/Sig" else str(entry.get("/Subtype", "")).lstrip("/")
        annotation = Annotation(kind, tuple(round(float(x), 1) for x in entry["/Rect"]))
        if not (kind == "Link" and "/AP" not in entry) and not (kind == "signature" and not annotation.area):
            found.append(annotation)
    return found


def fonts(reader: PdfReader) -> set[str]:
    """Those that every page lists. All of a report's pages share one list, so an edited page adds none."""
    by_page = [
        {
            str(font.get_object().get("/BaseFont")).rpartition("+")[2]
            for font in _listed(page, "/Font").values()
        }
        for page in reader.pages
    ]
    return set.intersection(*by_page) if by_page else set()


def _listed(page: PageObject, kind: str) -> Any:
    listed = page.get("/Resources", DictionaryObject()).get_object().get(kind, DictionaryObject())
    return listed.get_object()


class Drawings:
    """Hashes of what pages draw, apart from how their file numbers and orders its objects."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, int], str] = {}

    def of_content(self, page: PageObject) -> str:
        """Its text, lines and colors, and the part of it that is shown."""
        placement = [self._hash(page.get(key)) for key in _PLACEMENT]
        return hashlib.sha256(_content(page) + "".join(placement).encode()).hexdigest()

    def of_figures(self, page: PageObject) -> list[str]:
        """The images that it shows, and whatever else it draws by name."""
        names = re.findall(r"(/\S+) (Do|gs)\b", _content(page).decode("latin-1"))
        lists = {"Do": _listed(page, "/XObject"), "gs": _listed(page, "/ExtGState")}
        return [self._hash(lists[operator].get(name)) for name, operator in names]

    def _hash(self, value: Any) -> str:
        if hasattr(value, "idnum"):
            key = (id(value.pdf), value.idnum)
            if key not in self._known:
                self._known[key] = ""  # objects may refer to each other
                self._known[key] = self._hash(value.get_object())
            return self._known[key]
        if isinstance(value, dict):
            parts = [f"{key} {self._hash(value.get(key))}" for key in sorted(value.keys() - _NOT_DRAWING)]
            parts += [hashlib.sha256(_stream_bytes(value)).hexdigest()]
        elif isinstance(value, list):
            parts = [self._hash(item) for item in value]
        else:
            return f"{float(value):.4f}" if isinstance(value, int | float) else repr(value)
        return hashlib.sha256(" ".join(parts).encode()).hexdigest()


def _content(page: PageObject) -> bytes:
    content = page.get_contents()
    return b"" if content is None else content.get_data()


def _stream_bytes(value: Any) -> bytes:
    return value.get_data() if hasattr(value, "get_data") else b""


def letters(text: str) -> str:
    """Latin letters, digits and points alone: what survives any font, ligature and line break."""
    return re.sub(r"[^a-z0-9.]", "", _CODE_POINT.sub("", unicodedata.normalize("NFKD", _plain(text))).lower())


def _plain(text: str) -> str:
    """Without the characters that another machine may have had no font for. Ligatures stay."""
    return re.sub("[^\x00-\xff\ufb00-\ufb06]", "", text)
