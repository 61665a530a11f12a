"""The audit report as a document."""

from pathlib import Path

from reportgen.render.document import Document
from reportgen.result.audit import AuditResult


def report_document(result: AuditResult, templates: Path | None) -> Document:
    return Document(
        template="report.html.j2",
        mail_template="mail",
        title=result.title,
        subject=result.title,
        created=result.provenance.created,
        settings=result.spec.report,
        logo=result.logo,
        contents=(),
        context={"result": result},
    )
