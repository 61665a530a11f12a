"""Interleaved timing, and rows for the tables in docs/performance.md."""

import argparse
import statistics
import subprocess
import sys
import time
from pathlib import Path

import psutil
import yaml

HERE = Path(__file__).parent
REPORTGEN = Path(sys.executable).with_name("reportgen")


def options(description, rounds):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--rounds", type=int, default=rounds, help="how often each contender runs")
    folder = HERE.parent / "build" / "benchmarks"
    parser.add_argument("--folder", type=Path, default=folder, help="keeps data and models between runs")
    return parser


def interleaved(contenders, rounds):
    """Median seconds of each function. They take turns, so that a slow spell of the machine hits them all."""
    seconds = [[] for _ in contenders]
    for _ in range(rounds):
        for contender, times in zip(contenders, seconds, strict=True):
            start = time.perf_counter()
            contender()
            times.append(time.perf_counter() - start)
    return [statistics.median(times) for times in seconds]


def audit_command(folder, name, spec, formats):
    """Saves the spec as `name`.yaml. The command writes its results to the subfolder `name`."""
    path = folder / f"{name}.yaml"
    path.write_text(yaml.safe_dump(spec))
    return [REPORTGEN, "run", path, "-o", folder / name, "--formats", formats, "--quiet"]


def run(command):
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def run_watched(command, others=()):
    """Seconds, and peak resident gigabytes: of the command with its children, then of each other process."""
    start = time.perf_counter()
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    watched = [process, *(psutil.Process(other.pid) for other in others)]
    peaks = [0] * len(watched)
    while process.poll() is None:
        peaks = [max(peak, _resident(parent)) for peak, parent in zip(peaks, watched, strict=True)]
        time.sleep(0.1)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, *(peak / 1e9 for peak in peaks)


def _resident(parent):
    try:
        # A child that has not yet started its own program shows its parent's memory as its own.
        started = [child for child in parent.children(recursive=True) if child.cmdline() != parent.cmdline()]
        return sum(process.memory_info().rss for process in [parent, *started])
    except psutil.NoSuchProcess:
        return 0


def print_row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def verdict(met):
    return "met" if met else "**missed**"


def print_speed_up(work, ours, rival, theirs, target=None):
    goal = f"{target:g}×: {verdict(theirs / ours >= target)}" if target else "none"
    print_row(work, f"{ours:.2f} s", rival, f"{theirs:.1f} s", f"{theirs / ours:.1f}×", goal)
