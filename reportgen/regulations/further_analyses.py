"""Three analyses that reviewers expect, and that run only when the spec asks. No table is silent on them."""

from dataclasses import dataclass

from reportgen.regulations.regulation import item
from reportgen.result.groups import RuleItem, RuleTable
from reportgen.wording import capitalized, listing


@dataclass(frozen=True)
class Analysis:
    key: str  # in the spec, and in what a rule's table is told has run
    name: str
    section: str
    gives: str
    needs: str

    def item(self, asks: str, ran: set[str]) -> RuleItem:
        return item(asks, self.section, self.gives, self.key in ran, f"this needs {self.needs}.")


CONTROLS = Analysis(
    "controls",
    "a like-for-like comparison",
    "like_for_like",
    "Gaps, marginal effects and odds ratios, with the spec’s controls held equal.",
    "`controls` that a regression can be fitted on",
)
ALTERNATIVES = Analysis(
    "alternatives",
    "a search for a less discriminatory alternative",
    "alternatives",
    "The candidates that were tried, with the gaps and the accuracy of each.",
    "`alternatives`, a gap to close, and a model to refit or to compare with",
)
REASONS = Analysis(
    "explanations",
    "the reasons for adverse actions",
    "explanations",
    "The principal reasons for unfavorable decisions. `reportgen reasons` writes each person’s.",
    "`explanations`, and the model itself",
)
ANALYSES = (CONTROLS, ALTERNATIVES, REASONS)


def with_further_analyses(table: RuleTable, asked: tuple[str, ...], ran: set[str]) -> RuleTable:
    """Credits, or names as left out, each analysis whose key is not among those that the rule `asked` for."""
    others = [one for one in ANALYSES if one.key not in asked]
    items = [one.item(f"Beyond the rule: {one.name}", ran) for one in others if one.key in ran]
    left = [f"{capitalized(one.name)}: this needs {one.needs}." for one in others if one.key not in ran]
    return table.model_copy(update={"items": table.items + items, "not_covered": table.not_covered + left})


def left_out(ran: set[str]) -> list[str]:
    """A sentence for "Not tested", if any of them did not run."""
    names = [f"{one.name} (`{one.key}`)" for one in ANALYSES if one.key not in ran]
    return [f"This audit does not include {listing(names, 'or')}."] if names else []
