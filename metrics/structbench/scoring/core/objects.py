"""Turn a caller's Python objects into JSON, and undo what NumPy, pandas and Arrow did to them."""

import dataclasses
import json
import re
import struct
from collections.abc import Mapping, Set
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Any

from .values import ABSENT, Json, is_null
from .wording import show

_KEEP_AS_TEXT = "Keep it as JSON text, or open the file with structbench.open_dataset"
# From here on, a 32-bit float cannot tell one cent from the next.
_COARSE = 2**17
_LONG_FLOAT = re.compile(r"\.0(?<=\d{16}\.0)")
_plain_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def _shortest(number: float) -> float:
    """The decimal that a 32-bit float was made from, where that had at most seven digits."""
    decimals = (float(f"{number:.{digits}g}") for digits in (6, 7))
    return next((one for one in decimals if struct.unpack("f", struct.pack("f", one))[0] == number), number)


def _is_narrow(array: object) -> bool:
    return str(getattr(array, "dtype", "")).endswith("float32")


def _items(value: object, narrow: bool) -> object:
    if isinstance(value, list):
        return [_items(item, narrow) for item in value]
    if isinstance(value, float):
        return None if value != value else _shortest(value) if narrow else value
    return value


def _declared_name(name: str, field: object) -> str:
    """The key under which a class's JSON Schema has one of its fields."""
    alias = getattr(field, "validation_alias", None)
    paths = (getattr(choice, "path", [choice]) for choice in getattr(alias, "choices", [alias]))
    return next((path[0] for path in paths if len(path) == 1 and isinstance(path[0], str)), name)


@lru_cache(maxsize=1024)
def _layout(model: Any) -> tuple[dict[str, str], dict[str, object]]:
    """The declared name of each field of a class, and the fields that a dump may leave out."""
    fields = getattr(model, "model_fields", None) or getattr(model, "__pydantic_fields__", {})
    aliased = fields if getattr(model, "model_config", {}).get("validate_by_alias", True) else {}
    left_out = (name for name, field in fields.items() if field.exclude or getattr(field, "exclude_if", None))
    return {name: _declared_name(name, field) for name, field in aliased.items()}, dict.fromkeys(left_out, ABSENT)


def _as_input(value: Any, dumped: Any = ABSENT) -> object:
    """An instance as its class would read it. A dump has other names, hides secrets and leaves out some fields."""
    if value is None or type(value) in (str, int, float, bool):
        return value if dumped is ABSENT else dumped
    if isinstance(value, date | Decimal) and isinstance(dumped, str):
        # A serializer may have written it in a way that the class does not read.
        return value.isoformat().replace("+00:00", "Z") if isinstance(value, date) else str(value)
    is_model = hasattr(value, "model_dump")
    if not is_model and hasattr(value, "get_secret_value"):
        return value.get_secret_value()
    is_record = not is_model and hasattr(value, "__dataclass_fields__")
    if dumped is ABSENT and is_model:
        dumped = value.model_dump(mode="json", by_alias=False, round_trip=True, warnings=False)
    elif dumped is ABSENT and is_record:
        dumped = {field.name: ABSENT for field in dataclasses.fields(value)}
    if getattr(type(value), "__pydantic_root_model__", False):
        return _as_input(value.root, dumped)
    if (is_model or is_record) and isinstance(dumped, dict):
        names, left_out = _layout(value.__class__)
        members = (left_out | dumped).items()
        return {names.get(name, name): _as_input(getattr(value, name, None), member) for name, member in members}
    if isinstance(value, dict) and isinstance(dumped, dict) and len(value) == len(dumped):
        return dict(zip(dumped, map(_as_input, value.values(), dumped.values()), strict=True))
    if isinstance(value, list | tuple | Set) and isinstance(dumped, list) and len(value) == len(dumped):
        items = list(map(_as_input, value, dumped))
        return sorted(items, key=json_text) if isinstance(value, Set) else items
    return value if dumped is ABSENT else dumped


def plain_object(value: Any) -> Any:
    """Pydantic models, dataclasses and arrays as dicts and lists. All else stays as it is."""
    if isinstance(value, type):
        return value
    if hasattr(value, "model_dump") or hasattr(value, "__dataclass_fields__") or hasattr(value, "get_secret_value"):
        return _as_input(value)
    return _items(value.tolist(), _is_narrow(value)) if hasattr(value, "tolist") else value


