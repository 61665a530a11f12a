"""Hashing files, and writing them so that a failure leaves earlier ones whole."""

import hashlib
import os
import signal
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import current_thread, main_thread

from reportgen.errors import OutputError, Problem

_LOCK_SECONDS = 10  # the lock is held only while files are renamed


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
    """Writes every file aside first, and moves them all in at once, or none."""
    from filelock import SoftFileLock, Timeout

    lock = folder / ".reportgen.lock"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(".partial", ".", folder) as staging:
            for name, content in contents.items():
                if (folder / name).is_dir():
                    raise IsADirectoryError(0, f"{name} is a folder")
                Path(staging, name).write_bytes(content)
            with _signals_deferred(), SoftFileLock(lock, timeout=_LOCK_SECONDS):
                _move_in(Path(staging), folder, list(contents))
    except Timeout as error:
        fix = f"If no other run is writing here, delete {lock.name}."
        raise OutputError(Problem("Another run has locked this folder.", fix, str(folder))) from error
    except OSError as error:
        cause = f"Cannot write here ({error.strerror})."
        fix = "Close any program that has the files open, or choose another folder with -o."
        raise OutputError(Problem(cause, fix, str(folder))) from error
    return [folder / name for name in contents]


def _move_in(staging: Path, folder: Path, names: list[str]) -> None:
    """If one file cannot be replaced, as when Windows has it open, the earlier files are put back."""
    with ExitStack() as undo:
        for name in names:
            target, earlier = folder / name, staging / f"{name}.earlier"
            if os.path.lexists(target):
                target.replace(earlier)
                undo.callback(earlier.replace, target)
            (staging / name).replace(target)
            undo.callback(target.unlink)
        undo.pop_all()


@contextmanager
def _signals_deferred() -> Iterator[None]:
    """Ctrl-C and a request to terminate take effect only after the block."""
    received: list[int] = []
    with ExitStack() as restore:
        restore.callback(lambda: signal.raise_signal(received[0]) if received else None)
        # Python runs signal handlers in the main thread, so they cannot interrupt any other.
        for number in (signal.SIGINT, signal.SIGTERM) if current_thread() is main_thread() else ():
            earlier = signal.signal(number, lambda number, _: received.append(number))
            restore.callback(signal.signal, number, earlier)
        yield


def templates_sha256(folder: Path) -> str:
    """The hash of a templates folder, leaving out what editors and file managers hide there."""
    visible = (
        file
        for file in folder.rglob("*")
        if not any(p.startswith(".") for p in file.relative_to(folder).parts)
    )
    return folder_sha256(folder, [file for file in visible if file.is_file()])
