"""What any kind of document must say about itself to be published, and where it goes."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reportgen.progress import Progress
from reportgen.result.scope import Logo
from reportgen.spec.report import ReportSpec


@dataclass(frozen=True)
class ContentsEntry:
    """A line of the contents."""

    id: str
    title: str
    number: str = ""
    children: Sequence["ContentsEntry"] = ()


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
    contents: Sequence[ContentsEntry]
    context: Mapping[str, Any]
    """Variables for the templates."""
    cover_layouts: Sequence[Any] = (None,)
    """Values for `layout`, roomiest first. The PDF takes the first that keeps the cover on one page."""
    notices: Sequence[str] = ()
    """Told to the user as warnings, and printed in the document."""
    csv_files: set[str] = field(default_factory=set)
    """Those that the pages have pointed to so far. They are written even if no CSV was asked for."""

    def csv_file(self, table: str) -> str:
        """For a template that sends the reader to one of the result's tables."""
        self.csv_files.add(name := f"{table}.csv")
        return name


@dataclass(frozen=True)
class Delivery:
    """Where a document goes, and how it is made."""

    folder: Path
    formats: frozenset[str]
    templates: Path | None
    jobs: int | None
    progress: Progress
