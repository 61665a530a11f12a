"""Checking a PDF's signatures, offline and against the given certificates alone."""

import datetime
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pyhanko.keys import load_certs_from_pemder_data
from pyhanko.pdf_utils.misc import PdfReadError
from pyhanko.pdf_utils.reader import PdfFileReader
from pyhanko.sign.diff_analysis import ModificationLevel
from pyhanko.sign.validation import KeyUsageConstraints, SignatureCoverageLevel, validate_pdf_signature
from pyhanko_certvalidator import ValidationContext

from reportgen.archive.packed_objects import indexed_reader
from reportgen.errors import InputError, Problem
from reportgen.review.verify.verdict import Criterion

# They log a traceback for each certificate that is not trusted, which is an answer here and no accident.
for _library in ("pyhanko", "pyhanko_certvalidator"):
    logging.getLogger(_library).setLevel(logging.CRITICAL)

_FOR_SIGNING = {"digital_signature", "non_repudiation"}


def file_bytes(file: Path, what: str) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        cause = f"Cannot read the {what} ({error.strerror})."
        raise InputError(Problem(cause, "Check the path.", str(file))) from error


def opened(file: Path, content: bytes) -> PdfFileReader:
    try:
        pdf = indexed_reader(content)
        len(pdf.embedded_signatures)  # reads them, so that damage shows here
    except Exception as error:  # a damaged PDF can fail anywhere in the reader
        cause = f"This is not a PDF, or it is damaged ({error})."
        raise InputError(Problem(cause, "Give the PDF that reportgen wrote.", str(file))) from error
    return pdf


def read_certificates(file: Path) -> list[Any]:
    try:
        certificates = list(load_certs_from_pemder_data(file_bytes(file, "certificate")))
        if [name_in(certificate) for certificate in certificates]:  # they are parsed only when read
            return certificates
    except (ValueError, TypeError, KeyError):
        pass
    fix = "Give the signer's certificate or its issuer's, as PEM or DER, and not the key."
    raise InputError(Problem("This is not a certificate.", fix, str(file)))


def name_in(certificate: Any) -> str:
    return str(certificate.subject.native.get("common_name") or certificate.subject.human_friendly)


def validity_problem(certificate: Any, moment: datetime.datetime) -> str | None:
    """pyHanko does not ask this of a certificate that is trusted directly."""
    start, end = certificate.not_valid_before, certificate.not_valid_after
    if start <= moment <= end:
        return None
    return f"The certificate of {name_in(certificate)} is valid only from {start:%Y-%m-%d} to {end:%Y-%m-%d}."


def integrity_problems(pdf: PdfFileReader) -> list[str]:
    """Whoever signed: each signature must hold, and only further signatures may have been added since."""
    problems = []
    for signature in pdf.embedded_regular_signatures:
        status, name = _status(signature, []), name_in(signature.signer_cert)
        if status is None or not (status.intact and status.valid):
            problems.append(f"The signature of {name} does not match the file.")
        elif status.modification_level is None or status.modification_level > ModificationLevel.FORM_FILLING:
            problems.append(f"The file was changed after {name} signed it.")
    coverage = [signature.evaluate_signature_coverage() for signature in pdf.embedded_signatures]
    if coverage and not problems and SignatureCoverageLevel.ENTIRE_FILE not in coverage:
        problems.append("Something was added to the file after its last signature.")
    return problems


def check_signatures(file: Path, trusted: Sequence[Path]) -> Criterion:
    """Each of the `trusted` files must vouch for a signature."""
    roots = {path: read_certificates(path) for path in trusted}
    pdf = opened(file, file_bytes(file, "PDF"))
    signatures = pdf.embedded_regular_signatures
    problems = integrity_problems(pdf) if signatures else ["The PDF is not signed."]
    vouchers = [[path for path in roots if _vouches(roots[path], one)] for one in signatures]
    if not problems:
        idle = (path for path in roots if not any(path in paths for paths in vouchers))
        problems = [f"{path.name} vouches for no signature." for path in idle]
    notes = [_described(one, paths) for one, paths in zip(signatures, vouchers, strict=True)]
    return Criterion("signatures", problems, notes, words=("trusted" if trusted else "intact", "NOT VALID"))


def _signed_at(signature: Any) -> datetime.datetime:
    """By the signer's own clock: with no network there is no time stamp."""
    now = datetime.datetime.now(datetime.UTC)
    return min((signature.self_reported_timestamp or now).astimezone(datetime.UTC), now)


def _status(signature: Any, roots: list[Any], skip_diff: bool = False) -> Any:
    context = ValidationContext(trust_roots=roots, moment=_signed_at(signature), allow_fetching=False)
    states_its_use = signature.signer_cert.key_usage_value is not None
    usage = KeyUsageConstraints(key_usage=_FOR_SIGNING if states_its_use else set())
    try:
        return validate_pdf_signature(
            signature, context, context, key_usage_settings=usage, skip_diff=skip_diff
        )
    except (ValueError, PdfReadError):  # pyHanko's errors for a malformed signature or file
        return None


def _vouches(roots: list[Any], signature: Any) -> bool:
    """Later changes are left to `integrity_problems`, since looking for them is slow."""
    moment = _signed_at(signature)
    valid_roots = [root for root in roots if not validity_problem(root, moment)]
    status = _status(signature, valid_roots, skip_diff=True)
    return bool(status and status.bottom_line and not validity_problem(signature.signer_cert, moment))


def _described(signature: Any, vouchers: list[Path]) -> str:
    certificate, moment = signature.signer_cert, _signed_at(signature)
    text = f"{name_in(certificate)} signed in “{signature.field_name}” on {moment:%Y-%m-%d}. "
    text += (
        f"{vouchers[0].name} vouches for it."
        if vouchers
        else "No certificate given with --trust vouches for it."
    )
    if problem := validity_problem(certificate, moment):
        return f"{text} {problem}"
    if certificate.not_valid_after < datetime.datetime.now(datetime.UTC):
        return f"{text} The certificate has expired since, and the date of signing is the signer's own word."
    return text
