"""Errors that users are meant to read: where, why, and what to do."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches

_MOST_NAMES_LISTED = 12


@dataclass(frozen=True)
class Problem:
    cause: str
    fix: str = ""
    where: str = ""
    init_fix: str | None = None  # replaces `fix` for `reportgen init`, which has flags and no spec

    def __str__(self) -> str:
        text = f"{self.cause} {self.fix}".strip()
        return f"{self.where}: {text}" if self.where else text


class ReportgenError(Exception):
    """Base of every error that reportgen raises on purpose. It holds one problem or several."""

    exit_status = 2

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        if len(self.problems) == 1:
            return str(self.problems[0])
        return "\n".join([f"{len(self.problems)} problems:", *(f"- {problem}" for problem in self.problems)])


class InputError(ReportgenError):
    """The spec, the data, the model or a stored result cannot be used."""


class OutputError(ReportgenError):
    """Something that was asked for could not be produced."""

    exit_status = 3


class ReportgenWarning(UserWarning):
    """Something the user should know about output that was still produced."""


def did_you_mean(name: str, choices: Iterable[str]) -> str:
    """A question that names the nearest of `choices`, or "" if none is near."""
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(name.casefold(), by_folded, n=1)
    return f"Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""


def suggest(name: str, choices: Iterable[str]) -> str:
    """The fix for a name that is not among `choices`: the nearest one, or else a short list."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if question := did_you_mean(name, by_folded.values()):
        return question
    if not by_folded:
        return ""
    listed = ", ".join(list(by_folded.values())[:_MOST_NAMES_LISTED])
    more = len(by_folded) - _MOST_NAMES_LISTED
    return f"Choose from: {listed}" + (f" and {more} more." if more > 0 else ".")
