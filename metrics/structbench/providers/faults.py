"""Whose fault a failed request is, and so what to do about it."""

import json
import re
from collections.abc import Collection, Mapping
from typing import Literal, NamedTuple

from ..errors import InputError
from ..scoring.core.wording import clip

# retry: the server's, for now. row: this request cannot succeed. stop: none can. schema: the server will not follow
# this schema. adapt: the model takes a setting in another form. forbidden: refused, with no cause given.
# file: the server may take no PDFs.
Blame = Literal["retry", "row", "stop", "schema", "adapt", "forbidden", "file"]


class ApiError(Exception):
    """One request failed. Others may still succeed."""

    def __init__(self, message: str, blame: Blame = "retry", status: int | None = None, about: str = "") -> None:
        super().__init__(message)
        self.blame, self.status = blame, status
        # By blame: the advice, or the setting at fault.
        self.about = about
        self.wait: float | None = None


class FatalApiError(InputError):
    """No request will succeed: the key, the account, the model's name or the address is wrong."""


class _Rule(NamedTuple):
    """It applies if the status is among `statuses`, and a code or the wording matches. Any part may be left open."""

    blame: Blame
    statuses: Collection[int] = range(1000)
    codes: str = ""
    wording: str = ""
    about: str = ""
    # A type of part that the request must hold, and that the server has not yet been seen to take.
    part: str = ""


_WHERE = " (the key is read from {variable})"
_KEY = f"check the API key{_WHERE}"
_CREDIT = f"the account has no credit or quota; add some, and run the same command to go on{_WHERE}"
_MODEL = "check the model's name and the base URL, which usually ends in /v1"
_URL = "check the base URL, which usually ends in /v1"
_ACCESS = f"check that the API key may use this model{_WHERE}"
_VISION = "the tasks hold pictures or PDFs, so choose a model that takes pictures"
_BAD_REQUEST, _SERVER = (400, 422), range(500, 600)
_KEY_CODES = "invalid_api_key authentication_error unauthenticated api_key_invalid account_deactivated"
_CREDIT_CODES = "insufficient_quota billing_hard_limit_reached billing_not_active billing_error insufficient_balance"
_UNSUPPORTED = "unsupported|not support|unrecognized|unknown|not permitted|deprecated|only the default|instead"
_NO_QUOTA = "insufficient_quota|insufficient balance|exceeded your current quota(?!.*retry)"
_NO_CREDIT = "credit balance|insufficient (?:credit|funds|balance)|out of credit|usage limits"
_TOO_LONG = "context.(?:length|size|window)|too long|too large|max_tokens|maximum.{0,20}tokens"
_BAD_KEY = "api.key.{0,20}(?:not valid|invalid|expired)|(?:invalid|incorrect|missing) api.key"
_MISSING = r"\bmodel\b.{0,80}(?:not found|does not exist|not a valid|is not supported by any)"
_NOT_TAKEN = (*_BAD_REQUEST, 404, 415, 500, 501)
_NO_FILES = r"\bfiles?\b|\bpdf|content.{0,12}type|\bpart\b"
_NO_PICTURES = (
    r"not (?:a )?multi.?modal|(?:not|n't|no endpoints found that) (?:support|accept|take)\w* (?:\w+ )?(?:image|vision|multi.?modal|picture)"
    r"|(?:image|vision|modal)\w* (?:\w+ )?(?:is |are )?(?:not|only) (?:supported|enabled)"
    r"|required for image input|text.only|at most 0 image|unknown variant|content must be a string"
)

