"""What a browser needs of a table's cells, beyond what the templates write."""

import re
from collections.abc import Sequence

from markupsafe import Markup, escape

# Users' text is escaped by now, so these match only the templates' own tags.
_ROW = re.compile(r"<tr\b.*?</tr>", re.DOTALL)
_CELL = re.compile(r"<t[dh]\b[^>]*")
_SPAN = re.compile(r'colspan="(\d+)"')


def with_named_cells(rows: Markup, headings: Sequence[str]) -> Markup:
    """Each cell carries its heading, which a narrow screen shows beside it."""

    def named(row: re.Match[str]) -> str:
        spans = [int(span[1]) if (span := _SPAN.search(cell)) else 1 for cell in _CELL.findall(row[0])]
        # A row that is short continues cells that span rows, and those come first.
        first = len(headings) - sum(spans)
        places = (first + sum(spans[:cell]) for cell in range(len(spans)))
        return _CELL.sub(lambda cell: f'{cell[0]} data-name="{escape(headings[next(places)])}"', row[0])

    # The space keeps a number apart from its interval when the table is copied.
    return Markup(_ROW.sub(named, str(rows)).replace("<small>", " <small>"))
