"""What a million tokens cost, for servers that give no cost themselves."""

import math
from collections.abc import Sequence

from ..errors import InputError

# Of a million tokens in and out: two numbers, or the text "IN,OUT".
Price = Sequence[float] | str


def read_price(price: Price | None) -> tuple[float, float] | None:
    if price is None:
        return None
    try:
        asked, written = map(float, price.split(",") if isinstance(price, str) else price)
        if 0 <= asked < math.inf and 0 <= written < math.inf:
            return asked, written
    except (ValueError, TypeError):
        pass
    raise InputError(f"--price {price}: give the prices of a million tokens in and out, such as 0.15,0.6")
