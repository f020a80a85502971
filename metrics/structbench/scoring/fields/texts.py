"""The rule `text`, and the numbers that a text holds."""

import re
import unicodedata
from collections.abc import Hashable
from functools import cache, lru_cache

from .dates import MONTHS, month_named
from .languages import currency_codes, locales

_CARDINALS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety"
).split()
_ORDINALS = (
    "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth thirtieth fortieth fiftieth sixtieth seventieth "
    "eightieth ninetieth"
).split()
_VALUES = {
    word: value
    for words in (_CARDINALS, _ORDINALS)
    for word, value in zip(words, [*range(20), *range(20, 100, 10)], strict=True)
}
_NUMBER_WORD = re.compile(
    rf"\b(?:({'|'.join(_CARDINALS[20:])})[ -](?=(?:{'|'.join(_CARDINALS[1:10] + _ORDINALS[1:10])})\b))?"
    rf"({'|'.join(_VALUES)})\b"
)
_SMALL_ROMAN = frozenset(
    tens + units for tens in ("", "x", "xx", "xxx") for units in " i ii iii iv v vi vii viii ix".split(" ")
)
_SPECIAL_WORDS = frozenset([*_VALUES, *_SMALL_ROMAN, "a", "an", "the"])
_LETTERS = re.compile(r"[a-z]+")
# Letters whose accent Unicode does not take apart, dashes that may be a minus, and signs that are no part of a text.
_PLAINER = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "⁄": "/", "٫": ".", "٬": ",", "´": "'"}
    | dict.fromkeys("‐‑‒–—", "-")
    | dict.fromkeys("‘’′", "'")
    | dict.fromkeys("“”„″", '"')
    | dict.fromkeys("®©™\u00ad\u200b\u200e\u200f\ufeff", "")
)
# Only after Latin and Greek letters. In other scripts a mark makes another letter.
_ACCENTS = re.compile(r"(?<=[A-Za-zÆ-ɏΑ-ω])[\u0300-\u036f]+")
_RAISED_OR_LOWERED = re.compile(r"(?<=\d)(?=[⁺⁻⁰¹²³⁴-⁹₀-₉])")
# Fractions, and numbers in circles or brackets.
_WHOLE_NUMBER = re.compile("[¼-¾⅐-⅟①-⒛⓪㉑-㉟㊱-㊿]")
_FOREIGN_DIGIT = re.compile(r"[^\D0-9]")
_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)")
_ARTICLE = re.compile(r"""(?<![^\s"'(])(?:the (?=\W?\w)|an? (?=\W?[^\W\d]{2}|\d+[ -][^\W\d]))|, the$""")
# Within a text, a capital A is a name, as in "Vitamin A deficiency".
_NAMED_A = re.compile(r"(?<=\w )A(?= )")
_QUOTED = re.compile(r"""(?<![\w'"])(['"])(.{1,200}?)\1(?!\w)""")
_CURRENCY = "[$¢-¥֏؋৳฿៛₠-⃀]"
_SIGNS = {"&": "and", "%": "percent", "−": "-"}
_ROMAN = re.compile(r"(?=..|[iv])(?:xl|l?x{0,3})(?:ix|iv|v?i{0,3})")
# These count only in capitals: a lone X, and those from 90 up that have three letters or more, unlike "DC".
_LARGE_ROMAN = re.compile(r"\bX\b|\b(?=X?[CDM])(?=\w{3})M{0,3}(?:CM|CD|D?C{0,3})(?:XC|XL|L?X{0,3})(?:IX|IV|V?I{0,3})\b")
_OF_SIZE = re.compile(
    r"(?:hundred|thousand|dozen|half|halve|quarter|twice|thrice|double|triple|minus|negative|lakh|crore|percent"
    rf"|{'|'.join(_ORDINALS)})(?:th)?s?|(?:m|b|tr|quadr|quint)il+[ijh]?(?:on|ard|oen|ao|oe)\w{{0,3}}|mio|mrd|mlr?d|tsd"
)
# After digits: magnitudes, the halves of a day, metric units, and currencies with a magnitude, as in TEUR.
_AFTER_DIGITS = re.compile(
    r"[kt]|[cd]r|[mbt]n|[ap]m|[kmμncgt]?(?:c?g|[lmbw]|wh|hz)|[kmbt](?:eur|usd|gbp|chf|sek|nok|dkk)"
)
# So many letters tell a magnitude, whatever its ending.
_STEM = 7
_PLAIN_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,99}|(?=.{3,15}$)-?(?:0|[1-9][0-9]*)\.[0-9]*[1-9]")
# Longer texts are seldom met twice.
_MOST_REMEMBERED = 200


