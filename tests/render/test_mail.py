import email
import email.policy
from dataclasses import replace

from reportgen.progress import silent
from reportgen.render.output.pages import Pages, mail_draft
from reportgen.render.output.pictures import Pictures
from reportgen.render.report import report_document
from reportgen.spec.report import MailSpec
from tests.render import samples
from tests.render.reading import elements, words


def parsed(content):
    return email.message_from_bytes(content, policy=email.policy.default)


def test_the_draft_has_its_addresses_and_the_pdf(written):
    draft = parsed((written / "report.eml").read_bytes())
    assert draft["X-Unsent"] == "1"
    assert [address.display_name for address in draft["To"].addresses] == ["Zoë", ""]
    assert draft["Subject"].endswith(": 6 flags")
    (attachment,) = draft.iter_attachments()
    assert attachment.get_filename() == "report.pdf"
    assert attachment.get_content() == (written / "report.pdf").read_bytes()


def test_both_bodies_hold_the_summary_and_markup_stays_text(written):
    draft = parsed((written / "report.eml").read_bytes())
    plain, html = (draft.get_body([kind]).get_content() for kind in ("plain", "html"))
    for text in (plain, words(html)):
        assert "5 matters need review" in text
        assert "Scores fall at 60." in text
        assert 'people.csv <script>alert(1)</script><img src="picture:0"> $10_$20 {{ 7*7 }} &' in text
    assert not {tag for tag, _ in elements(html)} & {"script", "style", "img", "svg", "link"}


def test_a_line_break_in_the_title_adds_no_header():
    document = report_document(samples.bare(title="Q4\r\nBcc: other@example.com"), None)
    draft = parsed(mail_draft(Pages(document, None, Pictures(1, silent)), "report.pdf", b"%PDF"))
    assert draft["Subject"] == "Q4 Bcc: other@example.com: no flags"
    assert draft["Bcc"] is None


def test_punctuation_in_a_name_adds_no_recipient():
    names = ["Risk, Model", "Müller, Zoë", "Audit: (EU); West"]
    to = [
        *(f"{name} <{n}@example.com>" for n, name in enumerate(names)),
        "3@example.com, Ops <4@example.com>",
    ]
    result = samples.bare()
    settings = result.spec.report.model_copy(update={"mail": MailSpec(to=to, sender=to[0])})
    document = replace(report_document(result, None), settings=settings)
    draft = parsed(mail_draft(Pages(document, None, Pictures(1, silent)), "report.pdf", b"%PDF"))
    assert [one.addr_spec for one in draft["To"].addresses] == [f"{n}@example.com" for n in range(5)]
    assert [one.display_name for one in draft["To"].addresses[:3]] == names
    assert len(draft["From"].addresses) == 1
