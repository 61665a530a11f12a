"""A real scheduler and two workers, all on the loopback interface, against the same work in this process."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from dataclasses import dataclass

import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from reportgen import run_audit
from reportgen.errors import InputError, OutputError
from reportgen.intake.opening import open_workers
from tests import loans
from tests.intake.partitioned.folders import (
    INPUTS,
    applicants,
    make_small_folders_large,
    risk,
    spec_for,
    write,
)
from tests.refit.lender import lender

distributed, psutil = pytest.importorskip("distributed"), pytest.importorskip("psutil")
pytestmark = pytest.mark.slow

# It notes where it is unpickled, and its worker dies in the middle of a sweep if it finds the file `trap`.
MODEL = """
import os, pathlib, signal
import numpy as np

HERE = pathlib.Path(__file__).parent

class Model:
    def __init__(self):
        self.on_worker = False

    def __setstate__(self, state):
        self.on_worker = True
        with open(HERE / "arrivals", "a") as log:
            print(os.getpid(), file=log)

    def __call__(self, frame):
        if self.on_worker and frame.income.duplicated().any():
            try:
                (HERE / "trap").unlink()
                os.kill(os.getpid(), signal.SIGKILL)
            except FileNotFoundError:
                pass
        if self.on_worker and (HERE / "fault").exists():
            raise ValueError("too old")
        youth = np.where(frame.region == "south", 1, 20 / frame.age.clip(20))
        return youth * frame.income / (1 + frame.income)

