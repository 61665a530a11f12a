"""What laid a PDF out. The PDF records it, so that `verify` knows whether it can make the same pages."""

import re
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from reportgen import internals
from reportgen.files import templates_sha256
from reportgen.version import __version__

BUILT_IN = "built-in"
_RECORD = re.compile(r"reportgen (\S+) \(templates (\S+); (.*)\)")
_HASH_DIGITS = 16


@dataclass(frozen=True)
class Maker:
    release: str
    templates: str
    libraries: str

    def __str__(self) -> str:
        return f"reportgen {self.release} (templates {self.templates}; {self.libraries})"


def templates_mark(templates: Path | None) -> str:
    return templates_sha256(templates)[:_HASH_DIGITS] if templates else BUILT_IN


def this_maker(templates: Path | None) -> Maker:
    import weasyprint

    versions = [f"{name} {metadata.version(name)}" for name in ("weasyprint", "matplotlib", "pillow")]
    versions.append(f"pango {internals.pango_version(weasyprint)}")
    return Maker(__version__, templates_mark(templates), ", ".join(versions))


def recorded_maker(creator: str | None) -> Maker | None:
    """From a PDF's Creator entry. Release 0.1.0 recorded nothing."""
    match = _RECORD.fullmatch(creator or "")
    return Maker(*match.groups()) if match else None
