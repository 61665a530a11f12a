"""From a spec to the subject of an audit, on the workers that the spec asks for."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from reportgen.intake.partitioned.folder import large_folder, scored_folder
from reportgen.intake.scored_data import ScoredData, scored_data_of
from reportgen.intake.scoring import load_and_score
from reportgen.intake.workers import open_workers
from reportgen.progress import Progress, silent
from reportgen.spec import Spec


@contextmanager
def open_scored_data(
    spec: Spec, model: Any = None, data: Any = None, progress: Progress = silent
) -> Iterator[ScoredData]:
    """`model` and `data` replace what the spec names."""
    with open_workers(spec) as workers:
        if folder := large_folder(spec, model, data):
            scored = scored_folder(spec, model, folder, workers, progress)
        else:
            scoring = load_and_score(spec, model, data, progress)
            scored = scored_data_of(scoring.spec, scoring)
            del scoring  # past the working rows, the table can go
        yield replace(scored, workers=workers)
