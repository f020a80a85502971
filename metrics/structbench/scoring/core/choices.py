"""Gold may offer several right values at any place, as `{"x-any": [one, other]}`."""

from itertools import islice, product

from .result import BadTask, Unscored
from .values import Json
from .wording import show

ANY = "x-any"
_MOST_GOLDS = 1_000


def alternatives(value: object) -> list[Json] | None:
    """The options, if the value is a choice. An option that is itself a choice gives its own options."""
    if not isinstance(value, dict) or ANY not in value:
        return None
    if len(value) > 1 or not isinstance(value[ANY], list) or not value[ANY]:
        raise BadTask(f'the gold has {show(value)}; write "{ANY}" alone in its object, with a list of right values')
    return [one for option in value[ANY] for one in alternatives(option) or [option]]


def chosen(gold: Json, number: int = 0) -> Json:
    """Gold as a plain answer: each choice gives its option of this number, or its first if it has fewer."""
    if options := alternatives(gold):
        return chosen(options[number if number < len(options) else 0], number)
    if isinstance(gold, dict):
        return {key: chosen(member, number) for key, member in gold.items()}
    return [chosen(item, number) for item in gold] if isinstance(gold, list) else gold


def plain_golds(gold: Json) -> list[Json]:
    """Every plain answer that gold stands for, for a function to be tried on."""
    if options := alternatives(gold):
        return [one for option in options for one in plain_golds(option)]
    if not isinstance(gold, dict | list):
        return [gold]
    ways = list(islice(product(*map(plain_golds, gold.values() if isinstance(gold, dict) else gold)), _MOST_GOLDS + 1))
    if len(ways) > _MOST_GOLDS:
        raise Unscored("bad_rule", f'"{ANY}" gives one function over {_MOST_GOLDS:,} golds; name the fields inside')
    return [dict(zip(gold, way, strict=True)) if isinstance(gold, dict) else list(way) for way in ways]
