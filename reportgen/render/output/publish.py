"""Writes a document in the formats asked for, all files or none."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import get_args

from reportgen.errors import InputError, OutputError, Problem, ReportgenWarning, suggest
from reportgen.files import write_together
from reportgen.render.document import Delivery, Document
from reportgen.spec.report import Format
from reportgen.wording import listing

FORMATS: tuple[str, ...] = get_args(Format)
_FOR_PEOPLE = ("html", "pdf", "eml")
_TABLES = (
    *("groups", "findings", "gaps", "segments", "within_segments", "periods"),
    *("controlled", "other_outcomes", "recorded_decisions", "overrides"),
)


def checked_templates(templates: str | os.PathLike[str] | None) -> Path | None:
    folder = None if templates is None else Path(templates)
    if folder and not folder.is_dir():
        raise InputError(Problem("There is no such templates folder.", "Check the path.", str(folder)))
    return folder


def checked_formats(formats: Iterable[str]) -> frozenset[str]:
    """Takes a list of formats, or one text such as `html,pdf`."""
    given = formats.split(",") if isinstance(formats, str) else formats
    names = frozenset(str(name).strip().lower() for name in given) - {""}
    if unknown := sorted(names.difference(FORMATS)):
        raise InputError(*(Problem(f"{name!r} is not a format.", suggest(name, FORMATS)) for name in unknown))
    return names


def publish(
    stem: str,
    data_name: str,
    data: str,
    compose: Callable[[], Document],
    delivery: Delivery,
    models: Mapping[str, bytes | None] | None = None,
    tables: Callable[[], Mapping[str, bytes]] | None = None,
) -> list[Path]:
    """Write `data` as `data_name`, and the document as `stem.html` and so on.

    `compose` is called only if a format needs the document, so JSON alone imports nothing heavy.
    `models` are further files by name, with None for one that only an earlier run may have written.
    `tables` makes the CSV files, which are written when asked for, or when the pages point to one.
    """
    wants_tables = "csv" in delivery.formats
    if wants_tables and not tables:
        raise InputError(Problem(f"A {stem} has no CSV files.", f"Its numbers are in {data_name}."))
    made: dict[str, bytes] = {}
    failure = None
    encoded = data.encode()
    if delivery.formats.intersection(_FOR_PEOPLE):
        from reportgen.render.output.formats import make_formats

        document = compose()
        made, failure = make_formats(document, stem, (data_name, encoded), delivery)
        wants_tables |= bool(document.csv_files)
    if tables and wants_tables:
        made |= tables()
    made |= {name: contents for name, contents in (models or {}).items() if contents}
    names = [*(f"{stem}.{name}" for name in _FOR_PEOPLE), *(models or ())]
    names += [f"{name}.csv" for name in _TABLES if tables]
    stale = _stale_files(delivery.folder / data_name, encoded, names, made)
    written = write_together(delivery.folder, made | {data_name: encoded})
    if failure:
        outcome = f"Wrote {listing([path.name for path in written])}. {stale}"
        raise OutputError(Problem(failure.cause, f"{failure.fix}\n{outcome}".strip(), str(delivery.folder)))
    if stale:
        warnings.warn(f"{delivery.folder}: {stale}", ReportgenWarning, stacklevel=3)
    return written


def _stale_files(data_file: Path, data: bytes, names: list[str], made: dict[str, bytes]) -> str:
    """A sentence about earlier reports that will be left beside a result that they do not show."""
    left = [name for name in names if name not in made and data_file.with_name(name).is_file()]
    if not left or (data_file.is_file() and data_file.read_bytes() == data):
        return ""
    return f"{listing(left)} {'is' if len(left) == 1 else 'are'} left from an earlier run, and out of date."
