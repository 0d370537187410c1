"""The playground's controls for a learner's own data: a file or a Dataset, and its columns."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import ipywidgets as w

from ..datasets import Dataset
from . import _controls
from ._base import note
from ._recipe import Source, variable_name

if TYPE_CHECKING:
    from ..datasets._table import Table

_MOST_CLASSES = 20
_HELP = (
    "A text table with a row for each example. Jupyter carries uploads of up to 10 MB; "
    "for a file of up to 50 MB, type its path and press Enter."
)


class OwnData:
    """Hands each usable choice of columns to `use`, with a message that describes it."""

    def __init__(
        self,
        use: Callable[[str, Source, str], None],
        callback: Callable[[Callable[[], object]], Callable[..., None]],
    ) -> None:
        self._use = use
        self._origin: Table | Dataset | None = None
        self._name = ""
        self._picked: tuple[int, int, int] | None = None
        self.upload = w.FileUpload(
            description="Upload", layout=w.Layout(width="130px", margin="2px 14px 2px 0")
        )
        self.path = _controls.text("or a path", "data/table.csv", 400)
        self.pickers = [_controls.menu(name, [], None, 250) for name in ("x₁", "x₂", "label")]
        self._picker_row = _controls.row(*self.pickers)
        _controls.show(self._picker_row, False)
        self.box = w.VBox(
            [_controls.row(self.upload, self.path), self._picker_row, w.HTML(note(_HELP))]
        )
        self.upload.observe(callback(self._uploaded), "value")
        self.path.observe(callback(self._typed), "value")
        for picker in self.pickers:
            picker.observe(callback(self._pick), "value")

    def given(self, data: Dataset) -> Source:
        """Offer the columns of the Dataset that the playground was made with."""
        if data.X.shape[1] < 2:
            raise ValueError(f"expected a Dataset with at least 2 features to draw, got {data!r}")
        if not 2 <= len(data.class_names) <= _MOST_CLASSES:
            raise ValueError(f"expected a Dataset with 2 to {_MOST_CLASSES} classes, got {data!r}")
        if data.X.shape[1] > 2:
            features = [(name, j) for j, name in enumerate(data.feature_names)]
            self._offer("your data", data, features, [], (0, 1, 0))
        return _columns_of(data, 0, 1)

    def _uploaded(self) -> None:
        if files := self.upload.value:
            self.upload.value = ()  # frees the bytes, and lets the same file be sent again
            self._read(files[0]["name"], bytes(files[0]["content"]))

    def _typed(self) -> None:
        from ..datasets import _table

        if name := self.path.value.strip():
            with Path(name).expanduser().open("rb") as file:
                self._read(str(file.name), file.read(_table.MAX_BYTES + 1))

    def _read(self, name: str, raw: bytes) -> None:
        from ..datasets import _table

        table = _table.parse(raw)
        columns = [(column, j) for j, column in enumerate(table.columns)]
        numeric = [(column, j) for column, j in columns if column in table.numeric]
        features = numeric if len(numeric) >= 2 else columns  # the table will say what is wrong
        if len(columns) < 3:
            raise ValueError(
                f"expected two number columns and a label, but {name} has only: "
                + ", ".join(table.columns)
            )
        text = [j for column, j in columns if column not in table.numeric]
        last = len(columns) - 1
        label = text[0] if text and len(columns) > 3 and text != [last] else last
        first, second = ([j for _, j in features if j != label] + [0, 1])[:2]
        self._offer(name, table, features, columns, (first, second, label))
        self._picked = None
        self._pick()

    def _offer(
        self,
        name: str,
        origin: "Table | Dataset",
        features: list[tuple[str, int]],
        labels: list[tuple[str, int]],
        picked: tuple[int, int, int],
    ) -> None:
        self._origin = None  # so that the pickers' callbacks do nothing meanwhile
        for picker, options, value in zip(
            self.pickers, [features, features, labels or [("y", 0)]], picked
        ):
            picker.options = options
            picker.value = value
        _controls.show(self._picker_row, True)
        self._name, self._origin, self._picked = name, origin, picked

    def _pick(self) -> None:
        first, second, label = picked = tuple(picker.value for picker in self.pickers)
        if self._origin is None or picked == self._picked:
            return
        self._picked, name = picked, self._name
        if isinstance(self._origin, Dataset):
            self._use(name, _columns_of(self._origin, first, second), "")
            return
        features = [self._origin.columns[first], self._origin.columns[second]]
        label = self._origin.columns[label]
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            data = self._origin.dataset(features, label)
        code = f"datasets.read_table({name!r}, features={features!r}, label={label!r})"
        source = Source(data, lambda: code, "The file's path is taken from the notebook's folder.")
        summary = f"{name}: {len(data):,} rows, with the classes {', '.join(data.class_names)}."
        self._use(name, source, "\n".join([summary, *(str(each.message) for each in caught)]))


def _columns_of(data: Dataset, first: int, second: int) -> Source:
    remark = "This starts from the Dataset that you gave the playground."
    if data.X.shape[1] == 2:
        return Source(data, lambda: variable_name(data, "data"), remark)
    columns = [first, second]
    names = [data.feature_names[j] for j in columns]

    def code() -> str:
        name = variable_name(data, "data")
        return f"datasets.Dataset({name}.X[:, {columns}], {name}.y, {name}.class_names)"

    return Source(Dataset(data.X[:, columns], data.y, data.class_names, names), code, remark)
