"""The languages whose months, magnitudes and currencies are known. They come from Unicode's CLDR, by Babel."""

from functools import cache
from typing import TYPE_CHECKING

from ..core.deadline import off_the_clock

if TYPE_CHECKING:
    from babel import Locale

_LANGUAGES = "en de de_AT fr es it pt nl ca da nb sv fi pl cs sk hu ro bg ru uk el tr id he ar hi ms vi fa"


@cache
def locales() -> "list[Locale]":
    """English comes first."""
    with off_the_clock():
        from babel import Locale

        # A locale reads its file when it is first asked for anything.
        return [locale for locale in map(Locale.parse, _LANGUAGES.split()) if locale.months]


@cache
def currency_codes() -> frozenset[str]:
    """In lower case. They need no locale, and so are quick to load."""
    with off_the_clock():
        from babel.core import get_global

        return frozenset(map(str.lower, get_global("all_currencies")))
