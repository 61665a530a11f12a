"""Audits on a Dask scheduler and workers that this script starts on the loopback interface, and stops."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import adult
import distributed
import pyarrow.dataset
import wide
from timing import audit_command, interleaved, options, print_row, run, run_watched

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
MANY_ROWS, WORKER_GIGABYTES = 10_000_000, 1


@contextmanager
def cluster(count):
    """Yields the address and the workers. A worker's nanny kills it at 95% of its memory limit."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))

        def start(*words):
            command = [sys.executable, "-m", "dask", *words, *LOOPBACK]
            process = stack.enter_context(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))
            stack.callback(process.terminate)
            return process

        file = folder / "scheduler.json"
        scheduler = start("scheduler", "--port", "0", "--scheduler-file", file)
        while not (file.exists() and file.read_text().endswith("}")):
            assert scheduler.poll() is None, "The scheduler did not start."
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        limits = ["--nthreads", "1", "--memory-limit", f"{WORKER_GIGABYTES}GB", "--local-directory", folder]
        workers = [start("worker", address, *limits) for _ in range(count)]
        with distributed.Client(address) as client:
            client.wait_for_workers(count, timeout=60)
            first = set(client.nthreads())
            yield address, workers
            assert set(client.nthreads()) == first, "A worker was restarted."


def numbers(folder):
    result = json.loads((folder / "result.json").read_text())
    return [result[part] for part in ("effects", "groups", "findings")]


def slow_model(folder, rounds):
    """The model is a kernel machine, whose every prediction takes a kernel for each support vector."""
    spec = adult.save("svm", folder, training_rows=1_500)
    spec["outcome"]["threshold"] = 0
    with cluster(1) as (one, _), cluster(2) as (two, _):
        ways = {
            "no Dask, `jobs: 1`": {"jobs": 1},
            "one worker": {"dask": one},
            "two workers": {"dask": two},
        }
        commands = [
            audit_command(folder, f"slow_{index}", spec | {"execution": way}, "json")
            for index, way in enumerate(ways.values())
        ]
        seconds = interleaved([partial(run, command) for command in commands], rounds)
    assert numbers(folder / "slow_0") == numbers(folder / "slow_1") == numbers(folder / "slow_2")
    for way, taken in zip(ways, seconds, strict=True):
        print_row(way, f"{taken:.0f} s", f"{seconds[0] / taken:.2f}×")


def many_rows(folder):
    data = wide.parquet_folder(folder, MANY_ROWS)
    size = pyarrow.dataset.dataset(data).head(wide.PART_ROWS).nbytes * MANY_ROWS / wide.PART_ROWS / 1e9
    with cluster(2) as (address, workers):
        command = audit_command(
            folder, "many", wide.spec_for(data) | {"execution": {"dask": address}}, "json"
        )
        seconds, own, *peaks = run_watched(command, workers)
    assert (
        sum(group["n"] for group in numbers(folder / "many")[1] if group["attribute"] == "sex") == MANY_ROWS
    )
    memory = [f"{size:.1f} GB", f"{WORKER_GIGABYTES} GB", f"{max(peaks):.2f} GB", f"{own:.2f} GB"]
    print_row(f"{MANY_ROWS:,}", f"{seconds:.0f} s", *memory)


if __name__ == "__main__":
    arguments = options(__doc__, rounds=1).parse_args()
    slow_model(arguments.folder, arguments.rounds)
    many_rows(arguments.folder)
