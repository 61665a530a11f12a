"""What an audit ran on and with, so that it can be repeated and verified."""

import datetime
import hashlib
import os
import platform
import shlex
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from reportgen.errors import InputError, Problem
from reportgen.files import templates_sha256
from reportgen.groups.performance import performance
from reportgen.intake.scored_data import ScoredData
from reportgen.result.scope import Provenance, Spread
from reportgen.spec import Spec
from reportgen.version import __version__

_COMPUTING_LIBRARIES = ("numpy", "pandas", "scikit-learn", "scipy")
_DRAWING_LIBRARIES = ("matplotlib", "weasyprint")


def creation_time(spec: Spec) -> datetime.datetime:
    if spec.report.date:
        return datetime.datetime.combine(spec.report.date, datetime.time(), datetime.UTC)
    if not (epoch := os.environ.get("SOURCE_DATE_EPOCH")):
        return datetime.datetime.now(datetime.UTC).replace(microsecond=0)
    try:
        return datetime.datetime.fromtimestamp(int(epoch), datetime.UTC)
    except (ValueError, OverflowError, OSError) as error:
        fix = "Set it to the seconds since 1970, or unset it."
        raise InputError(Problem(f"{epoch!r} is not a time.", fix, "SOURCE_DATE_EPOCH")) from error


def command_line(spec: Spec, model: Any, data: Any) -> str | None:
    """With file names only: a report is mailed on, and the folders of its author's machine stay private."""
    if spec.origin.file is None or model is not None or not isinstance(data, str | os.PathLike | None):
        return None
    replaced = [] if data is None else ["--data", Path(data).name]
    return shlex.join(["reportgen", "run", spec.origin.file.name, *replaced])


def provenance(
    stated: Spec, scored: ScoredData, created: datetime.datetime, command: str | None, sweep: str | None
) -> Provenance:
    """`stated` is the spec as it was given."""
    scoring, tally, origin, templates = scored.scoring, scored.tally, stated.origin, stated.report.templates
    of_model = scoring.source.model.libraries if scoring.source.model else ()
    libraries = {*_COMPUTING_LIBRARIES, *_DRAWING_LIBRARIES, *of_model}
    return Provenance(
        created=created,
        reportgen_version=__version__,
        python_version=platform.python_version(),
        libraries={name: version for name in sorted(libraries) if (version := _version(name))},
        seed=stated.seed,
        spec_name=origin.file.name if origin.file else None,
        spec_sha256=origin.sha256 or hashlib.sha256(stated.model_dump_json().encode()).hexdigest(),
        data_sha256=scoring.data_sha256,
        model_sha256=scoring.source.sha256,
        refit_data_sha256=scoring.refit_data.sha256 if scoring.refit_data else None,
        templates_sha256=templates_sha256(stated.resolve(templates)) if templates else None,
        rows_read=scoring.data.rows_read,
        rows_used=scoring.data.rows_used,
        sweep=sweep,
        command=command,
        prediction=_prediction(scored),
        residual=_residual(scored),
        performance=performance(scored),
        effective_rows=tally.effective_rows() if stated.data.weight else None,
    )


def _version(distribution: str) -> str | None:
    # Some libraries are also published as builds for one kind of processor.
    for name in (distribution, f"{distribution}-cpu", f"{distribution}-gpu"):
        with suppress(metadata.PackageNotFoundError):
            return metadata.version(name)
    return None


def _prediction(scored: ScoredData) -> Spread:
    tally, (low, high) = scored.tally, scored.tally.score_range
    mean = np.average(tally.score, weights=tally.weight)
    variance = np.average((tally.score - mean) ** 2 + tally.score_variance, weights=tally.weight)
    return Spread(min=low, mean=float(mean), max=high, sd=float(np.sqrt(variance)))


def _residual(scored: ScoredData) -> Spread | None:
    tally = scored.tally
    if tally.residual_range is None or tally.target is None or tally.squared_error is None:
        return None
    known, (low, high) = ~np.isnan(tally.target), tally.residual_range
    mean = np.average((tally.target - tally.score)[known], weights=tally.weight[known])
    variance = np.average(tally.squared_error[known], weights=tally.weight[known]) - mean**2
    return Spread(min=low, mean=float(mean), max=high, sd=float(np.sqrt(max(variance, 0))))
