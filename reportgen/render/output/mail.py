"""A mail draft with the summary and the PDF. Nothing is ever sent."""

import hashlib
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime

from reportgen.render.characters import without_controls
from reportgen.render.output.pages import Pages


def mail_draft(pages: Pages, pdf_name: str, pdf: bytes) -> bytes:
    document = pages.document
    mail = document.settings.mail
    headers = {
        "Subject": document.subject,
        "From": mail.sender,
        "To": ", ".join(mail.to),
        "Cc": ", ".join(mail.cc),
        "Date": format_datetime(document.created),
        "X-Unsent": "1",  # Outlook then opens the file as a draft.
    }
    message = EmailMessage(SMTP)
    for name, value in headers.items():
        if value:
            message[name] = without_controls(" ".join(value.split()))
    text, html = (pages.fill(f"{document.mail_template}.{kind}.j2") for kind in ("txt", "html"))
    message.set_content(text, cte="quoted-printable")
    message.add_alternative(html, subtype="html", cte="quoted-printable")
    message.add_attachment(pdf, maintype="application", subtype="pdf", filename=pdf_name)
    # Boundaries are random by default. Quoted-printable text never holds "=_".
    for depth, part in enumerate(part for part in message.walk() if part.is_multipart()):
        part.set_boundary(f"=_{depth}_{hashlib.sha256(pdf).hexdigest()[:24]}")
    return message.as_bytes()
