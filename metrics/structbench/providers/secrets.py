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
_URL_OR_DATE = re.compile(r"://|^\d{4}-\d\d-\d\d")


def _is_key_like(text: str) -> bool:
    """No model writes this by chance, as it may write `application/json`, a URL or a time."""
    is_mixed = any(map(str.isdigit, text)) and any(map(str.isalpha, text))
    return not _URL_OR_DATE.search(text) and (len(text) >= 20 or is_mixed)


def _pieces(secrets: Iterable[str], length: int) -> set[str]:
    spellings = (one for text in secrets for one in (text, quote(text, safe=""), json.dumps(text)[1:-1]))
    return {text[start : start + length] for text in spellings for start in range(len(text) - length + 1)}


def _without(text: str, pieces: Iterable[str]) -> str:
    if not (present := [re.escape(piece) for piece in sorted(pieces, key=len, reverse=True) if piece in text]):
        return text
    kept, end = [], -1
    for found in re.finditer(f"(?=({'|'.join(present)}))", text):
        if found.start() > end:
            kept.append(text[max(end, 0) : found.start()])
        end = max(end, found.end(1))
    return _HIDDEN.join([*kept, text[end:]])


class Secrets:
    def __init__(self, secrets: Iterable[str]) -> None:
        given = [secret for secret in secrets if secret]
        self._in_errors = _pieces(given, _IN_AN_ERROR)
        keys = [word for word in " ".join(given).split() if len(word) >= _IN_A_REPLY and _is_key_like(word)]
        # A dummy key may be a run of one digit, and so may part of an answer.
        self._in_replies = {*keys, *(piece for piece in _pieces(keys, _IN_A_REPLY) if len(set(piece)) > 6)}
        self._short = [re.escape(word) for text in given for word in text.split() if 2 < len(word) < _IN_AN_ERROR]

    def out_of_error(self, text: str) -> str:
        text = _MASKED.sub(_HIDDEN, _without(text.replace("\\/", "/"), self._in_errors))
        return re.sub(rf"(?<!\w)(?:{'|'.join(self._short)})(?!\w)", _HIDDEN, text) if self._short else text

    def out_of_reply(self, text: str, request: object) -> str:
        """What the request holds too is the user's own text, and may be the right answer."""
        echoed = [piece for piece in self._in_replies if piece in text]
        asked = str(request) if echoed else ""
        return _without(text, (piece for piece in echoed if piece not in asked))
