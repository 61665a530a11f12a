"""Audit a model's feature effects and fairness. The names below are the public API; the rest is internal."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from reportgen.errors import ReportgenError
from reportgen.version import __version__

if TYPE_CHECKING:
    from reportgen.audit import run_audit
    from reportgen.audit.people import explain, reasons
    from reportgen.checks.custom import Evidence
    from reportgen.render import write_case, write_report
    from reportgen.result.audit import AuditResult
    from reportgen.result.base import Estimate
    from reportgen.result.findings import Finding
    from reportgen.result.store import load_result
    from reportgen.spec import Spec, load_spec

__all__ = [
    "AuditResult",
    "Estimate",
    "Evidence",
    "Finding",
    "ReportgenError",
    "Spec",
    "__version__",
    "explain",
    "load_result",
    "load_spec",
    "reasons",
    "run_audit",
    "write_case",
    "write_report",
]

# Imported on first use, so that the command line starts without pandas or matplotlib.
_HOMES = {
    "AuditResult": "result.audit",
    "Estimate": "result.base",
    "Evidence": "checks.custom",
    "Finding": "result.findings",
    "Spec": "spec",
    "explain": "audit.people",
    "load_result": "result.store",
    "load_spec": "spec",
    "reasons": "audit.people",
    "run_audit": "audit",
    "write_case": "render",
    "write_report": "render",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'reportgen' has no attribute {name!r}")
    return getattr(import_module(f"reportgen.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
