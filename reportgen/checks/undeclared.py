"""A finding that changes an input is no evidence while that input may be tied to others."""

from reportgen.derived.derivations import Derivations
from reportgen.derived.messages import Doubt, doubts_of
from reportgen.result.findings import Finding
from reportgen.result.traits import traits_of
from reportgen.spec import Spec

_IDENTITY = {"id", "check", "attribute", "feature", "group", "question", "reference"}


def allowing_for_doubts(findings: list[Finding], spec: Spec, derivations: Derivations) -> list[Finding]:
    doubts = {name: doubt for doubt in doubts_of(spec, derivations) for name in doubt.columns}
    return [
        _inconclusive(finding, spec.label_of(finding.feature), doubts[finding.feature])
        if finding.feature in doubts and _makes_a_claim(finding, derivations)
        else finding
        for finding in findings
    ]


def _makes_a_claim(finding: Finding, derivations: Derivations) -> bool:
    traits = traits_of(finding.check)
    # "The model does not take age" is a claim too, if an input may be computed from age.
    says_unused = traits.about_direct_use and finding.feature not in derivations.columns
    return traits.about_an_input and (finding.status != "not_applicable" or says_unused)


def _inconclusive(finding: Finding, label: str, doubt: Doubt) -> Finding:
    summary = f"No conclusion is drawn on {label}, because {doubt.reason}."
    identity = finding.model_dump(include=_IDENTITY)
    return Finding(**identity, status="inconclusive", summary=summary, details=[doubt.advice])
