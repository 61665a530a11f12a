"""Whether a PDF's pages show the result that is attached to it.

Where this machine can lay the result out as the PDF's maker did, the pages must be the same. Elsewhere lines
break in other places, and then the pages must at least be complete and say what the result says.
"""

import re
import tempfile
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

from pypdf import PdfReader

from reportgen.archive.page_reading import Drawings, annotations, fonts, letters
from reportgen.errors import InputError, OutputError, Problem, ReportgenWarning
from reportgen.progress import Progress
from reportgen.render import write_report
from reportgen.render.output.maker import recorded_maker, templates_mark, this_maker
from reportgen.render.output.pdf import pango_is_present
from reportgen.result.audit import AuditResult
from reportgen.review.verify.releases import release_number
from reportgen.review.verify.verdict import Criterion
from reportgen.version import __version__
from reportgen.wording import count, listing

_NAME = "pages"
_LARGEST_SIGNATURE = 25_000  # square points: a twentieth of a page
_STILL_CHECKED = "The pages are complete and in order, and have the stored headlines and flags."


def check_pages(
    file: Path, stored: AuditResult, templates: Sequence[Path], jobs: int | None, progress: Progress
) -> Criterion:
    """`templates` are the folders that the PDF may have been made with, besides the built-in ones."""
    try:
        return _check(PdfReader(file), stored, templates, jobs, progress)
    except (InputError, OutputError):
        raise
    except Exception as error:  # a damaged PDF can fail anywhere in the reader
        cause = f"The PDF's pages cannot be read ({type(error).__name__}: {error})."
        raise InputError(Problem(cause, "Restore it from a copy.", str(file))) from error


def _check(
    pdf: PdfReader, stored: AuditResult, templates: Sequence[Path], jobs: int | None, progress: Progress
) -> Criterion:
    maker = recorded_maker(pdf.metadata.creator if pdf.metadata else None)
    # No release can lay out a later one's result, so a PDF cannot escape by claiming to be older.
    release = max(stored.provenance.reportgen_version, maker.release if maker else "", key=release_number)
    if release != __version__:
        uses_own = maker.templates != templates_mark(None) if maker else stored.provenance.templates_sha256
        why = f"reportgen {release} laid them out. Its `render` makes them again, to compare."
        return _by_what_they_say(pdf, why, None if uses_own else _statements(stored))
    if maker is None:
        return Criterion(
            _NAME, ["The PDF does not say what laid it out, so another program has rewritten it."]
        )
    folders = {templates_mark(folder): folder for folder in (None, *templates)}
    if maker.templates not in folders:
        problem = (
            f"They were made with other templates (SHA-256 {maker.templates}…). Give those with --templates."
        )
        return Criterion(_NAME, [problem])
    folder = folders[maker.templates]
    if not pango_is_present():
        return _by_what_they_say(
            pdf, "that needs the Pango library.", None if folder else _statements(stored)
        )
    again = _rendered(stored, folder, jobs, progress)
    if maker != this_maker(folder):
        why = f"they were laid out with {maker.libraries}. A machine with those can compare them."
    elif fonts(pdf) != fonts(again):
        why = (
            f"they are set in {listing(sorted(fonts(pdf)))}. A machine with the same fonts can compare them."
        )
    else:
        return Criterion(_NAME, list(_page_differences(pdf, again)))
    shown = letters(" ".join(_texts(again)))
    expected = [text for text in _statements(stored) if letters(text) in shown]
    return _by_what_they_say(pdf, why, expected, numbered=not any(_misnumbered(_texts(again))))


def _rendered(result: AuditResult, templates: Path | None, jobs: int | None, progress: Progress) -> PdfReader:
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", ReportgenWarning)  # they were given when the report was made
        write_report(result, folder, ["pdf"], templates=templates, jobs=jobs, progress=progress)
        return PdfReader(BytesIO(Path(folder, "report.pdf").read_bytes()))


def _page_differences(pdf: PdfReader, again: PdfReader) -> Iterator[str]:
    if len(pdf.pages) != len(again.pages):
        yield f"The PDF has {count(len(pdf.pages), 'page')}, and its result makes {len(again.pages)}."
        return
    drawings = Drawings()
    for number, (page, expected) in enumerate(zip(pdf.pages, again.pages, strict=True), 1):
        if drawings.of_content(page) != drawings.of_content(expected):
            yield f"Page {number} is not as its result makes it."
        elif drawings.of_figures(page) != drawings.of_figures(expected):
            yield f"Page {number} has a figure that its result does not make."
        for added in (one for one in annotations(page) if one not in annotations(expected)):
            yield _added(number, added.kind)


def _added(page: int, kind: str) -> str:
    return f"Page {page} has something laid over it ({kind})."


def _by_what_they_say(
    pdf: PdfReader, why: str, expected: list[str] | None, numbered: bool = True
) -> Criterion:
    """`expected` is None for custom templates that are not at hand, since those may leave anything out."""
    texts = _texts(pdf)
    shown = letters(" ".join(texts))
    problems = [] if expected is None or not numbered else list(_misnumbered(texts))
    if (tagged := _tagged_pages(pdf)) != len(pdf.pages):
        problems.append(f"The PDF has {count(len(pdf.pages), 'page')}, and was made with {tagged}.")
    problems += [f"No page says: {text}" for text in expected or () if letters(text) not in shown]
    for number, page in enumerate(pdf.pages, 1):
        added = (one for one in annotations(page) if one.kind != "signature" or one.area > _LARGEST_SIGNATURE)
        problems += [_added(number, one.kind) for one in added]
    notes = [_STILL_CHECKED] if expected is not None and not problems else []
    rest = "their text" if expected is None else "the rest of their text"
    return Criterion(_NAME, problems, notes, [f"{rest}, and their figures: {why}"])


def _texts(pdf: PdfReader) -> list[str]:
    return [page.extract_text() for page in pdf.pages]


def _misnumbered(texts: list[str]) -> Iterator[str]:
    for number, text in enumerate(texts, 1):
        if not re.search(rf"Page\s*{number}(?!\d)", text):
            yield f"Page {number} does not carry that number, so pages were added, removed or moved."
            return


def _tagged_pages(pdf: PdfReader) -> int:
    """The tags for screen readers keep a list for each page that was laid out, even if it was removed."""
    root: Any = pdf.root_object
    if "/StructTreeRoot" not in root:
        return 0
    return sum(
        isinstance(entry.get_object(), list) for entry in root["/StructTreeRoot"]["/ParentTree"]["/Nums"]
    )


def _statements(result: AuditResult) -> list[str]:
    """What the built-in templates print in full, in every release."""
    flags = [finding for finding in result.findings if finding.status == "flagged"]
    texts = [story.headline for story in result.stories] + [flag.summary for flag in flags]
    texts += [flag.disposition.reason for flag in flags if flag.disposition]
    texts += [result.spec.report.conclusion or "", result.provenance.data_sha256]
    if result.gate:
        texts.append(f"The release gate {'passed' if result.gate.passed else 'failed'}")
    # Text that runs from right to left is read back in another order.
    return [text for text in texts if not {"R", "AL"} & set(map(unicodedata.bidirectional, text))]
