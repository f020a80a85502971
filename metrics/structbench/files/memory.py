"""Records that a caller holds in memory, in the form in which a file's records are read."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ..errors import InputError
from ..scoring.core.objects import plain_object
from ..scoring.core.values import is_null


@dataclass(frozen=True, eq=False)
class Held:
    """Stands wherever the path of a file of records does."""

    name: str
    values: list[Any]
    # Whether they came from a table, where every record has every column.
    is_table: bool = False
    # Whether that table was Arrow's, which also gives each nested object the other rows' keys as nulls.
    is_padded: bool = False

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
    return [{str(name): cell for name, cell in record.items()} for record in frame.to_dict("records")]


def held(given: Any, name: str = "the given rows") -> Held:
    """A list of records, a DataFrame of pandas or Polars, a `datasets.Dataset` or an Arrow table."""
    if isinstance(given, Held):
        return given
    is_frame = hasattr(given, "iloc") and hasattr(given, "columns")
    to_list = next((getattr(given, way) for way in ("to_pylist", "to_dicts") if hasattr(given, way)), None)
    is_padded = bool(to_list) or hasattr(given, "features")
    if isinstance(given, Mapping) or not (to_list or isinstance(given, Iterable)):
        raise InputError(f"{name} must be a list of records, a DataFrame or a Dataset, not {type(given).__name__}")
    if is_frame:
        given = _frame_records(given)
    elif to_list or is_padded:
        given = to_list() if to_list else given.with_format(None)
    values = [
        {key: _cell(cell) for key, cell in value.items()} if isinstance(value, Mapping) else value
        for value in map(plain_object, given)
    ]
    return Held(name, values, is_frame or is_padded, is_padded)
