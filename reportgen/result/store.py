"""Opening a stored result: result.json, or the PDF that carries it."""

import json
import logging
import os
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from reportgen.errors import InputError, Problem
from reportgen.result.audit import FORMAT_VERSION, AuditResult
from reportgen.spec.origin import dotted

MAX_RESULT_BYTES = 500_000_000
_NAME = "result.json"
_WHICH_FILE = f"Give the {_NAME} or the report.pdf that `reportgen run` wrote."
_RESTORE = "Restore it from a copy, or run the audit again."


def load_result(path: str | os.PathLike[str]) -> AuditResult:
    """Open `result.json`, the folder that holds it, or a PDF report that has it attached."""
    file = Path(path) / _NAME if os.path.isdir(path) else Path(path)  # noqa: PTH112 - never raises
    try:
        if file.stat().st_size > MAX_RESULT_BYTES:
            raise _refusal(
                file, f"The file is larger than the limit of {MAX_RESULT_BYTES:,} bytes.", _WHICH_FILE
            )
        content = file.read_bytes()
    except OSError as error:
        raise _refusal(file, f"Cannot read the result ({error.strerror}).", _WHICH_FILE) from error
    fields = _parsed(file, _attachment(file) if content.startswith(b"%PDF") else content)
    version = fields.get("format_version") if isinstance(fields, dict) else None
    if type(version) is not int or version < 1:
        raise _refusal(file, "This is not a reportgen result: it has no valid `format_version`.", _WHICH_FILE)
    if version > FORMAT_VERSION:
        cause = f"The result has format version {version}, and this reportgen reads up to {FORMAT_VERSION}."
        raise _refusal(file, cause, "It was written by a newer reportgen: upgrade to open it.")
    if "provenance" not in fields:
        raise _refusal(file, "This is not the result of an audit: it has no `provenance`.", _WHICH_FILE)
    try:
        return AuditResult.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        place = dotted(first["loc"])
        if first["type"] == "extra_forbidden":
            cause = f"The result has `{place}`, which this reportgen does not know."
            raise _refusal(file, cause, "If a newer reportgen wrote it, upgrade to open it.") from error
        raise _refusal(file, f"The result is damaged at `{place}`: {first['msg']}.", _RESTORE) from error


def _parsed(file: Path, content: bytes) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        if content.strip() and b'"format_version"' not in content[:200]:
            raise _refusal(file, "This is not a reportgen result: it is not JSON.", _WHICH_FILE) from error
        raise _refusal(file, f"The result is truncated or damaged ({error}).", _RESTORE) from error


def _attachment(file: Path) -> bytes:
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.ERROR)  # its notes on a damaged file would precede ours
    try:
        attached = PdfReader(file).attachments.get(_NAME)
    except Exception as error:  # a damaged PDF can fail anywhere in the reader
        raise _refusal(file, f"The PDF is truncated or damaged ({error}).", _RESTORE) from error
    if not attached:
        fix = f"Give the {_NAME} itself. Only a PDF/A-3 report carries it, and printing to PDF drops it."
        raise _refusal(file, f"The PDF has no {_NAME} attached.", fix)
    return attached[0]


def _refusal(file: Path, cause: str, fix: str) -> InputError:
    return InputError(Problem(cause, fix, str(file)))
