"""Where a spec came from, so that errors can give its lines and paths can be resolved."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

KeyPath = tuple[str | int, ...]


def dotted(keys: KeyPath) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys).lstrip(".")


@dataclass(frozen=True)
class Origin:
    file: Path | None = None
    folder: Path | None = None
    sha256: str | None = None
    lines: Mapping[KeyPath, int] = field(default_factory=dict)

    def where(self, keys: KeyPath) -> str:
        """`audit.yaml, line 7 (model.path)`, with the line of the nearest key that the file has."""
        place = str(self.file or "spec")
        line = next((self.lines[keys[:n]] for n in range(len(keys), 0, -1) if keys[:n] in self.lines), None)
        if line is not None:
            place += f", line {line}"
        return f"{place} ({dotted(keys)})" if keys else place
