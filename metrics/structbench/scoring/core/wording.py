"""Short, safe text for details and messages."""

import json

_encode = json.JSONEncoder(ensure_ascii=False, default=str).encode


def clip(text: str, width: int = 400) -> str:
    """Make text short, and safe to encode as UTF-8, by cutting out its middle."""
    if len(text) > width:
        text = f"{text[: width // 3]} ... {text[5 - 2 * width // 3 :]}"
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()


def show(value: object) -> str:
    """Quote a value from a reply or from gold."""
    return clip(_encode(value), 70)


def contrast(expected: object, actual: object, width: int = 70) -> str:
    """Quote two values that differ. Long ones are shown from just before their first difference."""
    options = expected.get("x-any") if isinstance(expected, dict) else None
    texts = " or ".join(map(_encode, options)) if isinstance(options, list) else _encode(expected), _encode(actual)
    if max(map(len, texts)) > width:
        shared = next((n for n, (a, b) in enumerate(zip(*texts, strict=False)) if a != b), min(map(len, texts)))
        start = shared - width // 3
        rests = (f"...{text[start:]}" if start > 3 else text for text in texts)
        ours, theirs = (text if len(text) <= width else f"{text[: width - 3]}..." for text in rests)
        texts = ours, theirs
    return clip(f"expected {texts[0]}, got {texts[1]}")


def counted(count: int, one: str, many: str) -> str:
    return f"{count:,} {one if count == 1 else many}"


def some(items: list[str], most: int = 5, total: int | None = None) -> str:
    """List the first few items and count the rest. `total` is their number, if `items` holds only the first."""
    more = (len(items) if total is None else total) - most
    return ", ".join([clip(item, 70) for item in items[:most]]) + (f" and {more} more" if more > 0 else "")
