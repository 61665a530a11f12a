"""A finding that varies an input is no evidence while that input may be tied to others."""

from reportgen.derived.derivations import Derivations
from reportgen.derived.messages import doubt_about, quoted_line
from reportgen.derived.rules import Rule
from reportgen.result.findings import Finding
from reportgen.result.traits import traits_of


def allowing_for_guesses(findings: list[Finding], derivations: Derivations) -> list[Finding]:
    doubts = {name: guess.rule for guess in derivations.guesses for name in guess.doubted}
    return [
        _inconclusive(finding, doubts[finding.feature], derivations)
        if finding.feature in doubts and traits_of(finding.check).about_an_input
        else finding
        for finding in findings
    ]


def _inconclusive(finding: Finding, rule: Rule, derivations: Derivations) -> Finding:
    # "The model does not take age" is itself in doubt if an input may be computed from age.
    says_unused = traits_of(finding.check).about_direct_use and finding.feature not in derivations.columns
    if finding.status == "not_applicable" and not says_unused:
        return finding
    about = {"id", "check", "attribute", "feature", "group", "question", "reference"}
    return Finding(
        **finding.model_dump(include=about),
        status="inconclusive",
        summary=f"No conclusion is drawn on {finding.feature}, because {doubt_about(rule)}.",
        details=[f"If {rule.column} is computed, add {quoted_line(rule)} under `derived` in the spec."],
    )
