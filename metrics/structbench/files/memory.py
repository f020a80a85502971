"""Records that a caller holds in memory, in the form in which a file's records are read."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ..errors import InputError
from ..scoring.core.objects import plain_object
from ..scoring.core.values import is_null
from .class_labels import with_labels


@dataclass(frozen=True, eq=False)
class Held:
    """Stands wherever the path of a file of records does."""

    name: str
    # It can be gone through any number of times.
    values: Iterable[Any]
    # Whether they came from a table, where every record has every column.
    is_table: bool = False
    # Whether that table was Arrow's, which also gives each nested object the other rows' keys as nulls.
    is_padded: bool = False
    # A DataFrame's row labels.
    index: tuple[object, ...] = ()

    def __str__(self) -> str:
        return self.name


def _cell(value: Any) -> Any:
    """Less what pandas and NumPy made of it. A 32-bit float stays, for the reader of gold to judge."""
    if is_null(value):
        return None
    is_numpy = type(value).__module__ == "numpy" and str(value.dtype) != "float32"
    return plain_object(value) if is_numpy else value


def _frame_records(frame: Any) -> list[dict[str, Any]]:
    if repeated := frame.columns[frame.columns.duplicated()].tolist():
        raise InputError(f"two columns of the DataFrame are named {repeated[0]!r}; rename one")
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if levels:
        frame = frame.reset_index(levels)
    elif "id" not in frame.columns and frame.index.inferred_type == "string":
        frame = frame.reset_index(names="id")
    # By way of text, a 32-bit float becomes the decimal that it was made from.
    narrow = [name for name, kind in frame.dtypes.items() if kind == "float32"]
    frame = frame.astype(dict.fromkeys(narrow, str)).astype(dict.fromkeys(narrow, float))
    return [{str(name): cell for name, cell in record.items()} for record in frame.to_dict("records")]


def is_frame(given: object) -> bool:
    """Whether it is a table of pandas, Polars, Arrow or `datasets`."""
    return hasattr(type(given), "columns") or hasattr(type(given), "features")


def refuse_splits(given: Mapping[Any, object]) -> None:
    if splits := [name for name, value in given.items() if is_frame(value)]:
        raise InputError(f"this dict holds whole tables, and not answers by id; pass one, such as [{splits[0]!r}]")


@dataclass(frozen=True)
class _Undecoded:
    """A Dataset's rows with their pictures and PDFs as bytes, of which only a few are in memory at once."""

    dataset: Any

    def __iter__(self) -> Iterator[Any]:
        batches = self.dataset.with_format("arrow").iter(batch_size=16)
        return (row for batch in batches for row in with_labels(batch.to_pylist(), batch.schema.metadata))


def held(given: Any, name: str = "the given rows") -> Held:
    """A list of records, a DataFrame of pandas or Polars, a `datasets.Dataset` or an Arrow table."""
    if isinstance(given, Held):
        return given
    if hasattr(type(given), "features"):
        metadata = given.features and given.features.arrow_schema.metadata
        is_heavy = "decode=" in repr(given.features)
        rows = _Undecoded(given) if is_heavy else list(with_labels(given.with_format(None), metadata))
        return Held(name, rows, is_table=True, is_padded=True)
    if to_list := getattr(type(given), "to_pylist", None) or getattr(type(given), "to_dicts", None):
        rows = list(with_labels(to_list(given), getattr(given.schema, "metadata", None)))
        return Held(name, rows, is_table=True, is_padded=True)
    index = tuple(given.index) if is_frame(given) else ()
    if isinstance(given, Mapping) or not isinstance(given, Iterable):
        raise InputError(f"{name} must be a list of records, a DataFrame or a Dataset, not {type(given).__name__}")
    values = [
        {key: _cell(cell) for key, cell in value.items()} if isinstance(value, Mapping) else value
        for value in map(plain_object, _frame_records(given) if is_frame(given) else given)
    ]
    return Held(name, values, is_table=is_frame(given), index=index)
