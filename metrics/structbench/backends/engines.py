"""How each backend is asked whether it can write a text. All of this runs in the backend's child process.

Each function loads one backend and returns its compiler, which raises if the backend refuses the schema. The options
are the defaults of vLLM and SGLang.
"""

import json
import re
from bisect import bisect
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from ..scoring.core.values import Json, Path, equal


class Answer(NamedTuple):
    # None where our own way of asking gave out, which says nothing about the backend.
    writable: bool | None
    # Where the backend stops, if that is known: after so many bytes of the text, or at a place in its value.
    stop: int | Path | None = None
    # The backend's own message, if it failed on this text.
    error: str | None = None


# From a text, and whether to take pains: it is valid and seemed blocked, so its place is wanted too.
Ask = Callable[[str, bool], Answer]
# From a schema's text, and the characters of the texts that will be asked about.
Compiler = Callable[[str, str], Ask]

_BYTES = [bytes([byte]) for byte in range(256)]
_END = len(_BYTES)
# Of a pattern in which stops are sought. Python's `regex` takes about a second to compile it.
_LONGEST_PATTERN = 100_000
# The opening of a capturing group; or, as group 1, an escape or a class, in which a bracket opens none.
_GROUP = re.compile(r"(\\.|\[\^?\]?(?:\\.|\[:\w+:\]|[^\]])*+\])|\((?!\?)")


def llguidance() -> Compiler:
    from llguidance import LLMatcher, LLTokenizer, TokenizerWrapper

    class Bytes:
        tokens, eos_token_id, bos_token_id, special_token_ids = [*_BYTES, b"<end>"], _END, None, (_END,)

        def __call__(self, text: bytes) -> list[int]:
            return list(text)

    tokenizer = LLTokenizer(TokenizerWrapper(Bytes()))

    def compiled(schema: str, alphabet: str) -> Ask:
        grammar = LLMatcher.grammar_from_json_schema(schema, defaults={"whitespace_flexible": True})
        fresh = LLMatcher(tokenizer, grammar, log_level=0)
        if fresh.is_error():
            raise ValueError(fresh.get_error())

        def ask(text: str, locate: bool) -> Answer:
            nonlocal fresh
            tokens = list(text.encode())
            # Copies share a lexer, and take nothing once a text has used up its fuel.
            if locate or not (taken := (matcher := fresh.deep_copy()).try_consume_tokens(tokens)):
                fresh, taken = LLMatcher(tokenizer, grammar, log_level=0), 0
                # Slowly, as a server does: each mask brings new fuel.
                matcher = fresh.deep_copy()
                while taken < len(tokens) and matcher.compute_logit_bias()[tokens[taken]]:
                    taken += 1
                    matcher.consume_token(tokens[taken - 1])
            return Answer(taken == len(tokens) and matcher.is_accepting(), taken, matcher.get_error() or None)

        return ask

    return compiled


def _rust_matcher(pattern: str) -> Callable[[str], bool | None]:
    from pydantic_core import SchemaError, SchemaValidator, core_schema

    # Capturing groups would cost our matching gigabytes, and cost the index nothing.
    pattern = "^(?:" + _GROUP.sub(lambda found: found[1] or "(?:", pattern) + ")$"
    with suppress(SchemaError):
        return SchemaValidator(core_schema.str_schema(pattern=pattern)).isinstance_python
    # It is too large for pydantic-core. This one has no limit, but its `\w`, `\d` and `\s` agree only on ASCII.
    from jsonschema_rs import Draft4Validator, RegexOptions

    matches = Draft4Validator({"pattern": pattern}, pattern_options=RegexOptions(size_limit=1 << 40)).is_valid
    return lambda text: matches(text) if text.isascii() else None


