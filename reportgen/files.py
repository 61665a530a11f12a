"""Hashing files, and writing them so that a failure leaves earlier ones whole."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path

from reportgen.errors import OutputError, Problem


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def folder_sha256(folder: Path, files: list[Path]) -> str:
    """One hash for several files: that of their `sha256sum` listing, sorted by name."""
    named = sorted((file.relative_to(folder).as_posix(), file) for file in files)
    listing = "".join(f"{file_sha256(file)}  {name}\n" for name, file in named)
    return hashlib.sha256(listing.encode()).hexdigest()


def require_writable(folder: Path) -> None:
    """Fails before the long work, and creates nothing."""
    nearest = next(place for place in (folder, *folder.absolute().parents) if os.path.lexists(place))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        cause = f"Cannot write here: {nearest} is {'read-only' if nearest.is_dir() else 'not a folder'}."
        raise OutputError(Problem(cause, "Choose another folder with -o.", str(folder)))


def write_together(folder: Path, contents: Mapping[str, bytes]) -> list[Path]:
    """Write every file beside its place first, and move them in only when all are complete."""
    staged = {folder / name: folder / f".{name}.{os.getpid()}.partial" for name in contents}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            for target, partial in staged.items():
                if target.is_dir():
                    raise IsADirectoryError(0, f"{target.name} is a folder")
                partial.write_bytes(contents[target.name])
            for target, partial in staged.items():
                partial.replace(target)
        finally:
            for partial in staged.values():
                partial.unlink(missing_ok=True)
    except OSError as error:
        cause = f"Cannot write here ({error.strerror})."
        fix = "Close any program that has the files open, or choose another folder with -o."
        raise OutputError(Problem(cause, fix, str(folder))) from error
    return list(staged)


def templates_sha256(folder: Path) -> str:
    """The hash of a templates folder, leaving out what editors and file managers hide there."""
    visible = (
        file
        for file in folder.rglob("*")
        if not any(p.startswith(".") for p in file.relative_to(folder).parts)
    )
    return folder_sha256(folder, [file for file in visible if file.is_file()])
