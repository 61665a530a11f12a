"""What the commands print: progress on stderr, and an audit's flags and gate."""

import json
import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from reportgen.cli.waiting import watching_the_model
from reportgen.progress import Progress, silent
from reportgen.wording import count

if TYPE_CHECKING:
    from reportgen.result.audit import AuditResult
    from reportgen.result.findings import Finding

_MOST_IDS_PER_STORY = 6


@contextmanager
def progress_display(quiet: bool = False) -> Iterator[Progress]:
    """A bar at a terminal, and one line a stage in a log. Both name the step that a slow model holds up."""
    with _display(quiet) as show, watching_the_model(show) as progress:
        yield progress


@contextmanager
def _display(quiet: bool) -> Iterator[Progress]:
    if quiet or not sys.stderr.isatty():
        yield silent if quiet else _stage_log()
        return
    from rich import console, progress

    columns = (
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bars:
        tasks = {"": bars.add_task("Starting", total=None)}

        def show(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage)
                bars.update(tasks[""], visible=False)
            bars.update(tasks[stage], completed=done, total=total)

        yield show


def _stage_log() -> Progress:
    announced = set()

    def announce(stage: str, done: int, total: int) -> None:
        if stage not in announced:
            announced.add(stage)
            print(f"{stage}...", file=sys.stderr, flush=True)

    return announce


def summary_lines(result: "AuditResult") -> Iterator[str]:
    yield str(result)
    by_id = {finding.id: finding for finding in result.findings}
    for story in result.stories:
        yield f"\n[{story.severity}] {story.headline}"
        yield from (_id_line(by_id[id]) for id in story.findings[:_MOST_IDS_PER_STORY])
        if more := story.findings[_MOST_IDS_PER_STORY:]:
            yield f"    and {len(more)} more in the report"


def review_lines(result: "AuditResult") -> Iterator[str]:
    """What a reviewer has to act on. It is printed even with --quiet."""
    yield from (f"Warning: {f.id}: {f.summary}" for f in result.findings if f.status == "error")
    yield from dict.fromkeys(f"Warning: {f.blind_spot}" for f in result.findings if f.blind_spot)
    lapsed = {
        f.disposition.pattern: f.disposition
        for f in result.findings
        if f.disposition and f.disposition.expired
    }
    for pattern, judgement in lapsed.items():
        yield f"Warning: The disposition for {pattern} expired on {judgement.expires}, and no longer counts."
    for judgement in result.unmatched_dispositions:
        yield f"Warning: The disposition for {judgement.pattern} matches no open finding."
    if result.gate:
        yield from (f"The gate failed. {reason}" for reason in result.gate.untested)
        yield from _failing_lines([f for f in result.findings if f.id in result.gate.failing])


def _failing_lines(failing: list["Finding"]) -> Iterator[str]:
    if failing:
        yield f"The gate failed on {count(len(failing), 'finding')}:"
        yield from map(_id_line, failing)
    if example := next((finding for finding in failing if finding.status != "error"), None):
        yield "To accept one, add to the spec:\n  dispositions:"
        yield (
            f"    - {{finding: {json.dumps(example.id, ensure_ascii=False)}, decision: accepted, "
            f'by: "", reason: "", up_to: {_suggested_limit(example)}, expires: YYYY-MM-DD}}'
        )


def _suggested_limit(finding: "Finding") -> str:
    """Its severity. `high` would limit nothing, so there it is the estimate, rounded outward."""
    value = finding.estimate.value
    if finding.severity != "high" or value is None:
        return finding.severity or "marginal"
    scale = 10 ** (1 - math.floor(math.log10(abs(value) or 1)))
    outward = math.floor if finding.lower_is_worse else math.ceil
    return f"{outward(round(value * scale, 9)) / scale:g}"


def _id_line(finding: "Finding") -> str:
    judged = finding.disposition
    if judged is None:
        return f"    {finding.id}"
    lapse = ", expired" if judged.expired else f" only up to {judged.up_to}" if judged.exceeded else ""
    return f"    {finding.id}  ({judged.decision.replace('_', ' ')}{lapse})"