@cache
def _token() -> re.Pattern[str]:
    """A hyphen may be a minus unless it joins a word to a plain whole number, as in COVID-19, or spans a range."""
    codes = "|".join([*sorted(currency_codes() - {"all", "cup", "top"}), "руб", "грн", "rmb"])
    short = "rs|rp|rm|kr|fr|zl|kc|tl"
    unit = rf"(?:{_CURRENCY}|[%‰°元円원]|(?:{codes}|{short}|euros?|dollars?|k|m|mn|bn|mio|mrd|[mb]illion)\b)"
    return re.compile(
        rf"""[^\W\d_]+ | \d+ | (?=\S)(?:
            (?<=\d)[^\w\s-](?=\d) | (?<=\d[ ])[/*](?=[ ]?\d)            # 1.5, 10:30, 1 / 2
            | (?<![\w.,])[.,](?=\d) | (?<=\d)['"]+(?!s\b)               # .5, 5'
            | -(?:
                (?<![\w%]-)(?<!\d\)-)(?=\S)(?=[^\d-]{{0,6}}\d)          # -4, -US$ 4, -P1D
                | (?:(?<=^-)|(?<=[:=]-)|(?<=[:=][ ]-))(?=[ ]\D{{0,4}}\d)  # - 4, net: - $4
                | (?<=[^\W\d]-)(?<!\d.-)(?=[a-z]{{0,3}}{_CURRENCY}[ ]?\d) # net-$4
                | (?<=[^\W\d]-)(?=\d*+[.,]\d|\d++[ ]?(?=\S){unit})        # net-4.50, low-5°
                | (?<=[^\W\d]-)(?=\d++[ ]?[^\d\s]{{1,12}}(?:[ ]|(?!\w)){unit})  # net-5 млн руб
                | (?=\d)(?:(?<=\de-)|(?<=[^\W\0-ԯ]-)|(?<=\b(?:{short})-)|(?<=\b\w{{3}}-)(?<=(?:utc|gmt|{codes})-))  # 1e-5, 気温-5, EUR-5
                | (?<=[\w%]-|{_CURRENCY}-)$ | (?<=\d-)(?![^\s,;)]|[ ]\W?\d) # A-, 40-
            )
            | ^\((?=[^\W\d]{{0,3}}\W{{0,2}}\d[\d.,' ]*\W{{0,2}}\w{{0,8}}\)$)  # (40.00) is negative,
            | \((?=(?:[a-z]{{0,2}}{unit}\.?[ ]?)?\.?\d[\d.,' ]*+(?:{unit}[ .]?){{0,2}}\))  # and so within a text,
                (?!(?<=[^:=][ ]\()(?:1\d|20)\d\d\)|\d+\)[ -]?\d{{3,4}}[ -]?\d{{4}})  # but for a year or an area code
            | (?<=[^\W\d])\# | [$%&+<=>@^|~] | [^\x00-\x7f]              # C#
        )""",
        re.VERBOSE,
    )


@cache
def _magnitudes() -> frozenset[str]:
    """The words for thousands, millions and more, in every language that is known."""
    forms = (form for locale in locales() for form in locale.compact_decimal_formats.values())
    patterns = {one.pattern for form in forms for sizes in form.values() for one in sizes.values()}
    return frozenset(word[:_STEM] for pattern in patterns for word in _tokens(pattern) if word.isalpha())


def _in_digits(found: re.Match[str]) -> str:
    number = _VALUES.get(found[1], 0) + _VALUES[found[2]]
    ending = found[2][-2:] if found[2] in _ORDINALS else ""
    return f"{number}{ending}"


