"""The command line. Each command imports what it needs when it runs, so that `--help` answers at once."""

import atexit
import gc
import signal
import sys
import traceback
import warnings
from collections.abc import Sequence
from contextlib import ExitStack
from threading import current_thread, main_thread
from typing import Annotated, Any, NoReturn

import typer

from reportgen.cli import archives, audits, people, start
from reportgen.errors import OutputError, ReportgenError, ReportgenWarning
from reportgen.version import __version__

_OBJECTS_BETWEEN_COLLECTIONS = 30_000

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Exit status: 0 done; 1 the gate or verify failed; 2 bad spec, data or model; "
    "3 something could not be produced.",
)
for command in (
    start.init,
    start.check,
    audits.run,
    audits.render,
    archives.sign,
    archives.verify,
    audits.compare,
    people.explain,
    people.reasons,
    start.schema,
):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"reportgen {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
    debug: Annotated[bool, typer.Option("--debug", help="Show the traceback of an error.")] = False,
) -> None:
    """Audit a model's feature effects and fairness, and write the report as HTML and PDF."""


class _Terminated(BaseException):
    """Unwinds like Ctrl-C, so that workers stop and unfinished files go. No handler of errors catches it."""


def _terminate(*_: Any) -> NoReturn:
    raise _Terminated


def _collect_less_garbage(restore: ExitStack) -> None:
    """Searching the libraries' objects for garbage, as they load and at exit, takes over a second."""
    restore.callback(gc.set_threshold, *gc.get_threshold())
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    given = list(sys.argv[1:] if arguments is None else arguments)
    debug = "--debug" in given  # taken out here, so that it may stand anywhere
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="backslashreplace")
    with warnings.catch_warnings(), ExitStack() as restore:
        if current_thread() is main_thread():
            restore.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, _terminate))
        _collect_less_garbage(restore)
        if not debug:
            warnings.simplefilter("ignore")
            warnings.showwarning = _show_warning
        warnings.simplefilter("always", ReportgenWarning)
        try:
            app([argument for argument in given if argument != "--debug"], prog_name="reportgen")
        except _Terminated:
            sys.exit(128 + signal.SIGTERM)
        except Exception as error:
            if debug:
                traceback.print_exc()
            typer.echo(f"Error: {_message(error)}", err=True)
            # Never Python's own status for a crash, 1, which would read as a failed gate.
            sys.exit(error.exit_status if isinstance(error, ReportgenError) else OutputError.exit_status)
    sys.exit(0)


def _message(error: Exception) -> str:
    if isinstance(error, ReportgenError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The machine ran out of memory. Lower `effects.sample_rows`, or list fewer `features`."
    if isinstance(error, ImportError):
        # Newer pyarrow needs NumPy 2 without declaring it, so pip installs it beside an old model's NumPy 1.
        fix = "pip install 'pyarrow<26'" if "pyarrow requires NumPy" in str(error) else "pip check"
        return f"A library in this environment cannot be loaded ({error}). Run: {fix}"
    return f"reportgen failed unexpectedly ({type(error).__name__}: {error}). Add --debug to see where."


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    typer.echo(f"Warning: {message}", err=True)
