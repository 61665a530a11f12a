import pytest

from reportgen.render import write_comparison, write_report
from reportgen.review.compare import compare_results
from tests.render import samples


@pytest.fixture(scope="session")
def written(tmp_path_factory):
    """A folder with every format of the full sample, whose texts are all markup."""
    folder = tmp_path_factory.mktemp("written")
    mail = {"sender": "risk@example.com", "to": ["Zoë <zoe@example.com>", "audit@example.com"]}
    write_report(samples.with_markup(mail=mail), folder, ["html", "pdf", "eml"], jobs=1)
    return folder


@pytest.fixture(scope="session")
def compared(tmp_path_factory):
    """A folder with every format of a comparison that has too much for its first page."""
    folder = tmp_path_factory.mktemp("compared")
    new = samples.edited(samples.with_markup(paper="letter"), "provenance", data_sha256="d" * 64)
    new = samples.edited(new, "decision", cut=0.6, text="A long rule. " * 80)
    write_comparison(compare_results(samples.result(), new), folder, ["html", "pdf", "eml"], jobs=1)
    return folder