# The first that applies decides. Codes and statuses come first, and wording last.
_RULES = (
    _Rule("stop", codes=_KEY_CODES, about=_KEY),
    _Rule("stop", codes=_CREDIT_CODES, about=_CREDIT),
    _Rule("stop", codes="model_not_found model_not_supported model_decommissioned deploymentnotfound", about=_MODEL),
    _Rule("row", codes="context_length_exceeded exceed_context_size_error request_too_large string_above_max_length"),
    _Rule("row", codes="content_filter content_policy_violation invalid_prompt data_inspection_failed moderation"),
    _Rule("schema", _BAD_REQUEST, codes="invalid_json_schema invalid_function_parameters response_format"),
    _Rule("file", _NOT_TAKEN, wording=_NO_FILES, part="file"),
    _Rule("stop", _NOT_TAKEN, wording=_NO_PICTURES, about=_VISION, part="image_url"),
    _Rule("stop", (401,), about=_KEY),
    _Rule("stop", (402,), about=_CREDIT),
    _Rule("stop", (404,), about=_MODEL),
    _Rule("stop", (405,), about=_URL),
    _Rule("stop", (429,), wording=_NO_QUOTA, about=_CREDIT),
    _Rule("retry", (408, 409, 425, 429)),
    _Rule("row", (403,), wording="moderat|flagged|guardrail|safety|content.(?:policy|filter)"),
    _Rule("stop", (403,), wording=r"\bkey\b|permission|\baccess\b|region|country|credit", about=_ACCESS),
    _Rule("row", (403,), wording="content"),
    _Rule("forbidden", (403,), about=_ACCESS),
    _Rule("schema", (*_BAD_REQUEST, 500, 501), wording="schema|grammar|response_format"),
    _Rule("adapt", _BAD_REQUEST, wording=rf"^(?=.*(?:{_UNSUPPORTED})).*?\b(max_(?:completion_)?tokens|temperature)\b"),
    _Rule("row", _BAD_REQUEST, wording=f"{_TOO_LONG}|moderat|flagged"),
    _Rule("stop", _BAD_REQUEST, wording=_NO_CREDIT, about=_CREDIT),
    _Rule("stop", _BAD_REQUEST, wording=_BAD_KEY, about=_KEY),
    _Rule("stop", _BAD_REQUEST, wording=f"(?:invalid|unknown|no such|not a valid) model|{_MISSING}", about=_MODEL),
    # Ollama says only that the message has an invalid format.
    _Rule("file", (*_BAD_REQUEST, 415, 501), part="file"),
    _Rule("forbidden", (*_BAD_REQUEST, 415, 501), about=_VISION, part="image_url"),
    _Rule("retry", _SERVER),
    # Servers word their objections to a schema in too many ways to list.
    _Rule("schema", _BAD_REQUEST),
)
# What a message quotes may be the user's schema or the model's reply, and is no part of its cause. Settings' names are.
_QUOTED = re.compile(
    r"""[\[{]\s*\\?["'].*|(?<!\w)(["'`])(?!max_|temperature\1|response_format\1).*?\1|(?:propert|field|key )\w* \w+""",
    re.DOTALL,
)


def parsed(text: str) -> object:
    """A body as JSON, or else as it is."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def part_types(messages: object) -> set[str]:
    """Those of the parts in chat messages."""
    contents = (message.get("content") for message in messages) if isinstance(messages, list) else ()
    return {str(part.get("type")) for content in contents if isinstance(content, list) for part in content}


def blamed(status: int, body: object, constrained: bool = False, untried: Collection[str] = ()) -> ApiError:
    """For a response that is an error. Some come with the status 200, and have the real one as their code.

    `untried` are the types of the request's parts that the server has not yet taken.
    """
    first = body[0] if isinstance(body, list) and body else body
    given = first.get("error", first) if isinstance(first, dict) else first
    error = given if isinstance(given, dict) else {"message": given}
    shown = f"HTTP {status}: {clip(body if isinstance(body, str) else json.dumps(body, ensure_ascii=False), 2000)}"
    if status < 400:
        status = int(code) if (code := str(error.get("code"))).isdecimal() and 400 <= int(code) < 600 else 502
    codes = {str(error.get(key)).lower() for key in ("code", "type", "status", "param")}
    if isinstance(metadata := error.get("metadata"), dict) and "flagged_input" in metadata:
        codes.add("moderation")
    said = error.get("message") or error.get("detail") or ""
    cause = _QUOTED.sub(lambda quote: quote[0] if quote[0].startswith("key ") else " ", clip(str(said), 2000))
    if codes & {"unsupported_parameter", "unsupported_value"}:
        cause = f"{error.get('param') or ''} unsupported {cause}"
    for rule in (rule for rule in _RULES if not rule.part or rule.part in untried):
        worded = re.search(rule.wording, cause, re.IGNORECASE | re.DOTALL)
        if status not in rule.statuses or not worded or (rule.codes and codes.isdisjoint(rule.codes.split())):
            continue
        if rule.blame == "schema" and not constrained:
            return ApiError(shown, "retry" if status in _SERVER else "row", status)
        return ApiError(shown, rule.blame, status, worded[1] if rule.blame == "adapt" else rule.about)
    return ApiError(shown, "row", status)


def adapted(body: Mapping[str, object], settings: Collection[str]) -> dict[str, object]:
    """A request for a model that does not take these settings. The cap goes by its other name."""
    other_names = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
    renamed = {other_names[name]: body[name] for name in settings if name in other_names and name in body}
    return renamed | {name: value for name, value in body.items() if name not in settings}
