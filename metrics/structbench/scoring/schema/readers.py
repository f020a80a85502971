"""One spelling for each value of a type that Pydantic reads from text, worked out without Pydantic."""

import ipaddress
import re
from collections.abc import Callable
from datetime import UTC, datetime, time
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from pathlib import PurePosixPath
from urllib.parse import quote, unquote, urlsplit
from uuid import UUID

_CLOCK = r"\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:[Zz]|[+-]\d\d:?\d\d)?"
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_AMOUNT = r"(?:(\d{1,12}(?:[.,]\d+)?)%s)?"
_ISO_DURATION = (
    f"P(?=T?\\d){''.join(_AMOUNT % unit for unit in 'YMWD')}(?:T{''.join(_AMOUNT % unit for unit in 'HMS')})?"
)
_DAYS_AND_CLOCK = r"(?=\d)(?:(\d{1,9}) ?(?i:d|days?),? ?)?(?:(\d{1,9}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?)?"
_DAY = 86_400
# The seconds in each group of the pattern. Pydantic's year has 365 days, and its month 30.
_DURATIONS = {_ISO_DURATION: (365 * _DAY, 30 * _DAY, 7 * _DAY, _DAY, 3600, 60, 1), _DAYS_AND_CLOCK: (_DAY, 3600, 60, 1)}
_PORTS = {"http": 80, "https": 443, "ws": 80, "wss": 443, "ftp": 21}
# What the WHATWG's URL standard leaves unescaped in every part.
_IN_URLS = "!$%&()*+,/:;=?@[\\]^|"


def _matching(pattern: str, text: str) -> str:
    if not re.fullmatch(pattern, text, re.ASCII):
        raise ValueError(text)
    return text


def _local(text: str) -> datetime:
    if re.fullmatch(r"-?\d+(?:\.\d+)?", text):
        # Pydantic takes a large timestamp for milliseconds.
        return datetime.fromtimestamp(float(text) / (1000 if abs(float(text)) > 2e10 else 1), UTC)
    return datetime.fromisoformat(_matching(rf"\d{{4}}-\d\d-\d\d(?:[Tt _]{_CLOCK})?", text).upper())


def _datetime(text: str, zoned: bool | None = None) -> str:
    moment = _local(text)
    if zoned is not None and zoned != bool(moment.tzinfo):
        raise ValueError(text)
    return (moment.astimezone(UTC) if moment.tzinfo else moment).isoformat()


def _date(text: str) -> str:
    return _matching(r".{10}T00:00:00(?:[+-].*)?", _local(text).isoformat())[:10]


def _duration(text: str) -> str:
    unsigned = text[1:] if text.startswith(("+", "-")) else text
    for pattern, units in _DURATIONS.items():
        if found := re.fullmatch(pattern, unsigned, re.ASCII):
            parts = zip(found.groups("0"), units, strict=True)
            micro = round(10**6 * sum(Fraction(amount.replace(",", ".")) * unit for amount, unit in parts))
            return f"{'-' if micro and text[0] == '-' else ''}PT{micro // 10**6}.{micro % 10**6:06}S"
    raise ValueError(text)


def _decimal(text: str) -> str:
    number = Decimal(text)
    if not number.is_finite():
        raise ValueError(text)
    return f"{number:f}" if abs(number.adjusted()) < 100 else str(number)


def _without_dots(path: str) -> str:
    kept: list[str] = []
    for step in (steps := path.split("/")[1:]):
        kept = kept[:-1] if step == ".." else kept if step == "." else [*kept, step]
    return "/" + "/".join(kept + [""] * (steps[-1:] in (["."], [".."])))


def _url(text: str) -> str:
    parts = urlsplit(text := text.strip())
    if parts.scheme not in _PORTS:
        return _matching(".+", parts.scheme) + quote(text[len(parts.scheme) :], _IN_URLS + "#'`{}")
    host = _matching(r"[^\s<>^|%]+", unquote(parts.hostname or ""))
    # Python's codec is of the older standard, which would take "straße" for "strasse".
    labels = (label if label.isascii() else "xn--" + label.encode("punycode").decode() for label in host.split("."))
    host = f"[{ipaddress.IPv6Address(host)}]" if ":" in host else ".".join(labels)
    user = parts.netloc.rpartition("@")[0].removesuffix(":")
    port = "" if parts.port in (None, _PORTS[parts.scheme]) else f":{parts.port}"
    query = "?" * ("?" in text.partition("#")[0]) + quote(parts.query, _IN_URLS + "`{}")
    fragment = "#" * ("#" in text) + quote(parts.fragment, _IN_URLS + "#'{}")
    path = quote(_without_dots(parts.path.replace("\\", "/")), _IN_URLS + "'")
    return f"{parts.scheme}://{user}{'@' * bool(user)}{host}{port}{path}{query}{fragment}"


def _email(text: str) -> str:
    address = named[1] if (named := re.fullmatch(r"[^<>]*<(.+)>", text.strip())) else text.strip()
    name, _, domain = _matching(r"[^@\s]+@[^@\s.]+(?:\.[^@\s.]+)+", address).partition("@")
    return f"{name}@{domain.lower()}"


# By the name that a schema's mark gives. Each raises ValueError or ArithmeticError for a text that is no such value.
READERS: dict[str, Callable[[str], object]] = {
    "date-time": _datetime,
    "naive date-time": lambda text: _datetime(text, zoned=False),
    "aware date-time": lambda text: _datetime(text, zoned=True),
    "date": _date,
    "time": lambda text: time.fromisoformat(_matching(_CLOCK, text).upper()),
    "duration": _duration,
    "decimal": _decimal,
    "uri": _url,
    "uuid": lambda text: UUID(_matching(rf"(?i:[0-9a-f]{{32}}|(?:urn:uuid:)?{_UUID}|\{{{_UUID}\}})", text)),
    "email": _email,
    "path": PurePosixPath,
    "lower": str.lower,
    "upper": str.upper,
    "ipv6": ipaddress.IPv6Address,
    "ipv4network": ipaddress.IPv4Network,
    "ipv6network": ipaddress.IPv6Network,
    "ipv4interface": ipaddress.IPv4Interface,
    "ipv6interface": ipaddress.IPv6Interface,
    "ipvanyaddress": ipaddress.ip_address,
    "ipvanynetwork": ipaddress.ip_network,
    "ipvanyinterface": ipaddress.ip_interface,
}
# The types that take a number too, of seconds, and the text that means the same.
OF_SECONDS = {"duration": "{sign}PT{size:f}S", "date-time": "{sign}{size:f}", "aware date-time": "{sign}{size:f}"}
_LONGEST_KEPT = 100


def _read(kind: str, value: str | float) -> str | None:
    try:
        if not isinstance(value, str):
            value = OF_SECONDS[kind].format(sign="-" * (value < 0), size=Decimal(str(abs(value))))
        return str(READERS[kind](value))
    except (ValueError, ArithmeticError, OSError):
        return None


_read_short = lru_cache(maxsize=8192)(_read)


def read(kind: str, value: str | float) -> str | None:
    """The one spelling of the value, or None if the type would refuse it."""
    return (_read if isinstance(value, str) and len(value) > _LONGEST_KEPT else _read_short)(kind, value)
