"""Regulation B, which implements the Equal Credit Opportunity Act."""

from reportgen.regulations.further_analyses import REASONS
from reportgen.regulations.regulation import AS_OF, NOT_ADVICE, Regulation, item
from reportgen.result.groups import RuleTable
from reportgen.spec import Spec

ELDERLY_FROM = 62.0


def _with_defaults(spec: Spec, numeric_ages: list[str]) -> Spec:
    attributes = dict(spec.sensitive_attributes)
    for name in numeric_ages:
        if attributes[name].protected_from is None:
            attributes[name] = attributes[name].model_copy(update={"protected_from": ELDERLY_FROM})
    return spec.model_copy(update={"sensitive_attributes": attributes})


def _table(spec: Spec, ran: set[str]) -> RuleTable:
    no_model = "this needs the model itself, a sensitive attribute, and the check switched on."
    return RuleTable(
        profile="us-credit",
        name="Regulation B (12 CFR 1002)",
        as_of=AS_OF,
        basis=(
            "Based on the text as it stood before 2026. Secondary sources report that the effects test was "
            "removed from 2026-07-21, that this is being litigated, that intentional proxies remain "
            f"unlawful, and that the Fair Housing Act still applies. {NOT_ADVICE}"
        ),
        items=[
            item(
                "A scoring system may use age, but may not give people of 62 or older a negative factor or "
                "value, or treat them worse than the most favored younger class (1002.2(o), 1002.2(v), "
                "1002.6(b)(2)(ii))",
                "direct_use",
                "The effect of age at 62 and over is compared with the most favored younger ages.",
                "protected_range" in ran
                and any(one.protected_from == ELDERLY_FROM for one in spec.sensitive_attributes.values()),
                "this needs a numeric age that is both a model input and a sensitive attribute, with "
                "`protected_from: 62`, and people on both sides of that age.",
            ),
            item(
                "Race, color, religion, national origin, sex, marital status, age, public-assistance income "
                "and the good-faith exercise of rights under the Consumer Credit Protection Act are "
                "prohibited bases (1002.2(z))",
                "direct_use",
                "Whether each listed attribute is an input, and what changing it alone does.",
                "proxy" in ran or "direct_effect" in ran,
                no_model,
            ),
            item(
                "No intentional proxy for a prohibited basis (reported)",
                "proxies",
                "Inputs that both reveal a group and carry part of its gap.",
                "proxy" in ran,
                no_model,
            ),
            REASONS.item(
                "A notice of adverse action gives the specific, principal reasons (1002.9(b)(2)), chosen "
                "against applicants near the cutoff or against all applicants (comment 9(b)(2)-5)",
                ran,
            ),
            item(
                "Beyond the rule: outcomes analysis, as part of model validation (SR 26-2, reported)",
                "accuracy",
                "Accuracy overall and for each group.",
                spec.data.target,
                "set `data.target`.",
            ),
        ],
        not_covered=[
            "Whether the system is empirically derived, and demonstrably and statistically sound. Only such "
            "a system may use age at all.",
            "Prohibited bases that the spec does not list as sensitive attributes.",
            "How small a shortfall at 62 and over may be ignored: the rule gives no threshold, so read the "
            "estimate even where it is not flagged.",
            "Intent: the report shows what the model does, not why an input was chosen.",
            "A pass mark for impact ratios: 0.8 is a screening convention from employment, not part of "
            "this rule.",
            "The notices themselves: their wording, and whether and when they were sent.",
            "The other parts of validation: conceptual soundness and ongoing monitoring"
            + (", except for the periods in this data." if "periods" in ran else "."),
        ],
    )


REGULATION = Regulation(_table, _with_defaults, asks_for=(REASONS.key,))
