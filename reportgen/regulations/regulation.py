"""What a rule can change in an audit. The defaults change nothing."""

from collections.abc import Callable
from dataclasses import dataclass

from reportgen.result.groups import RuleItem, RuleTable
from reportgen.spec import Spec

AS_OF = "2026-12-25"
NOT_ADVICE = "This report is evidence for a review, not legal advice."
_NO_ATTRIBUTES = "the spec lists no sensitive attribute."


@dataclass(frozen=True)
class Regulation:
    table: Callable[[Spec, set[str]], RuleTable | None] = lambda spec, ran: None
    """What the rule asks for, given the names of the checks, questions and analyses that ran."""
    with_defaults: Callable[[Spec, list[str]], Spec] = lambda spec, numeric_ages: spec
    """Fills in what the spec leaves open, before the groups are built."""
    divides_by_highest: str | None = None  # the reason, if ratios must divide by the highest rate of all
    small_share_note: str | None = None  # for a group with too small a share to be the reference
    ratio_decimals: int = 2
    asks_for: tuple[str, ...] = ()  # the keys of the further analyses that its own table lists


def item(
    asks: str, section: str, answer: str, given: object = True, otherwise: str = _NO_ATTRIBUTES
) -> RuleItem:
    if given:
        return RuleItem(asks=asks, section=section, answer=answer)
    return RuleItem(asks=asks, section=None, answer=f"Not given: {otherwise}")
