"""The rule `amount`: the sum that a text names, with its currency. A text that holds anything else names none."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable
from decimal import Decimal
from functools import cache, lru_cache

from .languages import locales
from .numbers import Qualified, number_in

# Each word's power of ten.
_ENGLISH = {
    word: power
    for power, words in {
        3: "k thousand",
        5: "lakh lakhs",
        6: "m mm mn mln million millions",
        7: "crore crores",
        9: "b bn billion billions",
        12: "tn trillion trillions",
    }.items()
    for word in words.split()
}
_POWERS = _ENGLISH | {"tsd": 3, "万": 4, "mio": 6, "millionen": 6, "億": 8, "亿": 8}
_POWERS |= dict.fromkeys(("mrd", "milliarde", "milliarden", "milliard", "milliards"), 9)
_PERCENT = ("%", "percent", "per cent")
_AMOUNT = re.compile(
    r"(?P<before>\D*?)(?P<digits>[.,]?\d+(?:[.,' ]\d+)*)(?:[.,]--?)?"
    rf"(?: ?(?P<size>{'|'.join(_POWERS)})(?![a-z])\.?)?(?P<after>\D*)"
)
# In groups of three, or as in India. The decimal sign is another than that between the groups.
_GROUPED = re.compile(r"([1-9]\d{0,2}([.,' ])(?:(?:\d{3}\2)*|(?:\d\d\2)+)\d{3})(?:(?!\2)[.,](\d+))?")
_UNGROUPED = re.compile(r"(\d*)()(?:[.,](\d+))?")
_DIGIT = re.compile(r"\d")
_PLAINER = str.maketrans({"−": "-", "–": "-", "’": "'", "٫": ".", "٬": ","})
_MORE_SIGNS = {"rs": "INR PKR LKR NPR", "rmb": "CNY", "元": "CNY TWD", "円": "JPY", "c$": "CAD", "s$": "SGD"}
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
    own = {code.casefold(): frozenset([code]) for code in map(str, locales()[0].currencies)}
    return {sign: frozenset(found) for sign, found in codes.items()} | own


def _number(digits: str, size: str, has_currency: bool, is_percent: bool) -> Decimal | None:
    """None where the digits are no number, or may be either of two: 1.200 is 1.2 in English, and 1200 in German."""
    grouped, ungrouped = _GROUPED.fullmatch(digits), _UNGROUPED.fullmatch(digits)
    if grouped and ungrouped:
        if size:
            is_english = size in _ENGLISH
        elif grouped[2] == ",":
            is_english = not is_percent
        else:
            # Without a currency or a final zero, it is what JSON would write for a fraction.
            is_english = is_percent or not (has_currency or digits.endswith("0"))
        if not is_english:
            return None
        grouped = grouped if grouped[2] == "," else None
    if not (found := grouped or ungrouped):
        return None
    return Decimal(f"0{re.sub(r'[^0-9]', '', found[1])}.{found[3] or 0}e{_POWERS.get(size, 0)}")


@lru_cache(maxsize=20_000)
def _amount(text: str) -> Hashable:
    if any(unicodedata.category(sign) == "No" for sign in text):
        return None
    text = unicodedata.normalize("NFKC", text).casefold().translate(_PLAINER)
    if not (found := _AMOUNT.fullmatch("".join([str(unicodedata.decimal(sign, sign)) for sign in text]))):
        return None
    before, digits, size, after = found.groups("")
    signs = re.sub(r"[^-+()]", "", before) + "#" + re.sub(r"[^-+()]", "", after)
    if signs not in ("#", "+#", "-#", "#-", "(#)"):
        return None
    sign = "" if signs in ("#", "+#") else "-"
    units = [unit for side in (before, after) if (unit := re.sub(r"[-+()]", "", side).strip(" ."))]
    if is_percent := len(units) == 1 and units[0] in _PERCENT:
        units = []
    words = [word for unit in units for word in ([unit] if unit in _currencies() else unit.split())]
    known = [_currencies().get(word, frozenset()) for word in words]
    currencies = frozenset.intersection(*known) if known else frozenset()
    if known and not currencies:
        return None
    number = _number(digits, size, bool(currencies), is_percent)
    core = f"{sign}{digits} {size}" if number is None else number_in(f"{sign}{number:f}")
    if is_percent:
        return Qualified(core, unit="%")
    return Qualified(core, (currencies,)) if currencies or number is None else core


def amount_in(text: str) -> Hashable:
    """The number, or None. One that may be read in two ways equals only its own digits."""
    return _amount(text) if len(text) <= _LONGEST and _DIGIT.search(text) else None
