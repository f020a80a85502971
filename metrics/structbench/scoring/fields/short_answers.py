"""Short answers to questions about a picture: whether two agree by plain rules, and whether one could be guessed."""

import re
import unicodedata

_NUMBERS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty"
)
# Answers of one kind exclude each other. The first word of each group stands for the rest.
_KINDS = (
    "red crimson scarlet, blue navy azure, green lime, orange amber, purple violet, brown, yellow gold, pink, black, "
    "white, grey gray",
    "light pale, dark deep",
    "circle round circular disc, square, triangle triangular",
    "numbered ordered number, bulleted bullet unordered",
    "yes true, no false",
    "left-to-right horizontal horizontally rightward, top-to-bottom vertical vertically down downward, right-to-left, "
    "bottom-to-top up upward",
)
_GROUPS = [[group.split() for group in kind.split(",")] for kind in _KINDS]
_SAME = {word: group[0] for kind in _GROUPS for group in kind for word in group}
_COUNTS = {word: str(number) for number, word in enumerate(_NUMBERS.split())}
_SAME |= _COUNTS
_KIND_OF = {group[0]: number for number, kind in enumerate(_GROUPS) for group in kind}
_FILLER = frozenset(
    "a an the is are it its there they this that of in on to and says say reads read shows show has have with".split()
)
_NEGATIONS = frozenset(("not", "no", "cannot", "t", "none", "neither"))
_WORD = re.compile(r"(?:(?<!\w)-)?\d+(?:\.\d+)?|(?:left|right|top|bottom)[ -]to[ -](?:left|right|top|bottom)|[^\W\d]+")
_YES_OR_NO = re.compile(r"\W*(?:is|are|was|were|do|does|did|has|have|can|will|should)\b", re.IGNORECASE)
_CODE_IN_BRACKETS = re.compile(r"\((?:#[0-9a-f]{3,8}|rgba?\([^()]*\))\)")
# What no eye can tell from a picture.
_MEASURE = re.compile(r"#[0-9a-f]{6}\b|\brgba?\(|\d[ -]?(?:px|pixels?|pt|r?em)\b")
_MOST_WORDS = 6


def _plain(text: str) -> str:
    folded = unicodedata.normalize("NFKC", text).casefold()
    return re.sub(r"(?<=\d),(?=\d{3}\b)", "", _CODE_IN_BRACKETS.sub("", folded))


def _words(text: str) -> list[str]:
    found = (word.replace(" ", "-") for word in _WORD.findall(_plain(text)))
    singular = (word.removesuffix("s") if len(word) > 3 and word not in _FILLER else word for word in found)
    return [_SAME.get(word, word) for word in singular]


def _kind(word: str) -> int | None:
    return -1 if word.lstrip("-")[0].isdigit() else _KIND_OF.get(word)


def _wanted(expected: str, question: str) -> list[str]:
    """An answer's words that matter. Whatever follows a yes or a no only explains it."""
    words = _words(expected)
    if words[:1] in (["yes"], ["no"]) and (_YES_OR_NO.match(question) or re.match(r"\W*\w+\s*[,.;:]", expected)):
        return words[:1]
    return [word for word in words if word not in _FILLER] or words


def _gist(wanted: list[str], asked: set[str]) -> list[str]:
    """Less what a brief reply leaves out: a colour's shade, and a noun that the question gave, as in "3 bars"."""
    gist = wanted[:-1] if len(wanted) > 1 and wanted[-1] in asked and _kind(wanted[-2]) is not None else wanted
    return gist[1:] if len(gist) == 2 and gist[0] in ("light", "dark") and _kind(gist[1]) == _KIND_OF["red"] else gist


def is_short(expected: str, question: str) -> bool:
    """Whether someone who had not read this answer could be expected to give its very words."""
    return len(_wanted(expected, question)) <= _MOST_WORDS and not _MEASURE.search(_plain(expected))


def is_guessable(expected: str, question: str) -> bool:
    """Whether it is one of few: a small count, a colour, a shape, a direction, yes or no, or the question's own choice."""
    asked = set(_words(question))
    gist = _gist(_wanted(expected, question), asked)
    return asked.issuperset(gist) or (len(gist) == 1 and (gist[0] in _KIND_OF or gist[0] in _COUNTS.values()))


def matches(reply: str, expected: str, question: str) -> bool:
    """The reply must hold the expected words, and besides them little but the question's own."""
    said, asked, wanted = _words(reply), set(_words(question)), _wanted(expected, question)
    if not wanted:
        return bool(expected.strip()) and reply.strip().rstrip(".") == expected.strip().rstrip(".")
    if wanted in (["yes"], ["no"]):
        return said[:1] == wanted and not {"yes", "no"} <= set(said[:3])
    content, gist = [word for word in said if word not in _FILLER or word in wanted], _gist(wanted, asked)
    if not any(content[at : at + len(gist)] == gist for at in range(len(content))):
        return False
    rest, kinds = [word for word in content if word not in wanted], set(map(_kind, wanted)) - {None}
    # The question may name both choices, so only an echo of a number from it is harmless.
    rivals = [word for word in rest if _kind(word) in kinds and not (word in asked and _kind(word) == -1)]
    new = [word for word in rest if word not in asked]
    # Beside a name, any other name is a candidate too.
    names = () if kinds else _words(" ".join(word for word in reply.split()[1:] if word.istitle()))
    is_list = bool(re.search(r",|;|\n|/|\b(?:or|and)\b", _plain(reply).strip()))
    return not rivals and {*_NEGATIONS, *names}.isdisjoint(new) and len(new) <= (0 if is_list else 2)
