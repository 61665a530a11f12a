import pytest

from reportgen.render import write_report
from tests.render import samples


@pytest.fixture(scope="session")
def written(tmp_path_factory):
    """A folder with every format of the full sample, whose texts are all markup."""
    folder = tmp_path_factory.mktemp("written")
    mail = {"sender": "risk@example.com", "to": ["Zoë <zoe@example.com>", "audit@example.com"]}
    write_report(samples.with_markup(mail=mail), folder, ["html", "pdf", "eml"], jobs=1)
    return folder
