"""Signing a PDF (PAdES), in the next field of its sign-off block. Nothing is fetched from any network."""

import datetime
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
from pyhanko.sign import fields, signers

from reportgen.archive.signatures import file_bytes, integrity_problems, name_in, opened, validity_problem
from reportgen.archive.stamp import stamp_style
from reportgen.errors import InputError, Problem, suggest
from reportgen.files import write_together

_UNASSIGNED = "Signature "  # how the name of a field starts if the spec gives it no role and no name


@dataclass(frozen=True)
class Signed:
    signer: str
    field: str
    unsigned: list[str]
    """The fields that are still empty."""


def sign(file: Path, key: Path, passphrase: str, role: str | None, target: Path) -> Signed:
    """The signature is appended, so earlier ones stay valid. `target` may be the file itself."""
    content = file_bytes(file, "PDF")
    pdf, signer = opened(file, content), _signer(key, passphrase)
    if problems := integrity_problems(pdf):
        raise InputError(Problem(problems[0], "Sign a copy that is as it was left.", str(file)))
    now, name = datetime.datetime.now(datetime.UTC), name_in(signer.signing_cert)
    if problem := validity_problem(signer.signing_cert, now):
        raise InputError(Problem(problem, "Sign with one that is valid today.", str(key)))
    is_filled = {field: value is not None for field, value, _ in fields.enumerate_sig_fields(pdf)}
    field = _field_for(role, is_filled, file)
    role = role or (None if field.startswith(_UNASSIGNED) else field)
    settings = signers.PdfSignatureMetadata(
        field_name=field,
        name=name,
        reason=role and f"Signed as {role}",
        md_algorithm="sha256",
        subfilter=fields.SigSeedSubFilter.PADES,
    )
    style = stamp_style(["Digitally signed by", name, f"{now:%Y-%m-%d %H:%M} UTC"])
    writer = IncrementalPdfFileWriter(BytesIO(content))
    signed: Any = signers.PdfSigner(settings, signer, stamp_style=style).sign_pdf(writer)
    write_together(target.parent, {target.name: signed.getvalue()})
    return Signed(
        name, role or field, [one for one, filled in is_filled.items() if not filled and one != field]
    )


def _signer(key: Path, passphrase: str) -> signers.SimpleSigner:
    content = file_bytes(key, "key")
    try:
        return signers.SimpleSigner.load_pkcs12_data(content, [], passphrase=passphrase.encode() or None)
    except (ValueError, TypeError, AttributeError) as error:
        cause = "The passphrase is wrong, or this is not a PKCS #12 file with a key and its certificate."
        raise InputError(Problem(cause, "Check both.", str(key))) from error


def _field_for(role: str | None, is_filled: dict[str, bool], file: Path) -> str:
    """The role's field, or else the next empty one. With none left, a new one that no page shows."""
    empty = [field for field, filled in is_filled.items() if not filled]
    if role:
        wanted = role.replace(".", "").strip().casefold()
        own = [
            field for field in is_filled if wanted in (field.casefold(), field.casefold().rpartition(" (")[0])
        ]
        unassigned = [field for field in empty if field.startswith(_UNASSIGNED)]
        if own and all(is_filled[field] for field in own):
            raise InputError(Problem(f"It is already signed as {role}.", "Give another role.", str(file)))
        if empty and not own and not unassigned:
            raise InputError(
                Problem(f"Its sign-off block has no role {role!r}.", suggest(role, empty), str(file))
            )
        empty = [field for field in empty if field in own] or unassigned
    return empty[0] if empty else f"{_UNASSIGNED}{len(is_filled) + 1}"
