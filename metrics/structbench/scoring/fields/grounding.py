"""Tell whether a value was read off a log line."""

import re
from datetime import UTC, datetime, timedelta, timezone
from urllib.parse import unquote

from ..core.limits import MAX_DIGITS
from .dates import MONTHS
from .numbers import number_in, same_number

_MONTH = "(?P<month>" + "|".join(name[:3].title() for name in MONTHS) + ")"
_CLOCK = r"(?P<hour>\d\d):(?P<minute>\d\d):(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?"
_ZONE = r"(?: ?(?P<zone>Z|[+-]\d\d:?\d\d))?"
_STAMPS = (
    rf"(?P<day>\d\d)/{_MONTH}/(?P<year>\d{{4}}):{_CLOCK}{_ZONE}",
    rf"(?P<year>\d{{4}})[-/](?P<month>\d\d)[-/](?P<day>\d\d)[T ]{_CLOCK}{_ZONE}",
    rf"{_MONTH} +(?P<day>\d\d?)(?: (?P<year>\d{{4}}))? {_CLOCK}",
)
_ISO = r"(?:(\d{4})[-/](\d\d)[-/](\d\d))?[T ]?(?:(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?(?:Z|UTC|[+-]\d\d:?\d\d)?)?"
# In the order of syslog's numbers for them.
_LEVELS = (
    "emerg emergency panic", "alert", "crit critical fatal", "err error", "warn warning", "notice",
    "info information informational", "debug dbg",
)  # fmt: skip
_NUMBER = r"(?<![\w.])\d+(?:\.\d+)?(?=(?:[mun]?s|[kKMG]i?B?|B)?(?!\w|\.\d))"
_FOR_A_DASH = ("", "-", 0, "unknown", "none", "null", "n/a")


def _unescaped(line: str) -> str:
    def undo(escape: re.Match[str]) -> str:
        if escape[1] or escape[2]:
            return chr(int(escape[1], 16) if escape[1] else int(escape[2], 8))
        return {"n": "\n", "t": "\t", "r": "\r"}.get(escape[3], escape[3])

    return re.sub(r'\\x([0-9a-fA-F]{2})|#(0[0-7]{2})|\\(["\\ntr])', undo, line)


def _joins(outer: str, inner: str) -> bool:
    """Whether a token goes on. `outer` is the two characters beyond its edge, and `inner` the one within."""
    return inner.isalnum() and (outer[:1].isalnum() or (outer[:1] in (".", "_") and outer[1:].isalnum()))


class LogLine:
    def __init__(self, line: str) -> None:
        quotes_only = re.sub(r'\\(["\\])', r"\1", line)
        self._texts = {line, quotes_only, _unescaped(line), unquote(quotes_only), " ".join(quotes_only.split())}
        written = re.findall(_NUMBER, line) + re.findall(f"(?<!\\w)-(?:{_NUMBER})", line)
        self._numbers = {number_in(number) for number in written if len(number) <= MAX_DIGITS}
        self._has_dash = re.search(r'(?<![^\s"])-(?![^\s"])', line) is not None
        said = set(re.findall(r"[a-z]+", line.lower()))
        self._levels = {name for names in _LEVELS if said.intersection(names.split()) for name in names.split()}
        if priority := re.match(r"<(\d{1,3})>", line):
            self._levels.update(_LEVELS[int(priority[1]) % 8].split())
            self._numbers.update(divmod(int(priority[1]), 8))
        self._moments: list[datetime] = []
        self._has_year, self._parts = True, {0}
        if stamps := [stamp for pattern in _STAMPS if (stamp := re.search(pattern, line))]:
            self._read_stamp(min(stamps, key=lambda stamp: stamp.start()).groupdict())

    def _read_stamp(self, stamp: dict[str, str]) -> None:
        month = (
            int(stamp["month"])
            if stamp["month"].isdigit()
            else [name[:3] for name in MONTHS].index(stamp["month"].lower()) + 1
        )
        zone = (stamp.get("zone") or "Z").replace("Z", "+0000").replace(":", "")
        try:
            offset = timezone(timedelta(hours=int(zone[:3]), minutes=int(zone[0] + zone[3:])))
            day, hour, minute, second = (int(stamp[name]) for name in ("day", "hour", "minute", "second"))
            moment = datetime(int(stamp["year"] or 2000), month, day, hour, minute, min(second, 59), tzinfo=offset)
            self._moments, self._has_year = [moment, moment.astimezone(UTC)], bool(stamp["year"])
        except (ValueError, OverflowError):
            return
        self._numbers.update((month, day, hour, minute, second))
        self._numbers.update((moment.year, moment.timestamp(), moment.timestamp() * 1000) if self._has_year else ())
        self._parts |= {moment.year, moment.year % 100, month, day, hour, hour % 12 or 12, minute, second}
        self._parts |= {int(zone[1:]), int(zone[1:3]), int(zone[3:]), int(stamp["fraction"] or 0)}

    def _stands_in(self, value: str) -> bool:
        for text in self._texts:
            start = text.find(value)
            while start >= 0:
                end = start + len(value)
                if not _joins(text[max(start - 2, 0) : start][::-1], value[0]) and not _joins(
                    text[end : end + 2], value[-1]
                ):
                    return True
                start = text.find(value, start + 1)
        return False

    def _respells_time(self, value: str) -> bool:
        if not self._moments or len(value) > 50:
            return False
        if (iso := re.fullmatch(_ISO, value)) and any(iso.groups()):
            given = list(enumerate(iso.groups()))[0 if self._has_year else 1 :]
            return any(
                all(part is None or int(part) == moment.timetuple()[n] for n, part in given) for moment in self._moments
            )
        moment, tokens = self._moments[0], re.findall(r"[0-9]+|[^\W0-9]+", value.lower())
        month, weekday = MONTHS[moment.month - 1], moment.strftime("%A").lower()
        names = {month, month[:3], weekday, weekday[:3]}
        numbers = [int(token) for token in tokens if token.isascii() and token.isdigit()]
        others = {token for token in tokens if not token.isdigit()}
        return (
            (any(numbers) or bool(others & names))
            and others <= names | {"t", "z", "utc", "gmt", "am", "pm", "st", "nd", "rd", "th"}
            and all(number in self._parts or (not self._has_year and 1970 <= number < 2100) for number in numbers)
        )

    def holds(self, value: str | float) -> bool:
        """Whether the value stands in the line as whole tokens, or respells its date, its time or its level."""
        if not isinstance(value, str):
            return any(same_number(number, value) for number in self._numbers)
        value = value.strip()
        return value not in ("", "-") and (
            self._stands_in(value) or value.lower() in self._levels or self._respells_time(value)
        )

    def stands_for_a_dash(self, value: str | float) -> bool:
        return value == "" or (self._has_dash and (value.lower() if isinstance(value, str) else value) in _FOR_A_DASH)
