"""Turns a stored result into files for people. It estimates nothing, and never sees the model or the data."""

import os
from collections.abc import Iterable
from pathlib import Path

from reportgen.progress import Progress, silent
from reportgen.render.document import Delivery, Document
from reportgen.render.output.publish import checked_formats, checked_templates, publish
from reportgen.result.audit import AuditResult
from reportgen.result.case import Case
from reportgen.result.comparison import Comparison
from reportgen.result.refits import ALTERNATIVE_FILE
from reportgen.spec.report import ReportSpec


def write_report(
    result: AuditResult,
    out: str | os.PathLike[str],
    formats: Iterable[str] | None = None,
    *,
    templates: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    progress: Progress = silent,
) -> list[Path]:
    """Write `result.json` and the report into the folder `out`, and return the files written.

    `formats` are among html, pdf, eml, csv and json; the default is the spec's `report.formats`.
    `templates` is a folder of templates that override or extend the built-in ones.
    `jobs` is the number of cores to use, and has no effect on the output.
    """
    chosen = checked_formats(result.spec.report.formats if formats is None else formats)
    delivery = Delivery(Path(out), chosen, checked_templates(templates), jobs, progress)

    def compose() -> Document:
        from reportgen.render.report import report_document

        return report_document(result, delivery.templates)

    def tables() -> dict[str, bytes]:
        from reportgen.render.output.tables import csv_files

        return csv_files(result)

    models = {ALTERNATIVE_FILE: result._model_files.contents.get(ALTERNATIVE_FILE)}
    return publish("report", "result.json", result.to_json(), compose, delivery, models, tables)


def write_comparison(
    comparison: Comparison,
    out: str | os.PathLike[str],
    formats: Iterable[str] | None = None,
    *,
    templates: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    progress: Progress = silent,
) -> list[Path]:
    """As `write_report`, for `comparison.json` and its report. The default formats are html and pdf."""
    chosen = checked_formats(comparison.report.formats if formats is None else formats)
    delivery = Delivery(Path(out), chosen, checked_templates(templates), jobs, progress)

    def compose() -> Document:
        from reportgen.render.comparison import comparison_document

        return comparison_document(comparison)

    return publish("comparison", "comparison.json", comparison.to_json(), compose, delivery)


def case_formats(settings: ReportSpec, formats: Iterable[str] | None) -> frozenset[str]:
    """A spec's `csv` is meant for its audit."""
    return checked_formats(settings.formats) - {"csv"} if formats is None else checked_formats(formats)


def write_case(
    case: Case,
    out: str | os.PathLike[str],
    formats: Iterable[str] | None = None,
    *,
    templates: str | os.PathLike[str] | None = None,
    progress: Progress = silent,
) -> list[Path]:
    """As `write_report`, for `case.json` and the pages that explain one person."""
    chosen = case_formats(case.report, formats)

    def compose() -> Document:
        from reportgen.render.case import case_document

        return case_document(case)

    delivery = Delivery(Path(out), chosen, checked_templates(templates), 1, progress)
    return publish("case", "case.json", case.to_json(), compose, delivery)
