"""The commands that make or reopen an audit: run, render and compare."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from reportgen.cli.terminal import progress_display, review_lines, summary_lines
from reportgen.errors import OutputError
from reportgen.files import require_writable

FAILED = 1
_CONTROL_CHARACTERS = {code: " " for code in (*range(32), *range(127, 160)) if code != ord("\n")}

Out = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write into.")]
Formats = Annotated[
    str | None,
    typer.Option(metavar="LIST", help="Among html,pdf,eml,csv,json. Default: html,pdf, or the spec's."),
]
Data = Annotated[Path | None, typer.Option(metavar="FILE", help="Replaces data.path.")]
Jobs = Annotated[int | None, typer.Option(metavar="N", min=1, max=256, help="Cores to use.")]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Print only warnings and failures.")]
Templates = Annotated[Path | None, typer.Option(metavar="DIR", help="A folder of your own templates.")]
STORED = "A result.json, or a report.pdf that carries one."


def run(
    spec: Annotated[Path, typer.Argument(metavar="SPEC", help="The YAML spec.")],
    output: Out = Path("report"),
    formats: Formats = None,
    data: Data = None,
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Audit a model, and write the report and result.json."""
    from reportgen.render import write_report
    from reportgen.render.output.publish import checked_formats
    from reportgen.spec import load_spec

    loaded = load_spec(spec)
    wanted = checked_formats(loaded.report.formats if formats is None else formats)
    templates = loaded.resolve(loaded.report.templates) if loaded.report.templates else None
    require_writable(output)
    written, failure = [], None
    with progress_display(quiet) as progress:
        from reportgen.audit import run_audit

        result = run_audit(loaded, data=data, jobs=jobs, progress=progress)
        try:
            cores = jobs or loaded.execution.jobs
            written = write_report(result, output, wanted, templates=templates, jobs=cores, progress=progress)
        except OutputError as error:
            failure = error  # the findings are still worth printing
    if not quiet:
        say([*summary_lines(result), "", *written_lines(written)])
        say(["The gate passed."] if result.gate and result.gate.passed else [])
    say(review_lines(result), err=True)
    if failure:
        raise failure
    if result.gate and not result.gate.passed:
        raise typer.Exit(FAILED)


def render(
    result: Annotated[Path, typer.Argument(metavar="RESULT", help=STORED)],
    output: Out = Path("report"),
    formats: Formats = None,
    templates: Templates = None,
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Write the report again from a stored result, with no model and no data."""
    from reportgen.render import write_report
    from reportgen.result.store import load_result

    stored = load_result(result)
    with progress_display(quiet) as progress:
        written = write_report(stored, output, formats, templates=templates, jobs=jobs, progress=progress)
    say([] if quiet else written_lines(written))


def compare(
    old: Annotated[Path, typer.Argument(metavar="OLD_RESULT", help=STORED)],
    new: Annotated[Path, typer.Argument(metavar="NEW_RESULT", help="The result to compare it with.")],
    output: Out = Path("comparison"),
    formats: Formats = None,
    templates: Templates = None,
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Report what changed between two stored audits."""
    from reportgen.render import write_comparison
    from reportgen.result.store import load_result
    from reportgen.review.compare import compare_results

    comparison = compare_results(load_result(old), load_result(new))
    with progress_display(quiet) as progress:
        written = write_comparison(
            comparison, output, formats, templates=templates, jobs=jobs, progress=progress
        )
    say([] if quiet else [*comparison.summary_lines(), "", *written_lines(written)])


def written_lines(files: list[Path]) -> list[str]:
    return [f"Wrote {file}" for file in files]


def say(lines: Iterable[str], err: bool = False) -> None:
    for line in lines:
        # Names come from users' data, and must not be able to steer the terminal.
        typer.echo(line.translate(_CONTROL_CHARACTERS), err=err)
