"""The commands about single decisions: explain and reasons."""

from pathlib import Path
from typing import Annotated

import typer

from reportgen.cli.audits import Formats, Out, Quiet, say, written_lines
from reportgen.cli.terminal import progress_display
from reportgen.errors import InputError, Problem
from reportgen.files import require_writable, write_together

SpecFile = Annotated[Path, typer.Argument(metavar="SPEC", help="The YAML spec.")]
Applicants = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The people to explain, such as new applicants. Default: data.path."),
]


def explain(
    spec: SpecFile,
    row: Annotated[int | None, typer.Option(metavar="N", help="The person's row, counting from 1.")] = None,
    id: Annotated[str | None, typer.Option(metavar="VALUE", help="The person's value of data.id.")] = None,
    output: Out = Path("case"),
    formats: Formats = None,
    data: Applicants = None,
    quiet: Quiet = False,
) -> None:
    """Explain one person's decision, and write case.html, case.pdf and case.json."""
    from reportgen.render import case_formats, write_case
    from reportgen.spec import load_spec

    loaded = load_spec(spec)
    wanted = case_formats(loaded.report, formats)
    templates = loaded.resolve(loaded.report.templates) if loaded.report.templates else None
    require_writable(output)
    with progress_display(quiet) as progress:
        from reportgen.audit import people

        case = people.explain(loaded, row, data=data, id=id, progress=progress)
        written = write_case(case, output, wanted, templates=templates, progress=progress)
    ranked = [f"    {rank}. {reason.label}" for rank, reason in enumerate(case.reasons, 1)]
    say([] if quiet else [str(case), *ranked, "", *written_lines(written)])
    say([f"Warning: {text}" for text in case.warnings], err=True)


def reasons(
    spec: SpecFile,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The CSV file to write.")
    ] = Path("reasons.csv"),
    data: Applicants = None,
    quiet: Quiet = False,
) -> None:
    """Write the principal reasons for every unfavorable decision, as CSV."""
    from reportgen.spec import load_spec

    loaded = load_spec(spec)
    _require_own_file(output, [data, loaded.resolve(loaded.data.path) if loaded.data.path else None])
    with progress_display(quiet) as progress:
        from reportgen.audit import people
        from reportgen.render.output.spreadsheet import csv_bytes

        frame = people.reasons(loaded, data=data, progress=progress)
    written = write_together(output.parent, {output.name: csv_bytes(frame)})
    say([] if quiet else [*frame.attrs["notes"], "", *written_lines(written)])


def _require_own_file(output: Path, inputs: list[Path | None]) -> None:
    if output.suffix.lower() != ".csv":
        raise InputError(
            Problem("The reasons are written as CSV.", "Give a name that ends in .csv.", str(output))
        )
    if output.exists() and any(path and path.exists() and output.samefile(path) for path in inputs):
        raise InputError(Problem("This is the data itself.", "Choose another name with -o.", str(output)))
    require_writable(output.parent)
