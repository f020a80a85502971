"""What the mocks of all APIs have in common: a test says what the model answers, and reads what it was asked."""

import base64
import hashlib
import itertools
import json
import traceback
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import urlsplit

from tests.support.server import Server

# As long as OpenAI's project keys, with the characters that JSON and URLs may escape.
KEY = "sk-proj-" + base64.b64encode(hashlib.shake_128(b"key").digest(114)).decode() + "/+Zq"
MODEL = "m"


class Call(NamedTuple):
    name: str
    arguments: object


@dataclass(frozen=True)
class Said:
    """`ending` is "stop", "cut" (by the token cap), "filtered", "malformed" (a call) or "paused" (by the server)."""

    text: str = ""
    calls: tuple[Call, ...] = ()
    reasoning: str = ""
    ending: str = "stop"
    # Four counts that do not overlap. Each API sums them in its own way.
    fresh_tokens: int = 700
    cached_tokens: int = 0
    answer_tokens: int = 3
    reasoning_tokens: int = 0


@dataclass
class Turn:
    """All that the "user" or the "model" says in a row. Results of calls are the user's."""

    role: str
    texts: list[str] = field(default_factory=list)
    # (media type, bytes)
    files: list[tuple[str, bytes]] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    results: list[str] = field(default_factory=list)
    # What the model had thought, if that came back under its seal.
    reasoning: str = ""

    @property
    def text(self):
        return "".join(self.texts)


@dataclass(kw_only=True)
class Asked:
    body: dict
    model: str
    max_tokens: int | None
    temperature: float | None
    system: list[str] = field(default_factory=list)
    turns: list[Turn] = field(default_factory=list)
    # The parameters of each tool, by its name.
    tools: dict = field(default_factory=dict)
    forced: bool = False
    # That of the answer, if the API will enforce one.
    schema: dict | None = None

    def turn(self, role):
        if not self.turns or self.turns[-1].role != role:
            self.turns.append(Turn(role))
        return self.turns[-1]

    @property
    def prompt(self):
        return self.turns[0].text


class Refusal(Exception):
    """Its argument is the whole answer: (status, content, headers)."""


def file_in(url):
    head, _, data = url.partition(";base64,")
    return head.removeprefix("data:"), base64.b64decode(data, validate=True)


class StrictApi(Server):
    """Set `reply` to a function from an `Asked` to a `Said`, or to a whole answer such as `failure("busy")`.

    `rejects` names what only some models refuse: "forced call", "temperature" or "encrypted reasoning".
    A subclass has `provider`, `key_variable`, `url_variable`, `route`, `FAILURES`, `key_in`, `error`, `read` and `write`.
    """

    suffix = ""

    def __init__(self):
        super().__init__()
        self.base_url, self.key, self.rejects = self.url + self.suffix, KEY, set()
        self.reply = lambda asked: Said("{}")
        # The headers of every request, the requests that were taken, and the answers to the others.
        self.headers, self.asked, self.refused = [], [], []
        self.numbers = itertools.count()
        self._sealed, self._reasoned_calls, self._crashes = {}, [], []

    def says(self, *answers):
        """Gives these answers in turn, and the last from then on."""
        waiting = list(answers)
        self.reply = lambda asked: waiting.pop(0) if len(waiting) > 1 else waiting[0]

    def failure(self, kind):
        """The API's own answer for "key", "model", "credit", "rate", "busy" or "too long"."""
        status, message, details = self.FAILURES[kind]
        return status, self.error(message, status, **details), {"retry-after-ms": 1}

    def bad_request(self, message, **details):
        return 400, self.error(message, 400, **details), {}

    def need(self, holds, message, **details):
        if not holds:
            raise Refusal(self.bad_request(message, **details))

    def seal(self, reasoning):
        """Opaque bytes whose two forms of base64 differ."""
        seal = base64.b64encode(b"\xfb\xff\xfe" + hashlib.sha256(reasoning.encode()).digest()).decode()
        self._sealed[seal] = reasoning
        return seal

    def unsealed(self, seal):
        return self._sealed.get(seal)

    def lacks_its_reasoning(self, turn):
        return turn.calls in self._reasoned_calls and not turn.reasoning

    def _taken(self, request, body):
        if not (route := self.route.fullmatch(urlsplit(request.path).path)):
            raise Refusal((404, self.error(f"Invalid URL (POST {request.path})", 404), {}))
        if self.key and self.key_in(request.headers) != self.key:
            raise Refusal(self.failure("key"))
        asked = self.read(json.loads(body), **route.groupdict())
        if asked.model != MODEL:
            raise Refusal(self.failure("model"))
        return asked

    def answer(self, request, body):
        self.headers.append(request.headers)
        try:
            self.asked.append(asked := self._taken(request, body))
            if not isinstance(said := self.reply(asked), Said):
                return said
            if said.calls and said.reasoning:
                self._reasoned_calls.append(list(said.calls))
            return self.write(said, asked)
        except Refusal as refusal:
            self.refused.append(refusal.args[0])
            return refusal.args[0]
        except Exception:
            self._crashes.append(traceback.format_exc())
            return self.bad_request("The mock crashed")

    def __exit__(self, *problem):
        super().__exit__(*problem)
        assert not self._crashes, self._crashes[0]
