"""A folder never holds one run's report beside another's result, and a stopped run leaves nothing behind."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

from reportgen import ReportgenError, load_result, run_audit
from reportgen.files import write_together
from tests.audits import command, write_spec


def files_of(run):
    return {"report.html": run.encode(), "result.json": run.encode()}


def held(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def before_each_move(monkeypatch, act):
    move = Path.replace
    monkeypatch.setattr(Path, "replace", lambda source, target: (act(source), move(source, target))[1])


def test_two_runs_into_one_folder_take_turns(tmp_path, monkeypatch):
    order = []
    before_each_move(monkeypatch, lambda source: (order.append(source.read_bytes()), time.sleep(0.02)))
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda run: write_together(tmp_path, files_of(run)), "ab"))
    assert order[0] == order[1] and held(tmp_path) in (files_of("a"), files_of("b"))


def test_an_interruption_waits_until_every_file_is_in_place(tmp_path, monkeypatch):
    write_together(tmp_path, files_of("old"))
    before_each_move(monkeypatch, lambda source: signal.raise_signal(signal.SIGINT))
    # A shell's background job starts with this signal ignored.
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        write_together(tmp_path, files_of("new"))
    signal.signal(signal.SIGINT, earlier)
    assert held(tmp_path) == files_of("new")


def test_a_file_that_cannot_be_replaced_leaves_the_earlier_run_whole(tmp_path, monkeypatch):
    def locked(source):
        if source == tmp_path / "result.json":
            raise PermissionError(13, "in use")

    write_together(tmp_path, files_of("old"))
    before_each_move(monkeypatch, locked)
    with pytest.raises(ReportgenError, match="in use"):
        write_together(tmp_path, files_of("new"))
    assert held(tmp_path) == files_of("old")


def spec_with(folder, model):
    pd.DataFrame({"x": range(40)}).to_csv(folder / "rows.csv", index=False)
    (folder / "model.py").write_text(model)
    spec = {"model": {"callable": "model.py:f", "task": "regression"}, "data": {"path": "rows.csv"}}
    return write_spec(folder / "audit.yaml", spec)


@pytest.mark.skipif(os.name != "posix", reason="needs SIGTERM")
def test_a_terminated_run_stops_its_workers_and_writes_nothing(tmp_path):
    model = """
import joblib, os, signal, pathlib, time
def f(rows):
    workers = joblib.Parallel(2)(joblib.delayed(os.getpid)() for _ in range(4))
    pathlib.Path("workers").write_text(" ".join(map(str, workers)))
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(60)
"""
    spec_with(tmp_path, model)
    done = subprocess.run([sys.executable, "-m", "reportgen", "run", "audit.yaml"], cwd=tmp_path, timeout=50)
    assert done.returncode == 128 + signal.SIGTERM and not (tmp_path / "report").exists()
    for worker in (tmp_path / "workers").read_text().split():
        with pytest.raises(ProcessLookupError):
            os.kill(int(worker), 0)


def test_a_model_that_changes_the_current_folder_moves_nothing(tmp_path, monkeypatch, capsys):
    (tmp_path / "weights").mkdir()
    spec_with(tmp_path, "import os\nos.chdir('weights')\ndef f(rows):\n    return rows.x * 2\n")
    monkeypatch.chdir(tmp_path)
    ended = command(capsys, "run", "audit.yaml", "--data", "rows.csv", "-o", "out", "--formats", "json")
    assert ended.status == 0, ended.err
    assert load_result(tmp_path / "out").data.rows_used == 40 and Path.cwd() == tmp_path


def test_no_folder_of_the_author_is_stored(tmp_path):
    spec_with(
        tmp_path, "def f(rows):\n    return rows.x\ndef mine(evidence, options):\n    open(options['list'])\n"
    )
    result = run_audit(
        {
            "model": {"callable": f"{tmp_path / 'model.py'}:f", "task": "regression"},
            "data": {"path": tmp_path / "rows.csv", "source": "/ is the share of a day"},
            "custom_checks": [
                {"callable": f"{tmp_path / 'model.py'}:mine", "options": {"list": str(tmp_path / "a.txt")}}
            ],
        }
    )
    assert tmp_path.name not in result.to_json() and "a.txt" in result.findings[-1].summary
    stored = result.spec
    assert (stored.model.callable, stored.data.path) == ("model.py:f", "rows.csv")
    assert stored.data.source == "/ is the share of a day"
