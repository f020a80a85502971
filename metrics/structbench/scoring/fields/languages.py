"""The languages whose names of months and signs of currencies are known. They come from Unicode's CLDR, by Babel."""

from functools import cache
from typing import TYPE_CHECKING

from ..core.deadline import off_the_clock

if TYPE_CHECKING:
    from babel import Locale

_LANGUAGES = "en de de_AT fr es it pt nl ca da nb sv fi pl cs sk hu ro bg ru uk el tr id he ar hi"


@cache
def locales() -> "list[Locale]":
    """English comes first."""
    with off_the_clock():
        from babel import Locale

        # A locale reads its file when it is first asked for anything.
        return [locale for locale in map(Locale.parse, _LANGUAGES.split()) if locale.months]
