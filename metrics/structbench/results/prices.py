"""What a million tokens cost, for all models or for each by name."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..errors import InputError
from ..scoring.core.reply import Usage
from ..scoring.core.wording import some

# Of a million tokens in and out: two numbers or "IN,OUT" for all models, or by model as a mapping or "MODEL=IN,OUT".
Price = str | Sequence[float] | Sequence[str] | Mapping[str, Sequence[float] | str]


def priced_twice(names: Iterable[str]) -> InputError:
    return InputError(f"--price is given twice for one model, as {' and as '.join(names)}; give it once")


@dataclass(frozen=True, kw_only=True)
class Prices:
    named: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    # For the models that are not named.
    usual: tuple[float, float] | None = None

    def __bool__(self) -> bool:
        return bool(self.named or self.usual)

    def check(self, models: Collection[str], aliases: Collection[str] = ()) -> None:
        for name in self.named:
            if name not in models and name not in aliases:
                raise InputError(f"--price {name}=...: no model has this name; choose from {some(list(models), 20)}")
        if len(models) == 1 and len(self.named) > 1:
            raise priced_twice(self.named)

    def of(self, names: Iterable[str]) -> "Prices":
        """For one model, which goes by these names. The first of them that has a price counts."""
        found = [name for name in names if name in self.named]
        return replace(self, named={name: self.named[name] for name in found[:1]})

    def applied(self, usage: Usage) -> Usage:
        """For the prices of one model. One that names it replaces a recorded cost, and the usual one only fills a gap."""
        price = next(iter(self.named.values()), self.usual if usage.cost is None else None)
        if price is None or usage.prompt_tokens is None or usage.completion_tokens is None:
            return usage
        # Some servers say 0 where they did not count, which must not make a model the cheapest.
        if not usage.prompt_tokens + usage.completion_tokens:
            return usage
        return usage._replace(cost=(usage.prompt_tokens * price[0] + usage.completion_tokens * price[1]) / 1e6)


def _numbers(name: str, given: object) -> tuple[float, float]:
    try:
        parts = [part.strip().removeprefix("$") for part in given.split(",")] if isinstance(given, str) else given
        asked, written = map(float, parts if isinstance(parts, Iterable) else ())
        if 0 <= asked < math.inf and 0 <= written < math.inf:
            return asked, written
    except (ValueError, TypeError):
        pass
    raise InputError(
        f"--price {name}{'=' if name else ''}{given}: give the dollars for a million tokens in and out, "
        "such as 0.15,0.6 or MODEL=0.15,0.6"
    )


def read_prices(price: Price | None) -> Prices:
    given: list[tuple[str, object]]
    listed = [price] if isinstance(price, str) else () if price is None else price
    if isinstance(listed, Mapping):
        given = list(listed.items())
    elif isinstance(listed, Iterable) and all(isinstance(text, str) for text in listed):
        given = [(name.strip(), numbers) for name, _, numbers in (str(text).rpartition("=") for text in listed)]
    else:
        given = [("", listed)]
    found: dict[str, tuple[float, float]] = {}
    for name, numbers in given:
        if name in found:
            raise InputError(f"--price is given twice for {name or 'all models'}; give one MODEL=IN,OUT for each model")
        found[name] = _numbers(name, numbers)
    return Prices(usual=found.pop("", None), named=found)


def dollars(amount: float | None) -> str:
    """In cents, or to two significant digits where that is finer."""
    if amount is None:
        return "-"
    return f"${amount:,.{max(2, 1 - math.floor(math.log10(amount))) if amount > 0 else 2}f}"
