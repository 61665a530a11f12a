"""Column names that are not simply one row: on two rows, repeated, or absent."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise

import pandas as pd

from reportgen.data.formats.raw_table import (
    UNNAMED,
    RawTable,
    Row,
    extent,
    filled,
    find_header,
    names_found,
    numbers_among,
)
from reportgen.data.labels import USUAL_MISSING, folded, label_text, quoted, tidy
from reportgen.errors import InputError, Problem
from reportgen.spec import Spec
from reportgen.wording import count

_ROWS_COMPARED = 1_000


class NoHeader(InputError):
    """The first row is data."""

    def __init__(self, first_row: Row, where: str) -> None:
        self.width = len(first_row)
        cause = f"The file seems to have no column names: it starts with {quoted(first_row)}."
        fix = f"List all {self.width} in `data.columns` or, if those are names, set `data.header_row`."
        super().__init__(Problem(cause, fix, where))


def header_index(head: Sequence[Row], expected: Collection[str]) -> int:
    """Of a row of headings such as "Applicant" and the row of names below it, the lower."""
    index = find_header(head, expected)
    if index + 2 >= len(head):
        return index
    upper, lower = head[index], head[index + 1]
    headings, names = _texts(upper[: extent(lower)]), filled(lower)
    spans = "" in headings[1:] or len(headings) < extent(lower) or any(a == b for a, b in pairwise(headings))
    are_names = not numbers_among(names) and USUAL_MISSING.isdisjoint(map(folded, names))
    above_numbers = any(numbers_among(filled(row)) for row in head[index + 2 : index + 4])
    is_fuller = len(names) >= len(set(headings) - {""})
    as_expected = names_found(names_in(head, index + 1), expected) >= names_found(upper, expected)
    return index + (spans and are_names and above_numbers and is_fuller and as_expected)


def names_in(head: Sequence[Row], index: int) -> Row:
    """The row's names. One that is blank or repeated is completed by its heading in the row above."""
    above = filled(head[index - 1]) if index else []
    if len(above) < 2 or numbers_among(above):
        return head[index]
    names = _texts(head[index])
    headings = (_texts(head[index - 1]) + [""] * len(names))[: len(names)]
    spanning = list(headings)
    for place in range(1, len(spanning)):
        spanning[place] = spanning[place] or spanning[place - 1]
    times = Counter(names)
    return [
        heading if not name else f"{span} {name}".strip() if times[name] > 1 else written
        for written, name, heading, span in zip(head[index], names, headings, spanning, strict=True)
    ]


def _texts(row: Row) -> list[str]:
    return [tidy(label_text(cell)) for cell in row]


def first_data_row(head: Sequence[Row], width: int) -> int:
    """In a file without names, the first row that is not a title or a comment."""
    fitting = (index for index, row in enumerate(head) if len(row) >= width and extent(row) > width / 2)
    return next(fitting, 0)


def require_width(spec: Spec, rows: Sequence[Row]) -> None:
    """The names in `data.columns` go by position, so one too few would misname the rest."""
    listed, rows = len(spec.data.columns or ()), [row for row in rows if extent(row)]
    if not listed or not rows:
        return
    used = max(map(extent, rows))
    if not used <= listed <= max(map(len, rows)):
        cause = f"This lists {count(listed, 'name')}, but the data has {count(used, 'column')}."
        raise InputError(spec.problem(("data", "columns"), cause, "Name every column, in the file's order."))


def require_header(table: RawTable, where: str) -> None:
    """Names are data if they are numbers above numbers, or recur among the values below them."""
    like_data = []
    for name, column in zip(map(tidy, table.headers), table.columns, strict=True):
        cells = filled(column.iloc[:_ROWS_COMPARED].dropna().tolist())
        given = [cell for cell in cells if folded(cell) not in USUAL_MISSING]
        if name.startswith(UNNAMED) or folded(name) in USUAL_MISSING or not given:
            continue
        if numbers_among(given) == len(given):
            if not numbers_among([name]):
                return
            like_data.append(True)
        elif len(set(given)) < len(given) / 2:
            like_data.append(name in given)
    if sum(like_data) > len(like_data) / 2 and not _are_numbered(table.headers):
        raise NoHeader(table.headers, where)


def _are_numbered(headers: Sequence[str]) -> bool:
    """As in 0, 1, 2 or 2024, 2025."""
    numbers = [int(name) for name in headers if re.fullmatch(r"\d{1,4}", name)]
    is_run = len(numbers) > 1 and all(later == earlier + 1 for earlier, later in pairwise(numbers))
    return (
        is_run
        and len(numbers) == numbers_among(headers)
        and (numbers[0] > 1900 or len(numbers) > 2 or len(numbers) == len(headers))
    )


def drop_repeated_columns(table: RawTable) -> None:
    """A join often exports its key twice. Columns of one name that differ are left for the caller."""
    kept: list[tuple[str, pd.Series]] = []
    by_name: dict[str, list[pd.Series]] = {}
    repeated = []
    for header, column in zip(table.headers, table.columns, strict=True):
        namesakes = by_name.setdefault(tidy(header), [])
        if any(map(column.equals, namesakes)):
            repeated.append(tidy(header))
        else:
            namesakes.append(column)
            kept.append((header, column))
    if repeated:
        table.headers, table.columns = [header for header, _ in kept], [column for _, column in kept]
        table.repairs.append(f"Skipped a repeat of {quoted(dict.fromkeys(repeated))} with the same values.")