def _from_decimal(value: Decimal) -> float | str:
    """A number, unless a float would lose some of its digits. It is then text, as Pydantic writes it."""
    if not value.is_finite() or (
        abs(number := float(value)) < 2**53 and value in (Decimal(str(number)), Decimal(number))
    ):
        return float(value)
    return int(value) if value == value.to_integral_value() else f"{value:f}".rstrip("0")


def _encodable(value: object) -> object:
    if (plain := plain_object(value)) is not value:
        return plain
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Set):
        return sorted(value, key=json_text)
    if isinstance(value, Decimal):
        return _from_decimal(value)
    if is_null(value):
        return None
    if isinstance(value, timedelta):
        seconds, micro = divmod(abs(value) // timedelta.resolution, 10**6)
        return f"{'-' * (value.days < 0)}PT{seconds}{f'.{micro:06}' if micro else ''}S"
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return value.isoformat() if hasattr(value, "isoformat") else getattr(value, "value", str(value))


def _with_plain_keys(value: object) -> object:
    if isinstance(value, dict):
        keys = (key if isinstance(key, str | int | float | None) else _encodable(key) for key in value)
        return dict(zip(keys, map(_with_plain_keys, value.values()), strict=True))
    return list(map(_with_plain_keys, value)) if isinstance(value, list | tuple) else value


def json_text(value: object) -> str:
    """Data that a caller has already parsed, as JSON again."""
    with suppress(TypeError):
        return json.dumps(value, ensure_ascii=False, default=_encodable)
    # `default` is never asked about a key, such as a date.
    return json.dumps(
        _with_plain_keys(value), ensure_ascii=False, default=lambda one: _with_plain_keys(_encodable(one))
    )


def _masked(value: Any) -> object:
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True, warnings=False)
    if hasattr(value, "__dataclass_fields__"):
        return dataclasses.asdict(value)
    return str(value) if hasattr(value, "get_secret_value") else _encodable(value)


def masked_json(value: object) -> str:
    """As `json_text`, for data that is no answer. Its secrets stay hidden."""
    return json.dumps(value, ensure_ascii=False, default=_masked)


def _check_narrow(numbers: list[float]) -> None:
    for number in (number for number in numbers if number == number):
        if abs(number) >= _COARSE or float(f"{(short := _shortest(number)):.7g}") != short:
            raise ValueError(
                f"holds {number:.9g} as a 32-bit float, which may have lost digits, as with_format('numpy') and "
                "with_format('torch') make it. Pass the rows with no format, or keep the column as JSON text"
            )


def _key(key: object) -> str:
    return text if isinstance(text := _restored(key), str) else json.dumps(text)


def _restored(value: Any) -> Json:
    if isinstance(value, float) and 2**53 <= abs(value) < 2**64 and float(f"{value:.15g}") != value:
        raise ValueError(
            f"holds {value:.0f} as a float, which may have lost digits: pandas and NumPy make floats of integers that "
            f"stand beside a null. {_KEEP_AS_TEXT}"
        )
    if isinstance(value, str | int | float | None) or is_null(value):
        return None if is_null(value) else value
    if isinstance(value, Mapping):
        return {_key(key): _restored(one) for key, one in value.items()}
    if isinstance(value, list | tuple):
        return [_restored(item) for item in value]
    if isinstance(value, datetime) and value.tzinfo is None and not value.microsecond:
        raise ValueError(
            f"holds the datetime {show(str(value))}, and how it was spelt is not known: load_dataset('json') and "
            f"Arrow turn text that looks like a date into a datetime. {_KEEP_AS_TEXT}"
        )
    if hasattr(value, "dtype"):
        _check_narrow(value.reshape(-1).tolist() if _is_narrow(value) else [])
        return _restored(plain_object(value.astype("M8[us]") if "datetime" in str(value.dtype) else value))
    encoded: Json = json.loads(json_text(value))
    return encoded


def restored_json(value: object) -> str:
    """The JSON of a schema or of gold, as it was before a table held it. Raises ValueError where that is not known."""
    with suppress(TypeError, ValueError):
        text = _plain_json(value)
        if "e+1" not in text and not _LONG_FLOAT.search(text):
            return text
    return json_text(_restored(value))
