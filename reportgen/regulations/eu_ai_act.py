"""The EU AI Act."""

from reportgen.regulations.regulation import AS_OF, NOT_ADVICE, Regulation, item
from reportgen.result.groups import RuleTable
from reportgen.spec import Spec


def _table(spec: Spec, ran: set[str]) -> RuleTable:
    return RuleTable(
        profile="eu-ai-act",
        name="EU AI Act (Regulation 2024/1689)",
        as_of=AS_OF,
        basis=f"Based on the consolidated text. {NOT_ADVICE}",
        items=[
            item(
                "Testing against metrics and thresholds defined in advance (Article 9(8))",
                "flags",
                "Each finding gives its measure, its threshold and the threshold’s source.",
            ),
            item(
                "Examination for bias (Article 10(2)(f) and (g)), and potentially discriminatory impacts "
                "(Annex IV 2(g))",
                "outcomes",
                "Outcomes for each group, and the findings on them.",
                spec.sensitive_attributes,
            ),
            item(
                "Performance and accuracy for specific groups (Article 13(3)(b), Annex IV 3)",
                "accuracy",
                "Accuracy for each group, with intervals.",
                spec.sensitive_attributes and spec.data.target,
                "this needs `data.target` and a sensitive attribute.",
            ),
            item(
                "The test data and the metrics (Annex IV 2(g))", "scope", "The rows used and those left out."
            ),
            item(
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


REGULATION = Regulation(_table)