def _unaccented(text: str) -> str:
    """Unicode's own compatibility form would turn 10² into 102, and 1½ into 11/2."""
    text = _RAISED_OR_LOWERED.sub("^", text.translate(_PLAINER))
    text = _FOREIGN_DIGIT.sub(lambda digit: str(int(digit[0])), _WHOLE_NUMBER.sub(r" \g<0> ", text))
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))


def _tokens(text: str) -> list[str]:
    """Words, numbers and the signs that change a meaning. Articles and all other punctuation are left out."""
    if not text.isascii():
        text = " ".join(_unaccented(text).split())
    if " A " in text:
        text = _NAMED_A.sub("A.", text)
    text = text.casefold() if text.isascii() else text.casefold().translate(_PLAINER)
    if not _SPECIAL_WORDS.isdisjoint(_LETTERS.findall(text)):
        text = _ARTICLE.sub("", _NUMBER_WORD.sub(_in_digits, text))
    if "," in text:
        text = _THOUSANDS.sub(lambda found: found[0].replace(",", ""), text)
    if "'" in text or '"' in text:
        text = _QUOTED.sub(r" \2 ", text).strip()
    tokens: list[str] = _token().findall(text)
    if not text.isascii():
        tokens = [
            token for token in tokens if token.isascii() or token == "‰" or unicodedata.category(token[0])[0] != "P"
        ]
    return [_SIGNS.get(token, token) for token in tokens] if "&" in text or "%" in text or "−" in text else tokens


def _key(text: str) -> Hashable:
    # Most texts are plain words, of which only the case and the spaces go.
    words = text.lower().split()
    if text.isascii() and (joined := "".join(words)).isalpha() and _SPECIAL_WORDS.isdisjoint(words):
        return joined
    pieces, last = [], " "
    for token in _tokens(text):
        # Spacing is ignored, except where it parts two numbers.
        if (token[0].isdigit() and last[-1].isdigit()) or (last in _SMALL_ROMAN and token in _SMALL_ROMAN):
            pieces.append(" ")
        pieces.append(last := token)
    key = "".join(pieces) or text.casefold()
    if key[-1:].isdigit() and _PLAIN_NUMBER.fullmatch(key):
        return float(key) if "." in key else int(key)
    return key


_remembered_key = lru_cache(maxsize=50_000)(_key)


def text_key(text: str) -> Hashable:
    """What two texts share if they are equal under the rule. For a text that is just a number, it is that number."""
    return (_remembered_key if len(text) <= _MOST_REMEMBERED else _key)(text)


def same_in_capitals(ours: str, theirs: str) -> bool:
    """Where one text has a capital A that counts as a name, the other may have it in lower case."""
    return (" A " in ours or " A " in theirs) and text_key(ours.upper()) == text_key(theirs.upper())


def _is_size(word: str, follows: bool, is_near: bool) -> bool:
    """`follows` means that it comes right after digits. Away from any, a short word may be a magnitude only by chance."""
    if _OF_SIZE.fullmatch(word) or _ROMAN.fullmatch(word) or (follows and _AFTER_DIGITS.fullmatch(word)):
        return True
    return (follows or len(word) > (2 if is_near else 5)) and word[:_STEM] in _magnitudes()


def numbers_in(text: str) -> list[str]:
    """All that says how much or which one: digits with signs and units, number words, Roman numerals, months."""
    tokens = _tokens(" ".join(text.split()))
    digits = {n for n, token in enumerate(tokens) if token.isdigit()}
    found: list[str] = list(filter(None, _LARGE_ROMAN.findall(text)))
    for n, token in enumerate(tokens):
        follows, is_near = n - 1 in digits, not digits.isdisjoint(range(n - 2, n + 4))
        if not token.isalpha():
            found += [token] if token in "-(" or not digits.isdisjoint((n - 1, n, n + 1)) else []
        elif _is_size(token, follows, is_near) or ((follows or n + 1 in digits) and token in currency_codes()):
            found.append(token)
        elif (is_near or (digits and token in MONTHS)) and (month := month_named(token)) > 0:
            found.append(MONTHS[month - 1])
        else:
            # A script without capitals may have no spaces either, so only one letter is sure to be the next word's.
            found += [token[0]] if follows and not token[0].islower() else []
            found += [sign for sign in token if sign.isnumeric()]
    return found
