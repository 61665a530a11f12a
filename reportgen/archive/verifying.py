"""Verifying an archive: its signatures, its pages, and its result against a fresh run."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from pypdf import PdfReader

from reportgen.archive.pages import check_pages
from reportgen.audit import run_audit
from reportgen.errors import InputError, Problem
from reportgen.progress import Progress, silent
from reportgen.render.output.publish import checked_templates
from reportgen.result.store import load_result
from reportgen.review.verify import compare_with_rerun
from reportgen.review.verify.settings import with_stored_defaults
from reportgen.review.verify.verdict import Criterion, Verdict
from reportgen.spec import load_spec

INSTALL_PYHANKO = "Run: pip install 'reportgen-audit[sign]'"


def verify(
    file: Path,
    spec: Path,
    *,
    data: Path | None = None,
    trusted: Sequence[Path] = (),
    templates: Path | None = None,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Verdict:
    stored, stated, is_pdf = load_result(file), load_spec(spec), _is_pdf(file)
    folders = [folder] if (folder := checked_templates(templates)) else []
    if trusted and not is_pdf:
        raise InputError(Problem("Only a PDF carries signatures.", "Give the signed report.pdf.", str(file)))
    # First, so that a slip in a certificate's path does not cost a whole run.
    signatures = [_signatures(file, trusted)] if trusted or (is_pdf and _is_signed(file)) else []
    fresh = run_audit(with_stored_defaults(stated, stored), data=data, jobs=jobs, progress=progress)
    criteria = compare_with_rerun(stored, fresh, stated)
    if is_pdf:
        folders += [stated.resolve(stated.report.templates)] if stated.report.templates else []
        criteria.append(check_pages(file, stored, folders, jobs or stated.execution.jobs, progress))
    return Verdict([*criteria, *signatures])


def _is_pdf(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        return stream.read(4) == b"%PDF"


def _is_signed(file: Path) -> bool:
    fields = PdfReader(file).get_fields() or {}
    return any(field.get("/FT") == "/Sig" and "/V" in field for field in fields.values())


def _signatures(file: Path, trusted: Sequence[Path]) -> Criterion:
    if find_spec("pyhanko"):
        from reportgen.archive.signatures import check_signatures

        return check_signatures(file, trusted)
    if trusted:
        raise InputError(Problem("Checking signatures needs pyHanko.", INSTALL_PYHANKO, "--trust"))
    return Criterion(
        "signatures", not_compared=[f"that needs pyHanko. {INSTALL_PYHANKO}"], words=("present", "")
    )
