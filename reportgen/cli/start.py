"""The commands for getting started: init, check and schema."""

import json
from contextlib import chdir
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from reportgen.cli.terminal import progress_display
from reportgen.errors import InputError, Problem
from reportgen.files import write_together
from reportgen.wording import count

SpecToWrite = Annotated[Path, typer.Option("--output", "-o", metavar="SPEC", help="The spec to write.")]


def init(
    data: Annotated[Path, typer.Option(metavar="FILE", help="The table to audit on.")],
    model: Annotated[
        str | None, typer.Option(metavar="FILE", help="A saved model, or file.py:name. Pickles run code.")
    ] = None,
    output: SpecToWrite = Path("audit.yaml"),
    sheet: Annotated[str | None, typer.Option(help="The workbook's sheet.")] = None,
    encoding: Annotated[str | None, typer.Option(help="A text file's encoding, if not UTF-8.")] = None,
    trust: Annotated[
        str, typer.Option(metavar="TYPES", help="Types that a skops file may hold: a,b,c.")
    ] = "",
    force: Annotated[bool, typer.Option("--force", help="Replace the spec if it exists.")] = False,
    columns: Annotated[
        str, typer.Option(metavar="NAMES", help="For a file without column names: a,b,c.")
    ] = "",
) -> None:
    """Write a commented starter spec for a table and a model."""
    from reportgen.onboarding.starter import starter_spec

    if output.exists() and not force:
        fix = "Choose another name with -o, or add --force to replace it."
        raise InputError(Problem("This file exists already.", fix, str(output)))
    names = [name.strip() for name in columns.split(",") if name.strip()]
    data_keys = {
        key: value for key, value in (("sheet", sheet), ("encoding", encoding), ("columns", names)) if value
    }
    # The model's own code may change the current folder.
    with chdir(Path.cwd()), progress_display(quiet=True):
        starter = starter_spec(
            data.absolute(), model, output.parent.absolute(), data_keys, trust.replace(",", " ").split()
        )
    write_together(output.parent, {output.name: starter.text.encode()})
    typer.echo(f"Wrote {output}. Read it through, and:")
    for step in [*starter.to_do, f"Run `reportgen run {output}`."]:
        typer.echo(f"- {step}")


def check(
    spec: Annotated[Path, typer.Argument(metavar="SPEC", help="The YAML spec.")],
    data: Annotated[Path | None, typer.Option(metavar="FILE", help="Replaces data.path.")] = None,
) -> None:
    """Test the spec, the data and the model on a few rows, and estimate a run's time."""
    from reportgen.spec import load_spec

    loaded = load_spec(spec)  # a slip in the spec is reported before the slow imports
    from reportgen.onboarding.checkup import check_spec
    from reportgen.onboarding.derived_inputs import check_lines

    with progress_display(quiet=True) as progress:
        checkup = check_spec(loaded, data and data.absolute(), progress)
    model, table = checkup.scoring.model, checkup.scoring.data
    kind = f"{model.name}, to be trained" if model.source == "train" else model.description
    lines = [
        f"{spec} will run, but some checks will see nothing."
        if checkup.warnings
        else f"No problem found in {spec}.",
        *(f"Warning: {warning}" for warning in checkup.warnings),
        f"Model: {kind}" + (f"; {count(len(model.inputs), 'input')}." if model.inputs else "."),
        f"Output: the {model.output_name}. {checkup.decision}",
        f"Data: {table.name}; {count(checkup.rows, 'row')} to audit.",
        *(f"Assumed: {caveat}" for caveat in (*model.caveats, *table.caveats)),
        *(f"Mended: {repair}" for repair in table.repairs),
        *(f"Note: {note}" for note in (*table.notes, *model.notes)),
        *(f"Derived: {line}" for line in check_lines(checkup.scoring.spec, checkup.scoring.derivations)),
        *checkup.estimate.lines(),
    ]
    typer.echo("\n".join(lines))


class SchemaKind(StrEnum):
    spec = "spec"
    result = "result"


def schema(
    of: Annotated[SchemaKind, typer.Argument(help="Which schema to print.")] = SchemaKind.spec,
) -> None:
    """Print the JSON Schema of the spec, for editors, or of result.json."""
    from reportgen.result.audit import AuditResult
    from reportgen.result.base import Estimate
    from reportgen.spec.schema import spec_schema

    content = spec_schema()
    if of is SchemaKind.result:
        Estimate.model_rebuild()  # older pydantic cannot print a default whose class is not built yet
        content = {"$schema": content["$schema"], **AuditResult.model_json_schema(mode="serialization")}
    typer.echo(json.dumps(content, indent=2))
