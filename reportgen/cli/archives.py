"""The commands for a finished report: sign and verify."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from reportgen.cli.audits import FAILED, STORED, Data, Jobs, Quiet, Templates, say
from reportgen.cli.terminal import progress_display
from reportgen.errors import InputError, Problem
from reportgen.wording import listing

_PASSPHRASE = "REPORTGEN_KEY_PASSPHRASE"


def sign(
    pdf: Annotated[Path, typer.Argument(metavar="PDF", help="A report or a comparison.")],
    key: Annotated[Path, typer.Option("--key", metavar="FILE.p12", help="Your key and its certificate.")],
    role: Annotated[
        str | None, typer.Option("--as", metavar="ROLE", help="Default: the next empty row of the sign-off.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: the PDF itself.")
    ] = None,
) -> None:
    """Sign a PDF. The passphrase comes from REPORTGEN_KEY_PASSPHRASE, or is asked for."""
    if not find_spec("pyhanko"):
        raise InputError(Problem("Signing needs pyHanko.", "Run: pip install 'reportgen-audit[sign]'"))
    from reportgen.archive import signing

    signed = signing.sign(pdf, key, _passphrase(), role, output or pdf)
    say([f"{signed.signer} signed as {signed.field}.", f"Wrote {output or pdf}"])
    say([f"Still to sign: {listing(signed.unsigned)}."] if signed.unsigned else [])


def _passphrase() -> str:
    if _PASSPHRASE in os.environ or not sys.stdin.isatty():
        return os.environ.get(_PASSPHRASE, "")
    return typer.prompt("The key's passphrase", hide_input=True, default="", show_default=False, err=True)


def verify(
    result: Annotated[Path, typer.Argument(metavar="RESULT", help=STORED)],
    spec: Annotated[Path, typer.Option("--spec", metavar="SPEC", help="The YAML spec to run again.")],
    data: Data = None,
    trust: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="CERT.pem", help="A certificate that must vouch for a signature. May be repeated."
        ),
    ] = None,
    templates: Templates = None,
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Run an audit again, and say whether a stored result, its pages and its signatures still hold."""
    with progress_display(quiet) as progress:
        from reportgen.archive import verifying

        verdict = verifying.verify(
            result, spec, data=data, trusted=trust or (), templates=templates, jobs=jobs, progress=progress
        )
    if verdict.failed or not quiet:
        say(verdict.lines())
    elif verdict.partial:
        say([f"Warning: {verdict.conclusion()}"], err=True)
    if verdict.failed:
        raise typer.Exit(FAILED)
