"""New York's Circular Letter 7 of 2024, on models and outside data in insurance."""

from reportgen.regulations.further_analyses import ALTERNATIVES, CONTROLS
from reportgen.regulations.regulation import AS_OF, NOT_ADVICE, Regulation, item
from reportgen.result.groups import RuleTable
from reportgen.spec import Spec


def _table(spec: Spec, ran: set[str]) -> RuleTable:
    return RuleTable(
        profile="ny-insurance",
        name="New York Insurance Circular Letter No. 7 (2024)",
        as_of=AS_OF,
        basis=f"Based on secondary sources; the letter’s own text was not checked. {NOT_ADVICE}",
        items=[
            item(
                "Adverse impact ratios",
                "outcomes",
                "Each group’s favorable rate, over the reference group’s.",
                spec.sensitive_attributes,
            ),
            CONTROLS.item("Denial odds ratios and marginal effects", ran),
            item(
                "Standardized mean differences",
                "outcomes",
                "In each group table."
                + (" They are tested too." if "smd" in ran else " They are tested only with `max_smd`."),
                spec.sensitive_attributes,
            ),
            item(
                "The drivers of a disparity",
                "proxies",
                "The part of each gap that each input carries.",
                "gaps" in ran,
                "this needs the model itself, and a sensitive attribute with two groups or more.",
            ),
            ALTERNATIVES.item("A search for less discriminatory alternatives, at least yearly", ran),
        ],
        not_covered=[
            "Whether the search for alternatives is repeated every year. Keep each year’s report.",
            "A pass mark: 0.8 is a screening convention from employment.",
            "Whether a difference has a legitimate or actuarial reason.",
            "Anything else that the letter expects, and whether it applies to this model.",
        ],
    )


REGULATION = Regulation(_table, asks_for=(CONTROLS.key, ALTERNATIVES.key))
