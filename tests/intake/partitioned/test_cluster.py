"""A real scheduler and two workers, all on the loopback interface, against the same work in this process."""

import json
import os
import socket
import subprocess
import sys
import time
from dataclasses import dataclass, fields

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from reportgen.effects.open_sweep import open_sweep
from reportgen.errors import InputError, OutputError
from reportgen.intake.open_subject import open_subject
from reportgen.intake.workers import open_workers
from tests.intake.partitioned.folders import INPUTS, applicants, make_small_folders_large, spec_for, write

distributed, psutil = pytest.importorskip("distributed"), pytest.importorskip("psutil")

# It notes where it is unpickled, and its worker dies on finding the file `trap`.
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
        if self.on_worker and (frame.age == 33).all():
            try:
                (HERE / "trap").unlink()
                os.kill(os.getpid(), signal.SIGKILL)
            except FileNotFoundError:
                pass
        if self.on_worker and (frame.age == 999).any():
            raise ValueError("too old")
        return frame.income / (1 + frame.income) * np.where(frame.region == "south", 1, 20 / frame.age.clip(20))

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


@pytest.fixture
def folder(tmp_path, monkeypatch):
    make_small_folders_large(monkeypatch)
    (tmp_path / "model.py").write_text(MODEL)
    write(applicants(), tmp_path)
    return tmp_path


def work(folder, model=None, ages=(20, 33, 50), **execution):
    """Every number that the rest of an audit gets from the data and the model, and the sweep's method."""
    source = {"callable": f"{folder / 'model.py'}:model", "inputs": INPUTS, "positive_class": "1"}
    spec = spec_for(model=source, outcome={"favorable": "low"}, execution=execution)
    with open_subject(spec, model, folder / "parts") as subject, open_sweep(subject) as sweep:
        rows, table = np.arange(500), subject.inputs.table
        grids = [table[["income"]][:40], table[["region", "income"]][:9], pd.DataFrame({"age": ages[1:2]})]
        numbers = [
            *sweep.across_many(rows, grids),
            sweep.each(rows.repeat(6), pd.DataFrame({"age": ages * 1000})),
        ]
        counted = [getattr(subject.tally, field.name) for field in fields(subject.tally)]
        return [*numbers, *counted, subject.inputs.scores, subject.inputs.weights, sweep.method]


def hosts(pid):
    process = psutil.Process(pid)
    connections = [one for each in [process, *process.children(True)] for one in each.net_connections()]
    return {end.ip for one in connections for end in (one.laddr, one.raddr) if end}


def test_two_workers_get_the_model_once_and_change_no_bit(cluster, folder):
    np.testing.assert_equal(work(folder, dask=cluster.address), work(folder))
    arrivals = (folder / "arrivals").read_text().split()
    assert sorted(map(int, arrivals)) == sorted(worker.pid for worker in cluster.workers)
    left = cluster.client.run(
        lambda dask_worker: [name for name in dask_worker.plugins if "reportgen" in name]
    )
    assert list(left.values()) == [[], []]
    assert all(hosts(process.pid) == {"127.0.0.1"} for process in [cluster.scheduler, *cluster.workers])


@pytest.mark.parametrize(("fast_paths", "method"), [(True, "one pass over the trees"), (False, "plain")])
def test_workers_take_the_same_paths(cluster, folder, fast_paths, method):
    table = applicants(400).dropna()
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["region"]), remainder="passthrough"
    )
    forest = make_pipeline(columns, RandomForestClassifier(5, max_depth=5, random_state=0)).fit(
        table[INPUTS], table.bad
    )
    here = work(folder, forest, fast_paths=fast_paths, jobs=3)
    np.testing.assert_equal(work(folder, forest, fast_paths=fast_paths, dask=cluster.address), here)
    assert here[-1].startswith(method)


def test_a_failure_on_a_worker_is_the_usual_error(cluster, folder):
    with pytest.raises(InputError, match="The model raised ValueError: too old"):
        work(folder, ages=(20, 999, 50), dask=cluster.address)


def test_a_model_that_cannot_be_sent(cluster):
    with (
        open_workers(spec_for(execution={"dask": cluster.address})) as workers,
        pytest.raises(InputError, match="cannot be sent to Dask workers"),
    ):
        list(workers.map(print, [(row for row in ())], [1]))


def test_losing_one_worker_changes_nothing_and_losing_all_is_an_error(cluster, folder, monkeypatch):
    """This uses the cluster up, so it is the last test that takes it."""
    (folder / "trap").touch()
    np.testing.assert_equal(work(folder, dask=cluster.address), work(folder))
    assert sum(worker.poll() is None for worker in cluster.workers) == 1

    (folder / "trap").touch()
    monkeypatch.setattr("reportgen.intake.cluster._WORKER_SECONDS", 0.2)
    monkeypatch.setattr("reportgen.intake.cluster._POLL_SECONDS", 0.2)
    with pytest.raises(OutputError, match="has had no worker"):
        work(folder, dask=cluster.address)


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
            open_workers(spec_for(execution={"dask": address})).__enter__()
