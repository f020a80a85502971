"""Takes keys, headers' values and passwords out of what a server says, before any of it is cut, shown or stored."""

import json
import re
from collections.abc import Iterable
from urllib.parse import quote

_HIDDEN = "[hidden]"
# A server may echo a secret in part. So many of its characters in a row give it away, in an error and in a reply.
_IN_AN_ERROR, _IN_A_REPLY = 6, 12
# As OpenAI shows a wrong key: its two ends, with stars between.
_MASKED = re.compile(r"(?<![\w*-])[\w-]*+\*{3,}+[\w-]*+")


def _is_key_like(word: str) -> bool:
    """No model writes such a word by chance, as it may write a header's value such as `application/json` or a URL."""
    return "://" not in word and (len(word) >= 20 or (any(map(str.isdigit, word)) and any(map(str.isalpha, word))))


def _pieces(secrets: Iterable[str], length: int) -> set[str]:
    spellings = (one for text in secrets for one in (text, quote(text, safe=""), json.dumps(text)[1:-1]))
    return {text[start : start + length] for text in spellings for start in range(len(text) - length + 1)}


def _without(text: str, pieces: Iterable[str]) -> str:
    if not (present := [re.escape(piece) for piece in pieces if piece in text]):
        return text
    kept, end = [], -1
    for found in re.finditer(f"(?=({'|'.join(present)}))", text):
        if found.start() > end:
            kept.append(text[max(end, 0) : found.start()])
        end = found.end(1)
    return _HIDDEN.join([*kept, text[end:]])


class Secrets:
    def __init__(self, secrets: Iterable[str]) -> None:
        given = [secret for secret in secrets if secret]
        self._in_errors = _pieces(given, _IN_AN_ERROR)
        self._in_replies = _pieces(filter(_is_key_like, " ".join(given).split()), _IN_A_REPLY)
        self._short = [re.escape(word) for text in given for word in text.split() if 2 < len(word) < _IN_AN_ERROR]

    def out_of_error(self, text: str) -> str:
        text = _MASKED.sub(_HIDDEN, _without(text.replace("\\/", "/"), self._in_errors))
        return re.sub(rf"(?<!\w)(?:{'|'.join(self._short)})(?!\w)", _HIDDEN, text) if self._short else text

    def out_of_reply(self, text: str, request: object) -> str:
        """What the request holds too is the user's own text, and may be the right answer."""
        echoed = [piece for piece in self._in_replies if piece in text]
        asked = str(request) if echoed else ""
        return _without(text, (piece for piece in echoed if piece not in asked))
