"""Texts and numbers that a schema is likely to allow, the plainest first."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import chain

from .merged import Merged
from .pattern_example import LONGEST_TEXT, example

_URIS = "https://example.org http://a.example.org:8080/b/c.d?e=f&g=%20#h urn:isbn:0451450523 mailto:a@example.org"
_EMAILS, _HOSTS = "a@example.org First.Last+tag@mail.example.co.uk", "example.org localhost A-1.b.example.org"
# Only spellings on which validators agree.
SPELLINGS = {
    "date": "2000-01-01 2024-02-29 1999-12-31",
    "time": "00:00:00Z 23:59:59+05:30 12:30:45.123Z 12:30:45-08:00",
    "date-time": "2000-01-01T00:00:00Z 1999-12-31T23:59:59+05:30 2024-02-29T12:30:45.123Z 2024-06-30T12:30:45.123456-08:00",
    "duration": "P1D PT1H30M P1Y2M3DT4H5M6S P2W",
    "email": _EMAILS, "idn-email": _EMAILS, "hostname": _HOSTS, "idn-hostname": _HOSTS,
    "ipv4": "192.0.2.1 0.0.0.0 255.255.255.255",
    "ipv6": "2001:db8:0:0:0:0:0:1 ::1 2001:DB8::8a2e:370:7334 ::ffff:192.0.2.1",
    "uri": _URIS, "iri": _URIS, "uri-reference": f"{_URIS} ../a?b #a", "iri-reference": f"{_URIS} ../a?b #a",
    "uri-template": "https://example.org /a/{b}{?c}",
    "uuid": "123e4567-e89b-42d3-a456-426614174000 123E4567-E89B-12D3-A456-426614174000 00000000-0000-0000-0000-000000000000",
    "json-pointer": "/a /a/0/b~1c", "relative-json-pointer": "0 1/a 2#", "regex": "a ^[a-z]+$", "color": "#000000 red",
}  # fmt: skip
MOST_VALUES = 1_000
_VARIANTS, _MOST_DIGITS = 12, 16


def count_of(node: Merged, keyword: str, default: int = 0) -> int:
    """The value of a keyword that counts, such as `minItems`."""
    return default if (count := node.number(keyword)) is None else int(max(0, min(count, 10**9)))


def texts(node: Merged, length: int | None = None) -> Iterator[str]:
    """As near to the length as they can be made."""
    least = count_of(node, "minLength") if length is None else length
    length = min(max(least, length is None), count_of(node, "maxLength", 1) if not least else LONGEST_TEXT)
    pattern, spellings = node.first("pattern"), SPELLINGS.get(str(node.first("format")), "").split()
    if isinstance(pattern, str) and (first := example(pattern, length)) is not None:
        yield first.ljust(length, "a")
    for spelling in spellings:
        yield spelling.replace("example", "example".ljust(length - len(spelling) + len("example"), "a")[:60])
    if isinstance(pattern, str):
        variants = (example(pattern, length, n) for n in range(1, _VARIANTS + pattern.count("|")))
        yield from (text.ljust(length, "a") for text in variants if text is not None)
    elif not spellings:
        yield from (str(end).rjust(length, "a") for end in chain(("", 1, "A", "-"), range(2, MOST_VALUES)))


def exact(node: Merged, keyword: str) -> Fraction | None:
    """A numeric keyword's value, unless it is too large for validators to agree on."""
    # In draft 4, an exclusive bound is a flag on the inclusive one.
    number = node.number(keyword.removeprefix("exclusive").lower() if node.first(keyword) is True else keyword)
    return Fraction(str(number)) if number is not None and abs(number) <= 2**64 else None


def plain(number: Fraction) -> float:
    return int(number) if number.denominator == 1 else float(number)


def takes_fractions(node: Merged) -> bool:
    """Whether any number within its bounds will do."""
    return "multipleOf" not in node.keywords and ("number" in node.types or "integer" not in node.types)


def step_of(node: Merged) -> Fraction:
    """The distance between two neighbouring numbers that are allowed, or 1 if there is no least one."""
    step = abs(exact(node, "multipleOf") or Fraction(1))
    return Fraction(step.numerator) if "integer" in node.types and "number" not in node.types else step


def numbers(node: Merged) -> Iterator[float]:
    """The nearest to 0 first."""
    lows = [bound for name in ("minimum", "exclusiveMinimum") if (bound := exact(node, name)) is not None]
    highs = [bound for name in ("maximum", "exclusiveMaximum") if (bound := exact(node, name)) is not None]
    barred = [exact(node, "exclusiveMinimum"), exact(node, "exclusiveMaximum")]
    step = step_of(node)
    start = min([max([Fraction(0), *lows]), *highs]) // step
    for distance in range(MOST_VALUES):
        near = [(start + offset) * step for offset in (distance, -1 - distance)]
        near += [start + Fraction(1, 2), start - Fraction(1, 2)] if distance == 1 and takes_fractions(node) else []
        allowed = [one for one in near if max([one, *lows]) == one == min([one, *highs]) and one not in barred]
        if distance > 1 and not allowed:
            break
        yield from map(plain, allowed)
    if lows and highs:
        # With few digits, since a decoder that blocks a long fraction would hide what it does elsewhere in the answer.
        middle = (max(lows) + min(highs)) / 2
        rounded = (round(middle, digits) for digits in range(_MOST_DIGITS))
        yield plain(next((one for one in rounded if max(lows) < one < min(highs)), middle))
