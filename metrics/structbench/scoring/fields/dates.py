"""The day that a text names, for the rule `date`, and the moment that it names under a schema's `format`."""

import re
import unicodedata
from collections import defaultdict
from datetime import UTC, date, datetime, time
from functools import cache, lru_cache

from .languages import locales
from .numbers import Qualified

MONTHS = "january february march april may june july august september october november december".split()
_ENGLISH = {name[:length]: n for n, name in enumerate(MONTHS, 1) for length in range(3, len(name) + 1)}
_FILLER = re.compile(
    r"(?<=\d)(?:st|nd|rd|th|er|o)\b|[年月日년월일]"
    r"|\b(?:of|the|de|del|den|der|le|r|г|года|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?)\b"
)
_TIME = re.compile(
    r"(?:t|,? (?:at |um |a )?)(\d\d?)(?::(\d\d)(?::(\d\d)(?:[.,](\d+))?)?|(?= ?[ap]\.?m\b)) ?(?:([ap])\.?m\b\.?|uhr)?"
    r" ?([a-z]{0,4}) ?(?:([-+])(\d\d?):?(\d\d)?)?( (?:19|20)\d\d)?$"
)
# No date is longer.
_LONGEST = 100


def _folded(text: str) -> str:
    """In lower case, with ASCII digits and without marks."""
    signs = (sign for sign in unicodedata.normalize("NFKD", text.casefold()) if unicodedata.category(sign)[0] != "M")
    return unicodedata.normalize("NFC", "".join([str(unicodedata.decimal(sign, sign)) for sign in signs]))


@cache
def _foreign_names() -> dict[str, int]:
    """Months by their number, and weekdays as 0. A name that is two different months is left out."""
    meanings = defaultdict(set)
    for locale in locales():
        for context in ("format", "stand-alone"):
            for width in ("wide", "abbreviated"):
                for number, name in locale.months[context][width].items():
                    meanings[_folded(name).removeprefix("de ").strip(".")].add(number)
    meanings["mrz"].add(3)
    weekdays = (_folded(name) for locale in locales() for name in locale.days["format"]["wide"].values())
    months = {name: min(numbers) for name, numbers in meanings.items() if len(numbers) == 1}
    return {word: 0 for name in weekdays for word in name.split("-")} | months


def month_named(word: str) -> int:
    """Its number. A weekday is 0, and any other word -1."""
    return _ENGLISH.get(word) or _foreign_names().get(word, -1)


def _day(text: str) -> date | None:
    parts = re.findall(r"[0-9]+|[^\W0-9]+", _FILLER.sub(" ", text))
    if len(parts) == 1 and re.fullmatch(r"(?:19|20)[0-9]{6}", parts[0]):
        parts = [parts[0][:4], parts[0][4:6], parts[0][6:]]
    numbers = [part for part in parts if part.isdecimal()]
    if len(numbers) not in (2, 3) or any(len(number) not in (1, 2, 4) for number in numbers):
        return None
    months = [month for part in parts if not part.isdecimal() and (month := month_named(part))]
    years, rest = [int(n) for n in numbers if len(n) == 4], [int(n) for n in numbers if len(n) <= 2]
    # Side by side, two numbers may both be days, as in "5-12 March".
    is_year = parts[-1] == numbers[-1] and (not parts[-2].isdecimal() or int(parts[-1]) > 31 or f"'{parts[-1]}" in text)
    # Three short numbers may have the year first, as in 24/03/15, unless the second can be no month or the last no day.
    ends_with_year = is_year if months else len(numbers) == 3 and (int(numbers[1]) > 12 or int(numbers[2]) > 31)
    if not years and len(numbers[-1]) == 2 and ends_with_year:
        # As POSIX reads a year of two digits.
        years = [(year := rest.pop()) + (2000 if year < 69 else 1900)]
    if len(years) != 1 or len(months) + len(rest) != 2 or not rest:
        return None
    month, day = months + rest
    if not months and len(numbers[0]) != 4:
        if month != day and max(month, day) <= 12:
            return None
        month, day = sorted((month, day))
    try:
        return date(years[0], month, day)
    except ValueError:
        return None


@lru_cache(maxsize=20_000)
def _day_and_time(text: str) -> date | Qualified | None:
    text = _folded(" ".join(text.split()))
    if not (found := _TIME.search(text)):
        return _day(text)
    hour, minute, second, fraction, half, zone, sign, zone_hours, zone_minutes, year = found.groups("")
    # 10:00-12:00 may be two hours of the day.
    may_be_span = sign == "-" and not (second or zone in ("utc", "gmt") or re.search(r"^t| -\d{4}", found[0]))
    if may_be_span or not (day := _day(text[: found.start()] + year)):
        return None
    minutes = 60 * (int(hour) % 12 + 12 * (half == "p") if half else int(hour)) + int(minute or 0)
    seconds = f"{second or '00'}.{fraction.rstrip('0')}"
    offset = int(f"{sign}1") * (60 * int(zone_hours or 0) + int(zone_minutes or 0))
    moment = f"{day.toordinal() * 1440 + minutes - offset}:{seconds} {'z' if zone in ('', 'utc', 'gmt') else zone}"
    moments = frozenset([moment] if zone or sign else [])
    # Two times with zones must be one moment. A time without a zone agrees with what any clock shows.
    return Qualified(day, (moments | {f"{minutes}:{seconds}"}, moments))


def day_in(text: str) -> date | Qualified | None:
    """With its time of day, if it gives one. None unless the spelling leaves no doubt."""
    return _day_and_time(text) if len(text) <= _LONGEST else None


def same_moment(ours: str, theirs: str) -> bool:
    """In two zones, one moment may fall on two days."""
    one, other = day_in(ours), day_in(theirs)
    return isinstance(one, Qualified) and isinstance(other, Qualified) and bool(one.details[1] & other.details[1])


def moment_in(text: str, form: str) -> str | None:
    """In ISO form, and in UTC if it has a zone. `form` is date, time or date-time."""
    try:
        if form == "date":
            return date.fromisoformat(text).isoformat()
        if form == "time":
            moment = datetime.combine(date(2000, 1, 2), time.fromisoformat(text.upper()))
            return (moment.astimezone(UTC) if moment.tzinfo else moment).timetz().isoformat()
        moment = datetime.fromisoformat(text.upper())
        return (moment.astimezone(UTC) if moment.tzinfo else moment).isoformat()
    except (ValueError, OverflowError):
        return None
