"""A file's bytes as rows of cells. Libraries do the decoding, find the separator and split."""

import csv
import re

Row = tuple[str, ...]
Rows = dict[int, Row]  # keyed by the line on which each row starts, counting from 1


def split(raw: bytes) -> tuple[Rows, str]:
    """The rows that hold anything, and the character that separates their cells."""
    from bs4 import UnicodeDammit  # here, so that `import nnderiv` needs only NumPy

    text = UnicodeDammit(raw, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    if "\0" in text:
        raise ValueError("this is not a plain text table (it holds NULs): save it as CSV in UTF-8")
    lines = [line.strip(" ") for line in text.replace("\r\n", "\n").replace("\r", "\n").split("\n")]
    separator = _separator([line for line in lines if line])
    if separator == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    reader = csv.reader(
        (line + "\n" for line in lines), delimiter=separator, skipinitialspace=True, strict=True
    )
    rows, start = {}, 1
    try:
        for cells in reader:
            if any(row := tuple(map(str.strip, cells))):
                rows[start] = row
            start = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"cannot read row {start}: check its quotation marks ({error})") from None
    return rows, separator


def _separator(lines: list[str]) -> str:
    """Ask CleverCSV, showing it the last lines without their padding. Titles are at the top."""
    from clevercsv import Detector

    if not lines:
        raise ValueError("the file is empty")
    lines = [line for line in lines if line[0] != "#"] or lines
    sample = re.sub(r'"[^"]*"', "text", "\n".join(lines))[-50_000:]
    sample = re.sub(r" ?([,;\t]) ?", r"\1", re.sub(r"([ \t])\1+", r"\1", sample))
    dialect = Detector().detect("\n".join(sample.split("\n")[-50:]), delimiters=list(",;\t "))
    if not dialect or not dialect.delimiter:
        raise ValueError(
            "expected two or more columns, separated in the same way on every row: "
            "by commas, semicolons, tabs or spaces"
        )
    return dialect.delimiter
