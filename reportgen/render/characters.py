"""Which fonts draw which characters, and what stands in for a character that none does."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from reportgen.wording import listing

# Controls and direction overrides would break a page or reverse the text around them.
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")
# Every text font has these, so most reports need no search.
_UNCOMMON = re.compile("[^\x00-\xff–—‘’“”•…€−≤≥±→●○]")
# Fonts that have a placeholder for everything, or color pictures that neither figures nor PDF/A can use.
_UNUSABLE = re.compile("lastresort|coloremoji|color emoji", re.IGNORECASE)
_MOST_LISTED = 8


def code_point(character: str) -> str:
    return f"[U+{ord(character):04X}]"


def without_controls(text: str) -> str:
    return _CONTROLS.sub(lambda match: code_point(match[0]), text)


def spelled_out(text: str, characters: Iterable[str]) -> str:
    for character in characters:
        text = text.replace(character, code_point(character))
    return text


def uncommon_in(text: str) -> list[str]:
    """The characters that may need another font. Joiners and the like are never drawn."""
    found = set(_UNCOMMON.findall(without_controls(text)))
    return sorted(c for c in found if unicodedata.category(c) != "Cf" and not "\ufe00" <= c <= "\ufe0f")


def uncovered_in(text: str) -> list[str]:
    return [character for character in uncommon_in(text) if font_for(character) is None]


def uncovered_notice(characters: list[str]) -> str:
    codes = [code_point(character) for character in characters[:_MOST_LISTED]]
    if len(characters) > _MOST_LISTED:
        codes.append(f"{len(characters) - _MOST_LISTED} more")
    return (
        f"No installed font has {listing(codes, 'or')}, so figures and the PDF show the code in place of the "
        "character. To mend this, install a font for its script, such as Noto Sans, and render again."
    )


@cache
def font_for(character: str) -> str | None:
    """The file of an installed font that has the character."""
    if unicodedata.category(character) == "Co":  # PDF/A refuses private-use characters.
        return None
    return next((file for file in _font_files() if ord(character) in coverage(file)), None)


@cache
def _font_files() -> list[str]:
    """Plain sans-serif faces first. Matplotlib's own list would miss newly installed fonts."""
    from matplotlib.font_manager import findSystemFonts

    def rank(file: str) -> tuple[bool, bool, bool, str]:
        name = Path(file).name.lower()
        styled = re.search("bold|italic|oblique|light|thin|black|medium|condensed|narrow|mono", name)
        return bool(styled), "sans" not in name, "noto" not in name, file

    return sorted((file for file in findSystemFonts() if not _UNUSABLE.search(file)), key=rank)


@cache
def coverage(file: str) -> frozenset[int]:
    from matplotlib.ft2font import FT2Font

    try:
        font = FT2Font(file)
    except (OSError, RuntimeError):
        return frozenset()
    return frozenset(font.get_charmap() if font.scalable else ())
