"""From a spec to the subject of an audit, on the workers that the spec asks for."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from reportgen.intake.loading import load_inputs
from reportgen.intake.partitioned.subject import large_folder, partitioned_subject
from reportgen.intake.subject import Subject, subject_of
from reportgen.intake.workers import open_workers
from reportgen.progress import Progress, silent
from reportgen.spec import Spec


@contextmanager
def open_subject(
    spec: Spec, model: Any = None, data: Any = None, progress: Progress = silent
) -> Iterator[Subject]:
    """`model` and `data` replace what the spec names."""
    with open_workers(spec) as workers:
        if folder := large_folder(spec, model, data):
            subject = partitioned_subject(spec, model, folder, workers, progress)
        else:
            inputs = load_inputs(spec, model, data, progress)
            subject = subject_of(inputs.spec, inputs)
            del inputs  # past the working rows, the table can go
        yield replace(subject, workers=workers)
