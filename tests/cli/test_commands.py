import os
import subprocess
import sys
from contextlib import suppress

import pytest

from reportgen import audit, load_result
from tests.audits import command
from tests.loans import GAP, applicants, lender


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_run_writes_the_report_and_render_repeats_it_from_the_pdf_alone(tmp_path, capsys):
    first, second = tmp_path / "first", tmp_path / "second"
    ended = command(capsys, "run", lender(tmp_path), "-o", first)
    assert ended.status == 0 and GAP in ended.out.split() and f"Wrote {first / 'report.pdf'}" in ended.out
    assert "Sweeping features" in ended.err and "Sweeping" not in ended.out
    for name in ("loans.csv", "scoring.py", "audit.yaml"):
        (tmp_path / name).unlink()
    assert command(capsys, "render", first / "report.pdf", "-o", second, "--jobs", 1).status == 0
    assert sorted(contents(first)) == ["report.html", "report.pdf", "result.json"]
    assert contents(first) == contents(second)


def test_data_replaces_the_specs_file_and_is_relative_to_the_shell(tmp_path, capsys, monkeypatch):
    (tmp_path / "specs").mkdir()
    monkeypatch.chdir(tmp_path)
    applicants(200).to_csv("fewer.csv", index=False)
    ended = command(
        capsys, "run", lender(tmp_path / "specs"), "--data", "fewer.csv", "--formats", "json", "-q"
    )
    assert (ended.status, ended.out, ended.err) == (0, "", "")
    assert load_result("report").data.rows_used == 200


@pytest.mark.parametrize(
    ("sections", "options", "message"),
    [
        ({"sensitive_atributes": ["sex"]}, [], "Did you mean 'sensitive_attributes'"),
        ({"features": ["incme"]}, [], "Did you mean 'income'"),
        ({}, ["--data", "nowhere.csv"], "nowhere.csv"),
        ({}, ["--formats", "pfd"], "Did you mean 'pdf'"),
        ({"report": {"templates": "nowhere"}}, [], "report.templates"),
        ({"custom_checks": ["scoring.py:nothing"]}, [], "nothing"),
    ],
)
def test_bad_input_exits_2_and_leaves_an_earlier_report_whole(tmp_path, capsys, sections, options, message):
    out = tmp_path / "out"
    out.mkdir()
    (out / "result.json").write_text("earlier")
    ended = command(capsys, "run", lender(tmp_path, **sections), "-o", out, *options)
    assert ended.status == 2 and message in ended.err and "Traceback" not in ended.err
    assert contents(out) == {"result.json": b"earlier"}


def test_a_traceback_appears_only_with_debug(tmp_path, capsys):
    for arguments in (["--debug", "run", tmp_path / "no.yaml"], ["run", tmp_path / "no.yaml", "--debug"]):
        ended = command(capsys, *arguments)
        assert ended.status == 2 and "Traceback" in ended.err


def test_a_folder_that_cannot_be_written_is_refused_before_the_work(tmp_path, capsys):
    ended = command(capsys, "run", lender(tmp_path), "-o", tmp_path / "loans.csv" / "out")
    assert ended.status == 3 and "not a folder" in ended.err and "Reading" not in ended.err


@pytest.mark.parametrize(("fault", "status"), [(ZeroDivisionError, 3), (KeyboardInterrupt, 130)])
def test_a_crash_or_an_interruption_never_reads_as_a_verdict(tmp_path, capsys, monkeypatch, fault, status):
    def fail(*arguments):
        raise fault

    monkeypatch.setattr(audit, "run_checks", fail)
    ended = command(capsys, "run", lender(tmp_path), "-o", tmp_path / "out")
    assert ended.status == status and "Traceback" not in ended.err and not (tmp_path / "out").exists()


def test_names_cannot_steer_the_terminal(tmp_path, capsys):
    ended = command(
        capsys, "run", lender(tmp_path, title="[red]a\x1b]0;b\x07"), "-o", tmp_path, "--formats", "json"
    )
    assert ended.status == 0 and ended.out.startswith("[red]a") and "\x1b" not in ended.out


@pytest.mark.parametrize(
    ("arguments", "absent"),
    [
        (["--help"], {"numpy", "pandas", "pydantic"}),
        (["run", "audit.yaml", "--formats", "json"], {"matplotlib", "weasyprint"}),
    ],
)
def test_commands_import_only_what_they_need(tmp_path, arguments, absent):
    lender(tmp_path)
    line = [sys.executable, "-X", "importtime", "-m", "reportgen", *arguments]
    log = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    imported = {entry.rpartition("|")[2].strip() for entry in log.splitlines()}
    assert "typer" in imported and not imported & absent


def test_a_terminal_gets_progress_bars(tmp_path):
    reader, terminal = pytest.importorskip("pty").openpty()
    line = [sys.executable, "-m", "reportgen", "run", lender(tmp_path), "--formats", "json"]
    settings = os.environ | {"TERM": "xterm", "PYTHONIOENCODING": "utf-8"}
    with subprocess.Popen(
        line, cwd=tmp_path, stderr=terminal, stdout=subprocess.DEVNULL, env=settings
    ) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # how a closed terminal ends on Linux
            while chunk := os.read(reader, 4096):
                shown += chunk
    os.close(reader)
    assert process.returncode == 0 and b"Sweeping features" in shown and "━".encode() in shown


def test_a_pyarrow_too_new_for_numpy_names_its_fix(tmp_path, capsys, monkeypatch):
    def fail(*arguments):
        raise ImportError("pyarrow requires NumPy 2.0 or newer, found 1.26.4")

    monkeypatch.setattr(audit, "run_checks", fail)
    ended = command(capsys, "run", lender(tmp_path), "-o", tmp_path / "out")
    assert ended.status == 3 and "pip install 'pyarrow<26'" in ended.err