model = Model()
"""
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@dataclass
class Processes:
    address: str
    scheduler: subprocess.Popen
    workers: list
    client: object


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder, started = tmp_path_factory.mktemp("dask"), []

    def start(*words):
        command = [sys.executable, "-m", "dask", *words, *LOOPBACK]
        started.append(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))
        return started[-1]

    try:
        file, deadline = folder / "scheduler.json", time.monotonic() + 60
        scheduler = start("scheduler", "--port", "0", "--scheduler-file", file)
        while not (file.exists() and file.read_text().endswith("}")):
            assert scheduler.poll() is None and time.monotonic() < deadline
            time.sleep(0.05)
        address = json.loads(file.read_text())["address"]
        workers = [
            start("worker", address, "--no-nanny", "--nthreads", "1", "--local-directory", folder)
            for _ in "ab"
        ]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            yield Processes(address, scheduler, workers, client)
    finally:
        for process in started:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audit")
    (folder / "model.py").write_text(MODEL)
    write(applicants(), folder)
    with pytest.MonkeyPatch.context() as patch:
        make_small_folders_large(patch)
        patch.setattr("reportgen.intake.cluster._CONNECT_SECONDS", 1)
        yield folder


def audit(folder, model=None, data="parts", **execution):
    """All of the result but the spec and what records it."""
    source = {"callable": f"{folder / 'model.py'}:model", "inputs": INPUTS, "positive_class": "1"}
    result = run_audit(spec_for(model=source, execution=execution), model, folder / data)
    return result.model_dump(exclude={"spec": True, "provenance": {"created", "spec_sha256"}})


@pytest.fixture(scope="module")
def without_dask(folder):
    return audit(folder)


@pytest.fixture
def workers(cluster):
    with open_workers(spec_for(execution={"dask": cluster.address})) as workers:
        yield workers


def hosts(pid):
    process = psutil.Process(pid)
    connections = [one for each in [process, *process.children(True)] for one in each.net_connections()]
    return {end.ip for one in connections for end in (one.laddr, one.raddr) if end}


def test_two_workers_get_the_model_once_and_change_no_bit(cluster, folder, without_dask):
    (folder / "arrivals").write_text("")
    assert audit(folder, dask=cluster.address) == without_dask
    assert len(without_dask["effects"]) == len(INPUTS) and without_dask["pairs"]
    arrivals = (folder / "arrivals").read_text().split()
    assert sorted(map(int, arrivals)) == sorted(worker.pid for worker in cluster.workers)
    left = cluster.client.run(
        lambda dask_worker: [name for name in dask_worker.plugins if "reportgen" in name]
    )
    assert list(left.values()) == [[], []]
    assert all(hosts(process.pid) == {"127.0.0.1"} for process in [cluster.scheduler, *cluster.workers])


def test_workers_take_the_same_fast_paths(cluster, folder):
    table = applicants(400).dropna()
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["region"]), remainder="passthrough"
    )
    forest = make_pipeline(columns, RandomForestClassifier(5, max_depth=5, random_state=0)).fit(
        table[INPUTS], table.bad
    )
    here = audit(folder, forest, "one.parquet", jobs=3)
    assert audit(folder, forest, "one.parquet", dask=cluster.address) == here
    assert here["provenance"]["sweep"].startswith("one pass over the trees")


@pytest.mark.parametrize("kind", ["function", "forest"])
def test_explanations_are_spread_over_workers_that_cannot_see_the_spec(cluster, tmp_path, monkeypatch, kind):
    from reportgen.intake.cluster import Cluster

    table, model = loans.applicants(200), None
    if kind == "forest":
        columns = make_column_transformer((OneHotEncoder(), ["sex"]), remainder="passthrough")
        model = make_pipeline(columns, RandomForestClassifier(3, max_depth=4, random_state=0))
        model.fit(table[["income", "sex"]], table.repaid)
    settings = {"rows": 40, "background_rows": 20, "changeable": ["income"]}
    home, away, sent, send = tmp_path / "spec", tmp_path / "away", set(), Cluster.map

    def with_the_folder_gone(self, function, shared, items):
        sent.add(function.__module__)
        home.rename(away)
        results = list(send(self, function, shared, items))
        away.rename(home)
        return iter(results)

    def explained(**execution):
        spec = loans.lender(home, explanations=settings, execution=execution, features=["sex"])
        return run_audit(spec, model, table).explanations

    home.mkdir()
    monkeypatch.setattr(Cluster, "map", with_the_folder_gone)
    here = explained(jobs=1)
    assert explained(dask=cluster.address) == here
    assert ("trees" in here.method) == (kind == "forest") and here.sage and here.recourse
    assert sent >= {"reportgen.explanations.shapley.explainer", "reportgen.explanations.sage"}


@pytest.mark.parametrize("fitting", [{}, {"callable": "outer.py:fit"}], ids=["clone", "function"])
def test_workers_refit_without_the_specs_folder_and_change_no_bit(cluster, tmp_path, monkeypatch, fitting):
    (home := tmp_path / "home").mkdir()
    (home / "outer.py").write_text("from fitting import fit")
    sections = {
        "refit": {"data": "training.csv", "repeats": 2} | fitting,
        "alternatives": {"max_loss": 0.06, "budget": 4, "save": True},
    }
    here = run_audit(lender(home, **sections))

    def hide_the_folder(stage, done, total):
        if stage == "Measuring local effects" and home.exists():
            home.rename(tmp_path / "gone")

    monkeypatch.setattr("reportgen.refit.refitter.Refitter.fit", None)  # so that only the workers can fit
    there = run_audit(lender(home, execution={"dask": cluster.address}, **sections), progress=hide_the_folder)
    assert here.alternatives.chosen and here.stability.refits == 2 and not home.exists()
    assert (there.alternatives, there.stability) == (here.alternatives, here.stability)
    assert there.findings == here.findings and there._model_files.contents


def test_a_failure_on_a_worker_is_the_usual_error(cluster, folder):
    (folder / "fault").touch()
    with pytest.raises(InputError, match="The model raised ValueError: too old"):
        audit(folder, dask=cluster.address)
    (folder / "fault").unlink()


def test_a_model_that_cannot_be_sent(workers):
    with pytest.raises(InputError, match="cannot be sent to Dask workers"):
        list(workers.map(print, [(row for row in ())], [1]))


def test_workers_with_another_version_of_a_library_are_refused(workers, monkeypatch):
    monkeypatch.setattr("reportgen.__version__", "0.0.1")
    with pytest.raises(InputError, match=r"it has reportgen .*, and the audit runs on 0\.0\.1"):
        list(workers.map(max, [1], [2]))


def test_a_delivery_that_breaks_off_is_repeated(workers, monkeypatch):
    def break_off(*arguments):
        monkeypatch.undo()
        raise distributed.comm.CommClosedError

    monkeypatch.setattr(distributed.Client, "register_plugin", break_off)
    assert list(workers.map(max, [2], [1, 3])) == [2, 3]


def test_losing_a_worker_then_all_workers_then_the_scheduler(cluster, folder, without_dask, monkeypatch):
    """This uses the cluster up, so it is the last test that takes it."""
    (folder / "trap").touch()
    assert audit(folder, dask=cluster.address) == without_dask
    assert sum(worker.poll() is None for worker in cluster.workers) == 1

    monkeypatch.setattr("reportgen.intake.cluster._WORKER_SECONDS", 0.2)
    monkeypatch.setattr("reportgen.intake.cluster._POLL_SECONDS", 0.2)
    with open_workers(spec_for(execution={"dask": cluster.address})) as workers:
        with pytest.raises(OutputError, match="has had no worker"):
            list(workers.map(os._exit, [], [1]))

        monkeypatch.setattr("reportgen.intake.cluster._WORKER_SECONDS", 30)
        cluster.client.close()
        threading.Timer(0.5, cluster.scheduler.kill).start()
        for shared in ([], [1]):  # while waiting, and then while sending
            with pytest.raises(OutputError, match="connection to the Dask scheduler was lost"):
                list(workers.map(print, shared, [1]))


def test_a_local_cluster_stays_on_loopback_and_is_stopped():
    with open_workers(spec_for(execution={"dask": "local", "jobs": 1})) as workers:
        (pid,) = workers.map(lambda _: os.getpid(), (), [None])
        assert pid != os.getpid()
        assert hosts(os.getpid()) == {"127.0.0.1"}
    assert not psutil.pid_exists(pid)


def test_an_absent_scheduler(monkeypatch):
    monkeypatch.setattr("reportgen.intake.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(InputError, match=f"No Dask scheduler answers at {address}"):
            run_audit(spec_for(execution={"dask": address}), risk, applicants())
