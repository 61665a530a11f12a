"""What changed between two audits, from their stored results alone."""

import hashlib
from collections import Counter

from reportgen.result.audit import AuditResult
from reportgen.result.comparison import Comparison, Side
from reportgen.review.compare import summary
from reportgen.review.compare.comparability import AuditPair, differences
from reportgen.review.compare.features import feature_changes, shifts
from reportgen.review.compare.findings import flag_changes, transitions
from reportgen.review.compare.groups import attribute_changes, gaps_point, metric_changes
from reportgen.review.compare.relabeling import with_labels_of
from reportgen.review.compare.stability import input_stability, output_stability, stability_point
from reportgen.spec.report import ReportSpec, Signatory
from reportgen.wording import listing


def compare_results(old: AuditResult, new: AuditResult) -> Comparison:
    """Any two results can be compared. What they do not share is named, and never treated as alike."""
    audits = AuditPair(with_labels_of(new.spec, old), new)
    flags, attributes, performance = flag_changes(audits), attribute_changes(audits), metric_changes(audits)
    features, moved = feature_changes(audits), shifts(audits)
    of_output, of_inputs = output_stability(audits), input_stability(audits)
    return Comparison(
        created=max(audit.provenance.created for audit in audits),
        old=_side(old),
        new=_side(new),
        same_rows=audits.same_rows,
        headline=summary.headline(flags),
        points=[
            *summary.flag_points(flags, audits),
            *gaps_point(attributes, audits),
            summary.accuracy_point(performance, audits),
            *summary.model_point(features, audits),
            summary.data_point(moved, audits),
            *stability_point(of_output, of_inputs),
        ],
        differences=differences(audits),
        flags=flags,
        errors=[finding for finding in new.findings if finding.status == "error"],
        transitions=transitions(audits),
        attributes=attributes,
        performance=performance,
        features=features,
        shifts=moved,
        output_stability=of_output,
        input_stability=of_inputs,
        report=_report_settings(old.spec.report, new.spec.report),
        logo=new.logo,
    )


def _side(audit: AuditResult) -> Side:
    return Side(
        title=audit.title,
        result_sha256=hashlib.sha256(audit.to_json().encode()).hexdigest(),
        model_name=audit.spec.report.model_name or audit.model.name,
        model=audit.model,
        data=audit.data,
        decision=audit.decision,
        provenance=audit.provenance,
        profile=audit.spec.profile,
        scale=audit.overview.scale if audit.overview else "output",
        counts=dict(Counter(finding.status for finding in audit.findings)),
        gate_passed=audit.gate.passed if audit.gate else None,
    )


def _report_settings(old: ReportSpec, new: ReportSpec) -> ReportSpec:
    """The new audit's look, without its notes and signatures, and with both audits' classifications."""
    markings = list(dict.fromkeys(filter(None, (new.classification, old.classification))))
    return ReportSpec(
        paper=new.paper,
        pdf_standard=new.pdf_standard,
        organization=new.organization,
        color=new.color,
        classification=listing(markings) or None,
        sign_off=tuple(Signatory(role=person.role) for person in new.sign_off),
        mail=new.mail.model_copy(update={"subject": None}),
    )
