"""Which rows of a file are titles, which one names the columns, and which hold the data."""

from collections import Counter
from itertools import islice, takewhile
from typing import NamedTuple

from ._cells import NO_NUMBER, is_number, mostly_numbers
from ._rows import Row, Rows


class Layout(NamedTuple):
    header: Row | None
    data: Rows  # all of one length
    doubts: list[str]  # skipped rows that the user should hear about


def arrange(rows: Rows, separator: str) -> Layout:
    """Divide the rows. Below the first row of data, a row is either data or an error."""
    sample = _last_with_numbers(rows)
    if separator == "\t" and _padded(rows, sample):
        rows = {line: tuple(filter(None, row)) for line, row in rows.items()}
        sample = _last_with_numbers(rows)
    usual = Counter(map(len, sample)).most_common(1)[0][0]
    width = max(_reach(row) for row in rows.values() if len(row) == usual)
    table = {n: row[:width] for n, row in rows.items() if len(row) >= width >= _reach(row)}
    sample = [row for row in sample if len(row) == usual]
    numeric = [j for j in range(width) if mostly_numbers(row[j] for row in sample)]

    def is_clean(line: int) -> bool:
        cells = [table[line][j] for j in numeric] if line in table else []
        return any(map(is_number, cells)) and all(is_number(c) or c in NO_NUMBER for c in cells)

    def is_like_data(row: Row) -> bool:
        """Whether it has a number, only gaps for numbers, or a word that the data has too."""
        cells = [row[j] for j in numeric]
        return (
            any(map(is_number, cells))
            or (any(cells) and NO_NUMBER.issuperset(cells))
            or any(cell and cell == other for data in sample for cell, other in zip(row, data))
        )

    top = list(islice(takewhile(lambda line: not is_clean(line), rows), 1000))
    comments = {line for line in top if rows[line][0].startswith("#")}
    like_data = [line for line in top if line in table and is_like_data(table[line])]
    names = {
        line: sum(map(bool, table[line]))
        for line in top
        if line in table and line not in like_data and not (separator == " " and line in comments)
    }
    header, doubts = None, []
    if names and max(names.values()) > 1:
        end = max(names, key=lambda line: (line not in comments, names[line], line))
        header = (table[end][0].removeprefix("# "), *table[end][1:])
        skipped = {line for line in top if line <= end} | comments
    else:
        first = min(set(like_data) - comments, default=float("inf"))
        skipped = {line for line in top if line < first} | comments
        doubts = [
            f"skipped row {line} as a title: its {len(rows[line])} cells do not match the "
            f"{width} columns below"
            for line in sorted(skipped - comments)
            if _reach(rows[line]) > 1
        ][-3:]
    if line := min(rows.keys() - table.keys() - skipped, default=0):
        raise ValueError(
            f"row {line} has {len(rows[line])} cell(s), but the table has {width} columns. "
            f"Write NA for a missing value, and quote a cell that holds {separator!r}."
        )
    data = {line: row for line, row in table.items() if line not in skipped}
    if not data:
        raise ValueError("expected rows of numbers, but found only headings")
    return Layout(header, data, doubts)


def _last_with_numbers(rows: Rows) -> list[Row]:
    found = (row for row in reversed(rows.values()) if _reach(row) > 1 and any(map(is_number, row)))
    if sample := list(islice(found, 200)):
        return sample
    raise ValueError(
        "expected rows with numbers and a label, separated by commas, semicolons, tabs or "
        "spaces, but found none"
    )


def _padded(rows: Rows, sample: list[Row]) -> bool:
    """Whether doubled tabs line the columns up, rather than mark empty cells."""
    filled = Counter(len(row) - row.count("") for row in sample).most_common(1)[0][0]
    full = [row for row in rows.values() if len(row) - row.count("") == filled]
    return len(set(map(len, full))) > 1 and len(set(map(_reach, full))) > 1


def _reach(row: Row) -> int:
    """The row's length without the empty cells at its end."""
    n = len(row)
    while not row[n - 1]:
        n -= 1
    return n
