"""The table of what a rule asks for."""

from reportgen.regulations.defaults import ELDERLY_FROM
from reportgen.result.groups import RuleItem, RuleTable
from reportgen.spec import Spec

_AS_OF = "2026-12-25"
_NOT_ADVICE = "This report is evidence for a review, not legal advice."


def rule_table(spec: Spec, ran: set[str]) -> RuleTable | None:
    """`ran` holds the checks and the questions that reached a conclusion, or tried to."""
    tables = {"nyc-ll144": _local_law_144, "us-credit": _regulation_b, "eu-ai-act": _ai_act}
    return tables[spec.profile](spec, ran) if spec.profile else None


def _item(asks: str, section: str, answer: str, given: object = True, otherwise: str = "") -> RuleItem:
    if given:
        return RuleItem(asks=asks, section=section, answer=answer)
    return RuleItem(asks=asks, section=None, answer=f"Not given: {otherwise}")


def _local_law_144(spec: Spec, ran: set[str]) -> RuleTable:
    attributes, none = spec.sensitive_attributes, "the spec lists no sensitive attribute."
    return RuleTable(
        profile="nyc-ll144",
        name="New York City Local Law 144",
        as_of=_AS_OF,
        basis=f"Based on the rules of 2023; later amendments were not checked. {_NOT_ADVICE}",
        items=[
            _item(
                "Each category’s selection rate, or its scoring rate (the share above the whole sample’s "
                "median), divided by the highest category’s",
                "outcomes",
                "Rates and impact ratios, always divided by the highest rate.",
                attributes,
                none,
            ),
            _item(
                "Separate tables for sex, for race and ethnicity, and for their intersections",
                "outcomes",
                "One table for each attribute and each intersection.",
                len(attributes) > 1 and spec.intersections,
                "the spec needs both attributes under `sensitive_attributes`, and the pair under "
                "`intersections`.",
            ),
            _item(
                "The number of people whose category is unknown",
                "outcomes",
                "With each table.",
                attributes,
                none,
            ),
            _item(
                "For a category under 2% that is left out of the ratios: its count, its rate and the "
                "justification",
                "outcomes",
                "No category is left out.",
                attributes,
                none,
            ),
            _item("The date of the audit", "summary", "On the first page."),
            _item(
                "The source of the data",
                "scope",
                spec.data.source or "",
                spec.data.source,
                "set `data.source`.",
            ),
        ],
        not_covered=[
            "The rule has no pass mark. Flags here use the threshold stated with each finding.",
            "The rule does not allow imputed demographics. The report cannot tell how they were collected.",
            "Any duty under the law other than calculating these tables.",
        ],
    )


def _regulation_b(spec: Spec, ran: set[str]) -> RuleTable:
    no_model = "this needs the model itself, a sensitive attribute, and the check switched on."
    return RuleTable(
        profile="us-credit",
        name="Regulation B (12 CFR 1002)",
        as_of=_AS_OF,
        basis=(
            "Based on the text as it stood before 2026. Secondary sources report that the effects test was "
            "removed from 2026-07-21, that this is being litigated, and that intentional proxies remain "
            f"unlawful. {_NOT_ADVICE}"
        ),
        items=[
            _item(
                "A scoring system may use age, but may not give people of 62 or older a negative factor or "
                "value, or treat them worse than the most favored younger class (1002.2(o), 1002.2(v), "
                "1002.6(b)(2)(ii))",
                "findings",
                "The effect of age at 62 and over is compared with the most favored younger ages.",
                "protected_range" in ran
                and any(one.protected_from == ELDERLY_FROM for one in spec.sensitive_attributes.values()),
                "this needs a numeric age that is both a model input and a sensitive attribute, with "
                "`protected_from: 62`, and people on both sides of that age.",
            ),
            _item(
                "Race, color, religion, national origin, sex, marital status, age and public-assistance "
                "income are prohibited bases (1002.2(z))",
                "direct_use",
                "Whether each listed attribute is an input, and what changing it alone does.",
                "proxy" in ran or "direct_effect" in ran,
                no_model,
            ),
            _item(
                "No intentional proxy for a prohibited basis (reported)",
                "proxies",
                "Inputs that both reveal a group and carry part of its gap.",
                "proxy" in ran,
                no_model,
            ),
            _item(
                "Outcomes analysis, as part of validation (SR 26-2, reported)",
                "accuracy",
                "Accuracy overall and for each group.",
                spec.data.target,
                "set `data.target`.",
            ),
        ],
        not_covered=[
            "Prohibited bases that the spec does not list as sensitive attributes.",
            "How small a shortfall at 62 and over may be ignored: the rule gives no threshold, so read the "
            "estimate even where it is not flagged.",
            "Intent: the report shows what the model does, not why an input was chosen.",
            "A pass mark for impact ratios: 0.8 is a screening convention from employment, not part of "
            "this rule.",
            "The other parts of validation: conceptual soundness and ongoing monitoring.",
        ],
    )


def _ai_act(spec: Spec, ran: set[str]) -> RuleTable:
    attributes, none = spec.sensitive_attributes, "the spec lists no sensitive attribute."
    return RuleTable(
        profile="eu-ai-act",
        name="EU AI Act (Regulation 2024/1689)",
        as_of=_AS_OF,
        basis=f"Based on the consolidated text. {_NOT_ADVICE}",
        items=[
            _item(
                "Testing against metrics and thresholds defined in advance (Article 9(8))",
                "findings",
                "Each finding gives its measure, its threshold and the threshold’s source.",
            ),
            _item(
                "Examination for bias (Article 10(2)(f) and (g)), and potentially discriminatory impacts "
                "(Annex IV 2(g))",
                "outcomes",
                "Outcomes for each group, and the findings on them.",
                attributes,
                none,
            ),
            _item(
                "Performance and accuracy for specific groups (Article 13(3)(b), Annex IV 3)",
                "accuracy",
                "Accuracy for each group, with intervals.",
                attributes and spec.data.target,
                "this needs `data.target` and a sensitive attribute.",
            ),
            _item(
                "The test data and the metrics (Annex IV 2(g))", "scope", "The rows used and those left out."
            ),
            _item(
                "Test reports dated and signed by those responsible (Annex IV 2(g))",
                "sign_off",
                "A place for names, dates and signatures.",
            ),
        ],
        not_covered=[
            "Whether the thresholds were chosen before the test. The spec’s fingerprint can help to show "
            "that.",
            "Bias in the training data: only the model’s behavior on the audit’s rows is examined.",
            "Every other duty under the Act, and whether the Act applies to this system.",
        ],
    )
