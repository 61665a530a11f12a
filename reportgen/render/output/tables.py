"""A result's tables as CSV files. They hold what the result holds, so a suppressed number is a blank."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from reportgen.render.output.spreadsheet import csv_bytes
from reportgen.result.audit import AuditResult
from reportgen.result.base import Record
from reportgen.result.frames import groups_frame, records_frame


def csv_files(result: AuditResult) -> dict[str, bytes]:
    """By file name. Whole numbers are written as such even beside a blank."""
    return {f"{name}.csv": csv_bytes(frame.convert_dtypes()) for name, frame in _tables(result)}


def _tables(result: AuditResult) -> Iterator[tuple[str, pd.DataFrame]]:
    yield "groups", result.groups_frame()
    yield "findings", result.findings_frame().assign(details=[" ".join(f.details) for f in result.findings])
    if result.gaps:
        yield "gaps", _gaps(result)
    if result.segments:
        yield "segments", _stacked("segment", [(one.segment, one.groups) for one in result.segments])
    if result.periods:
        yield "periods", _stacked("period", [(one.period, one.groups) for one in result.periods])
    if result.recorded_decisions:
        yield "recorded_decisions", groups_frame(result.recorded_decisions.groups)
    flat: dict[str, Sequence[Record]] = {
        "within_segments": result.within_segments,
        "controlled": result.controlled,
        "other_outcomes": result.other_outcomes,
        "overrides": result.recorded_decisions.overrides if result.recorded_decisions else [],
    }
    yield from ((name, records_frame(type(rows[0]), rows)) for name, rows in flat.items() if rows)


def _stacked(column: str, tables: Sequence[tuple[str, Sequence[Any]]]) -> pd.DataFrame:
    frame = groups_frame([row for _, rows in tables for row in rows])
    frame.insert(0, column, [name for name, rows in tables for _ in rows])
    return frame


def _gaps(result: AuditResult) -> pd.DataFrame:
    """One row for each gap, and a column for each feature's part of it."""
    parts = [{f"part: {one.feature}": one.estimate.value for one in gap.contributions} for gap in result.gaps]
    return records_frame(type(result.gaps[0]), result.gaps).join(pd.DataFrame(parts, dtype=float))
