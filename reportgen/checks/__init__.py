"""The fairness checks, and the group tables that they rest on."""

from reportgen.checks.examination import Examination, examine

__all__ = ["Examination", "examine"]
