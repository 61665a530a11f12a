"""What any kind of document must say about itself to be published."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from reportgen.result.scope import Logo
from reportgen.spec.report import ReportSpec


@dataclass(frozen=True)
class Entry:
    """A line of the contents."""

    id: str
    title: str
    number: str = ""
    children: Sequence["Entry"] = ()


@dataclass(frozen=True)
class Document:
    template: str
    """Extends base.html.j2."""
    mail_template: str
    """The name that the mail's two templates share, before `.txt.j2` and `.html.j2`."""
    title: str
    subject: str
    """Of the mail."""
    created: datetime.datetime
    settings: ReportSpec
    logo: Logo | None
    contents: Sequence[Entry]
    context: Mapping[str, Any]
    """Variables for the templates."""
    first_page_fits: Sequence[Any] = (None,)
    """Values for `fit`, roomiest first. The PDF takes the first that keeps the cover on one page."""
    notices: Sequence[str] = ()
    """Told to the user as warnings, and printed in the document."""
