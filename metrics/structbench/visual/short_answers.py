"""Whether a judge's short reply says the same as the expected answer, by plain rules."""

import re
import unicodedata

_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty"
# Answers of one kind exclude each other. The first word of each group stands for the rest.
_KINDS = (
    "red crimson scarlet, blue navy azure, green lime, orange amber, purple violet, brown, yellow gold, pink, black, white, grey gray",
    "circle round circular disc, square, triangle triangular",
    "numbered ordered number, bulleted bullet unordered",
    "yes true, no false",
    "left-to-right horizontal horizontally rightward, top-to-bottom vertical vertically down downward, right-to-left, bottom-to-top up upward",
)
_GROUPS = [[group.split() for group in kind.split(",")] for kind in _KINDS]
_SAME = {word: group[0] for kind in _GROUPS for group in kind for word in group}
_SAME |= {word: str(number) for number, word in enumerate(_NUMBERS.split())}
_KIND_OF = {group[0]: number for number, kind in enumerate(_GROUPS) for group in kind}
_FILLER = frozenset(
    "a an the is are it its there they this that of in on to and says say reads read shows show has have with".split()
)
_NEGATIONS = frozenset(("not", "no", "cannot", "t", "none", "neither"))
_WORD = re.compile(r"(?:(?<!\w)-)?\d+(?:\.\d+)?|(?:left|right|top|bottom)[ -]to[ -](?:left|right|top|bottom)|[^\W\d]+")


def _words(text: str) -> list[str]:
    plain = re.sub(r"(?<=\d),(?=\d{3}\b)", "", unicodedata.normalize("NFKC", text).casefold())
    found = (word.replace(" ", "-") for word in _WORD.findall(plain))
    singular = (word.removesuffix("s") if len(word) > 3 and word not in _FILLER else word for word in found)
    return [_SAME.get(word, word) for word in singular]


def _kind(word: str) -> int | None:
    return -1 if word.lstrip("-")[0].isdigit() else _KIND_OF.get(word)


def matches(reply: str, expected: str, question: str) -> bool:
    """The reply must hold the expected words, and besides them little but the question's own."""
    said, asked = _words(reply), set(_words(question))
    wanted = [word for word in _words(expected) if word not in _FILLER] or _words(expected)
    if not wanted:
        return bool(expected.strip()) and reply.strip().rstrip(".") == expected.strip().rstrip(".")
    if wanted[0] in ("yes", "no"):
        return said[:1] == wanted[:1] and not {"yes", "no"} <= set(said[:3])
    content = [word for word in said if word not in _FILLER or word in wanted]
    if not any(content[at : at + len(wanted)] == wanted for at in range(len(content))):
        return False
    rest, kinds = [word for word in content if word not in wanted], set(map(_kind, wanted)) - {None}
    # The question may name both choices, so only an echo of a number from it is harmless.
    rivals = [word for word in rest if _kind(word) in kinds and not (word in asked and _kind(word) == -1)]
    new = [word for word in rest if word not in asked]
    is_list = bool(re.search(r",|;|\n|/|\b(?:or|and)\b", reply.strip(), re.IGNORECASE))
    return not rivals and _NEGATIONS.isdisjoint(new) and len(new) <= (0 if is_list else 2)
