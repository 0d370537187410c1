"""A user's table as a Dataset: choosing the columns, and saying what is wrong with them."""

import os
import warnings
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from numbers import Integral
from pathlib import Path
from reprlib import repr as brief

import numpy as np

from . import _cells, _layout, _rows
from ._dataset import Dataset

MAX_BYTES = 50_000_000
MAX_CLASSES = 20

Column = str | int


def read_table(
    path: str | os.PathLike[str],
    features: Sequence[Column] | None = None,
    label: Column | None = None,
) -> Dataset:
    """Read a text table, such as a CSV file, that has one example a row.

    Choose columns by name, or by position counting from 0. By default the label is the last
    column and the features are the others. Rows with a missing value in a chosen column are
    dropped, with a warning. Any other fault raises a ValueError that says where it is.
    """
    with Path(path).expanduser().open("rb") as file:
        table = parse(file.read(MAX_BYTES + 1))
    return table.dataset(features, label, stacklevel=3)


def parse(raw: bytes) -> "Table":
    """Split a file's contents into named columns."""
    if len(raw) > MAX_BYTES:
        raise ValueError(f"the file is over {MAX_BYTES // 10**6} MB: keep fewer rows or columns")
    rows, separator = _rows.split(bytes(raw))
    return Table(_layout.arrange(rows, separator), separator)


class Table:
    """`columns` holds a distinct name for each column; `numeric`, those of the number columns.

    A number column with a stray word stays in `numeric`, so that `dataset` can name the row.
    """

    def __init__(self, layout: _layout.Layout, separator: str) -> None:
        self._lines, self._doubts = list(layout.data), layout.doubts
        self._has_header, self._separator = layout.header is not None, separator
        cells = list(zip(*layout.data.values()))
        header = layout.header or [""] * len(cells)
        kept = [(name, column) for name, column in zip(header, cells) if name or any(column)]
        uses = Counter(header)
        self._cells: dict[str, Sequence[str]] = {}
        for j, (name, column) in enumerate(kept):
            name = name or f"column {j}"
            while name in self._cells or uses[name] > 1:
                name += f" (column {j})"
            self._cells[name] = column
        self.columns = list(self._cells)
        self.numeric = [name for name in self.columns if _cells.mostly_numbers(self._cells[name])]

    def dataset(
        self,
        features: Sequence[Column] | None = None,
        label: Column | None = None,
        stacklevel: int = 2,
    ) -> Dataset:
        """The chosen columns, as `read_table` describes."""
        features, label = self._choose(features, label)
        X = np.column_stack([self._numbers(name) for name in features])
        labels = self._cells[label]
        no_label = _cells.missing_labels(labels)
        keep = ~np.isnan(X).any(axis=1) & [cell not in no_label for cell in labels]
        kept = list(compress(labels, keep))
        classes = self._classes(label, kept)
        index = {spelling: c for c, spellings in enumerate(classes) for spelling in spellings}
        notes = self._doubts + self._first_row_doubt(labels)
        if not keep.all():
            i = int(keep.argmin())
            gaps = list(compress(features, np.isnan(X[i]))) or [label]
            notes.append(
                f"dropped {len(keep) - len(kept)} of {len(keep)} rows with a missing value. "
                f"The first: {self._place(gaps[0], i)}"
            )
        for note in notes:
            warnings.warn(note, stacklevel=stacklevel)
        return Dataset(X[keep], [index[cell] for cell in kept], [c[0] for c in classes], features)

    def _choose(
        self, features: Sequence[Column] | None, label: Column | None
    ) -> tuple[list[str], str]:
        label = self._name(-1 if label is None else label)
        if features is None:
            names = [name for name in self.columns if name != label]
        else:
            names = [self._name(f) for f in ([features] if np.isscalar(features) else features)]
        if not names:
            raise self._choice_error("expected at least one feature column")
        for name, uses in Counter([*names, label]).items():
            if uses > 1:
                raise self._choice_error(f"{brief(name)} is chosen twice, as a feature or label")
        return names, label

    def _name(self, column: object) -> str:
        n = len(self.columns)
        if isinstance(column, Integral) and not isinstance(column, bool) and -n <= int(column) < n:
            return self.columns[int(column)]
        if isinstance(column, str):
            alike = [name for name in self.columns if name.casefold() == column.strip().casefold()]
            if column in alike or len(alike) == 1:
                return column if column in alike else alike[0]
        raise self._choice_error(f"there is no column {column!r}")

    def _numbers(self, name: str) -> np.ndarray:
        """A feature column, with NaN where a value is missing."""
        column = self._cells[name]
        values = dict.fromkeys(column, np.nan)
        for cell in values:
            if _cells.is_number(cell) and abs(value := _cells.number(cell)) < np.inf:
                values[cell] = value
            elif cell not in _cells.NO_NUMBER:
                place = self._place(name, column.index(cell))
                if name in self.numeric:
                    raise ValueError(f"expected a finite number such as -1234.5, but {place}")
                raise self._choice_error(f"features must be numbers, but {place}")
        if _cells.NO_NUMBER.issuperset(values):
            raise self._choice_error(f"{brief(name)} has no values")
        for cell in filter(_cells.may_be_thousands, values):
            if cell[-4] not in self._decimal_marks:
                raise ValueError(
                    f"{self._place(name, column.index(cell))}, which could mean "
                    f"{_cells.number(cell):g} or {cell[:-4]}{cell[-3:]}: save the numbers with "
                    "decimal points and no thousands separators"
                )
        return np.array([values[cell] for cell in column])

    @cached_property
    def _decimal_marks(self) -> str:
        """The marks that are surely decimal in a number such as 1,234 or 1.234."""
        columns = [self._cells[name] for name in self.numeric]
        points, commas = (_cells.has_decimals(columns, mark) for mark in ".,")
        if points or commas:
            return "" if points and commas else "." if points else ","
        return ".," if self._separator == ";" else "."

    def _classes(self, label: str, labels: list[str]) -> list[list[str]]:
        if not labels:
            raise self._choice_error("every row has a missing value in a chosen column")
        classes = _cells.classes(labels)
        if len(classes) == 1:
            found = f"a single class, {brief(labels[0])}: expected at least 2"
        elif len(classes) > MAX_CLASSES:
            found = f"{len(classes)} classes: expected at most {MAX_CLASSES}"
        else:
            return classes
        raise self._choice_error(f"the label column {brief(label)} has {found}")

    def _first_row_doubt(self, labels: Sequence[str]) -> list[str]:
        """Column names that are numbers, such as years or 0, 1, 2, look just like data."""
        first = [column[0] for column in self._cells.values() if column[0]]
        counts_up = first == [str(j) for j in range(len(first))]
        if self._has_header or len(labels) < 10 or not (counts_up or labels.count(labels[0]) == 1):
            return []
        return [f"read row {self._lines[0]} as data: if it names the columns, use words in it"]

    def _place(self, name: str, i: int) -> str:
        return f"row {self._lines[i]} has {brief(self._cells[name][i])} in {brief(name)}"

    def _choice_error(self, cause: str) -> ValueError:
        listed = [
            f"{j} {name[:60]!r} ({'numbers' if name in self.numeric else 'text'})"
            for j, name in enumerate(self.columns)
        ]
        listed = listed if len(listed) <= 40 else [*listed[:35], "…", *listed[-4:]]
        return ValueError(
            f"{cause}. The columns are: {', '.join(listed)}. "
            "Choose them by name or position, with features=[…] and label=…."
        )
