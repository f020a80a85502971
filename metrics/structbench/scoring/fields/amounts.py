"""The rule `amount`: the sum that a text names, with its currency. A text that holds anything else names none."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable
from decimal import Decimal
from functools import cache, lru_cache

from .languages import currency_codes, locales
from .numbers import Qualified, number_in

# Each word's power of ten.
_ENGLISH = {
    word: power
    for power, words in {
        3: "k thousand",
        5: "lakh lakhs",
        6: "m mm mn million millions",
        7: "crore crores",
        9: "b bn billion billions",
        12: "tn trillion trillions",
    }.items()
    for word in words.split()
}
_POWERS = _ENGLISH | {"tsd": 3, "тыс": 3, "万": 4, "만": 4, "億": 8, "亿": 8, "억": 8}
_POWERS |= dict.fromkeys(("mio", "millionen", "mln", "млн"), 6)
_POWERS |= dict.fromkeys(("mrd", "mld", "млрд", "milliarde", "milliarden", "milliard", "milliards"), 9)
# These cannot be left out. The last are currencies too, but more often count things.
_UNITS = dict.fromkeys(("%", "percent", "per cent"), "%") | {one: one for one in "kgs cup top all unit units".split()}
# A dot that follows a letter ends an abbreviation, as in Rs.500. A dash may stand for no cents, as in 12,-.
_AMOUNT = re.compile(
    r"(?P<before>\D*?)(?P<digits>(?:(?<![^\W\d])[.,])?\d+(?:[.,' ]\d+)*)(?:([.,])--?|/-)?"
    rf"(?: ?(?P<size>{'|'.join(_POWERS)})(?![a-zà-я])\.?)?(?P<after>\D*)"
)
# In groups of three, or as in India. The decimal sign is another than that between the groups.
_GROUPED = re.compile(r"([1-9]\d{0,2}([.,' ])(?:(?:\d{3}\2)*|(?:\d\d\2)+)\d{3})(?:(?!\2)[.,](\d+))?")
_UNGROUPED = re.compile(r"(\d*)()(?:[.,](\d+))?")
_DIGIT = re.compile(r"\d")
_PLAINER = str.maketrans({"−": "-", "–": "-", "’": "'", "٫": ".", "٬": ","})
_MORE_SIGNS = {"rs": "INR PKR LKR NPR", "rmb": "CNY", "元": "CNY TWD", "円": "JPY", "c$": "CAD", "s$": "SGD"}
_MORE_SIGNS |= {"원": "KRW", "руб": "RUB BYN", "грн": "UAH", "tl": "TRY", "lei": "RON MDL"}
# Where these are at home, a comma is no decimal sign. The others have three decimals, so it may well be one.
_WITH_POINT = frozenset("USD GBP CAD AUD NZD JPY CNY KRW TWD HKD SGD INR THB MYR PHP ILS AED SAR MXN".split())
_IN_THOUSANDTHS = frozenset("BHD IQD JOD KWD LYD OMR TND".split())
# No amount is longer.
_LONGEST = 60


@cache
def _currencies() -> dict[str, frozenset[str]]:
    """For a code, a sign or an English name, all the currencies that it may stand for."""
    codes = defaultdict(set, {sign: set(names.split()) for sign, names in _MORE_SIGNS.items()})
    for code, name in locales()[0].currencies.items():
        words = name.casefold().split()
        for spelling in (" ".join(words), words[-1]):
            codes[spelling].add(code)
            codes[f"{spelling}s"].add(code)
    for locale in locales():
        for code, sign in locale.currency_symbols.items():
            codes[sign.casefold().strip(".")].add(code)
            for part in sign:
                if unicodedata.category(part) == "Sc":
                    codes[part].add(code)
    own = {code: frozenset([code.upper()]) for code in currency_codes()}
    return {sign: frozenset(found) for sign, found in codes.items()} | own


def _number(digits: str, size: str, after: str, currencies: frozenset[str], unit: str) -> Decimal | None:
    """None where the digits are no number, or may be either of two: 1.200 is 1.2 in English, and 1200 in German."""
    grouped, ungrouped = _GROUPED.fullmatch(digits), _UNGROUPED.fullmatch(digits)
    if grouped and ungrouped:
        if size:
            is_english = size in _ENGLISH
        elif grouped[2] == ",":
            is_english = unit != "%" and currencies.isdisjoint(_IN_THOUSANDTHS)
        else:
            # Without a currency or a final zero, it is what JSON would write for a fraction.
            is_english = unit == "%" or not (currencies or digits.endswith("0"))
        if not is_english or after == "$" or (after and currencies and currencies.isdisjoint(_WITH_POINT)):
            return None
        grouped = grouped if grouped[2] == "," else None
    if not (found := grouped or ungrouped):
        return None
    # A German or a French billion is a thousand English ones.
    is_foreign = digits[found.end(1)] == "," if found[3] else after in ("€", "euro")
    if is_foreign and size.startswith(("billion", "trillion")):
        return None
    return Decimal(f"0{re.sub(r'[^0-9]', '', found[1])}.{found[3] or 0}e{_POWERS.get(size, 0)}")


@lru_cache(maxsize=20_000)
def _amount(text: str, literally: bool) -> Hashable:
    if any(unicodedata.category(sign) == "No" for sign in text):
        return None
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().translate(_PLAINER).split())
    if not (found := _AMOUNT.fullmatch("".join([str(unicodedata.decimal(sign, sign)) for sign in text]))):
        return None
    before, digits, point, size, after = found.groups("")
    signs = re.sub(r"[^-+()]", "", before) + "#" + re.sub(r"[^-+()]", "", after)
    # A code is no abbreviation, so USD.50 may be half a dollar. In ¥500-, the dash may only close the sum.
    is_doubtful = (before.endswith(".") and before[-4:-1] in currency_codes()) or ("¥" in before and signs == "#-")
    if is_doubtful or signs not in ("#", "+#", "-#", "#-", "(#)"):
        return None
    sign, digits = "" if signs in ("#", "+#") else "-", digits + (point and f"{point}0")
    before, after = (re.sub(r"[-+()]", "", side).strip(" .").replace("us $", "us$") for side in (before, after))
    unit = "" if before and after else _UNITS.get(after, "%" if before == "%" else "")
    words = [word for side in (before, after) for word in ([side] if side in _currencies() else side.split())]
    known = [_currencies().get(word, frozenset()) for word in words if not unit]
    currencies = frozenset.intersection(*known) if known else frozenset()
    # With no currency, 5 mm and 5 m are more likely lengths.
    if not currencies and (known or size == "mm" or (size == "m" and f"{digits} m" in text)):
        return None
    number = None if literally else _number(digits, size, after, currencies, unit)
    core = f"{sign}{digits} {size}" if number is None else number_in(f"{sign}{number:f}")
    return Qualified(core, (currencies,), unit) if currencies or unit or number is None else core


def amount_in(text: str, literally: bool = False) -> Hashable:
    """The number, or None. One that may be read in two ways, or is taken `literally`, equals only its own digits."""
    return _amount(text, literally) if len(text) <= _LONGEST and _DIGIT.search(text) else None


def same_digits(ours: str, theirs: str) -> bool:
    """Whether two amounts are written alike but for their currency's spelling and place."""
    one, other = amount_in(ours, literally=True), amount_in(theirs, literally=True)
    return isinstance(one, Qualified) and isinstance(other, Qualified) and one.core == other.core and one.fits(other)