def outlines() -> Compiler:
    """Its index can take minutes to build, so its pattern is matched instead, by the Rust library that it uses."""
    import regex
    from outlines_core import Index, Vocabulary, json_schema

    def compiled(schema: str, alphabet: str) -> Ask:
        pattern = json_schema.build_regex_from_schema(schema)
        # Behind a class that matches nothing, the index reads the pattern, and may refuse it, but builds no states.
        Index(rf"a|[^\s\S](?:{pattern})", Vocabulary(1, {b"a": [0]}))
        # Our own work waits for the first text, so that it is not taken for a hang of outlines'.
        backtracking, matcher = cache(lambda: regex.compile(pattern)), cache(lambda: _rust_matcher(pattern))

        def stop(text: str) -> int:
            def fails(length: int) -> bool:
                return not backtracking().fullmatch(text[:length], partial=True, timeout=0.1)

            return len(text[: bisect(range(1, len(text) + 1), False, key=fails)].encode())

        def ask(text: str, locate: bool) -> Answer:
            if (writable := matcher()(text)) is False and locate and len(pattern) <= _LONGEST_PATTERN:
                with suppress(regex.error, TimeoutError):
                    return Answer(False, stop(text))
            return Answer(writable)

        return ask

    return compiled


def lm_format_enforcer() -> Compiler:
    from lmformatenforcer import CharacterLevelParserConfig, JsonSchemaParser

    def compiled(schema: str, alphabet: str) -> Ask:
        # In use, its alphabet is the tokenizer's. Patterns are cached with the alphabet that they first met.
        config = CharacterLevelParserConfig()
        config.alphabet += alphabet
        JsonSchemaParser._Context.regex_parser_cache.clear()
        # The parser before each character of the last text, since probes have long beginnings in common.
        parsers, last = [JsonSchemaParser(json.loads(schema), config)], ""

        def ask(text: str, locate: bool) -> Answer:
            nonlocal last
            while not text.startswith(last[: len(parsers) - 1]):
                parsers.pop()
            last, error = text, None
            try:
                while (taken := len(parsers) - 1) < len(text) and text[taken] in parsers[-1].get_allowed_characters():
                    parsers.append(parsers[-1].add_character(text[taken]))
                if taken == len(text) and parsers[-1].can_end():
                    return Answer(True)
            except MemoryError:
                raise
            except Exception as raised:
                # It reads a member's schema only when a text comes to it.
                error = f"{type(raised).__name__}: {raised}"
            return Answer(False, len(text[: taken + bool(error)].encode()), error)

        return ask

    return compiled


def xgrammar() -> Compiler:
    from xgrammar import GrammarCompiler, GrammarMatcher, TokenizerInfo

    vocabulary = TokenizerInfo([*_BYTES, b"<end>"], stop_token_ids=[_END])
    compiler = GrammarCompiler(vocabulary, max_threads=1, cache_enabled=False)

    def compiled(schema: str, alphabet: str) -> Ask:
        grammar = compiler.compile_json_schema(schema, any_whitespace=True)

        def ask(text: str, locate: bool) -> Answer:
            matcher, tokens = GrammarMatcher(grammar), [*text.encode(), _END]
            stop = next((index for index, token in enumerate(tokens) if not matcher.accept_token(token)), None)
            return Answer(stop is None, stop)

        return ask

    return compiled


def adapter(dialect: str) -> Compiler:
    """A text can be written if the schema that `run --constrained` sends allows it."""
    from ..runner.dialects.adapt import for_answer
    from ..scoring.schema.strict import strict_schema

    def compiled(schema: str, alphabet: str) -> Ask:
        adapted = for_answer(json.loads(schema), dialect)
        if adapted.enforced == "none":
            raise ValueError(adapted.why_not)
        own, theirs = strict_schema(schema), strict_schema(json.dumps(adapted.schema))

        def broken(value: Json) -> set[object]:
            return set() if own.accepts(value, json.dumps(value)) else {one.identity for one in own.breaches(value)}

        def ask(text: str, locate: bool) -> Answer:
            sent = adapted.as_sent(value := json.loads(text))
            if violation := theirs.violation(sent, reply := json.dumps(sent)):
                return Answer(False, violation.path[int(adapted.is_boxed) :])
            # A null that stands for a member left out is taken away again, and with it whatever it breaks.
            restored = json.loads(adapted.restored(reply))
            return Answer(equal(restored, value) or broken(restored) == broken(value))

        return ask

    return compiled
