"""Whose fault a failed request is, and so what to do about it."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ..errors import InputError
from ..scoring.core.reply import NO_USAGE, Usage
from ..scoring.core.values import Json
from ..scoring.core.wording import clip
from ..scoring.parse.lookup import fields, records, word
from .completion import Body

Blame = Literal[
    "retry",  # The server's, for now.
    "row",  # This request cannot succeed.
    "stop",  # No request can.
    "model",  # The server could not parse what the model wrote.
    "schema",  # The server will not follow this schema.
    "maybe schema",  # A request with a schema was refused, and the refusal does not name it.
    "adapt",  # The model takes a setting in another form.
    "forbidden",  # Refused, with no cause given.
    "file",  # The server may take no PDFs.
]


@dataclass(eq=False)
class ApiError(Exception):
    """One request failed. Others may still succeed."""

    message: str
    blame: Blame = "retry"
    status: int | None = None
    # By blame: the advice, or the setting at fault.
    about: str = ""
    # The seconds after which the server wants to be asked again.
    wait: float | None = None
    # A reply that was withheld is paid for too.
    usage: Usage = NO_USAGE

    def __str__(self) -> str:
        return self.message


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
    # A field that the request must have.
    field: str = ""


_WHERE = " (the key is read from {variable})"
_KEY = f"check the API key{_WHERE}"
_CREDIT = f"the account has no credit or quota; add some, and run the same command to go on{_WHERE}"
_MODEL = "check the model's name and the base URL, which {ending}"
_URL = "check the base URL, which {ending}"
_WITHOUT_TOOLS = "To do without tools, pass --tools prompt, or --constrained in place of --tools answer"
_PARSER = f"start vLLM with --enable-auto-tool-choice and --tool-call-parser NAME. {_WITHOUT_TOOLS}"
_TOOLS = f"choose a model and a server that take tools (llama.cpp needs --jinja). {_WITHOUT_TOOLS}"
_MORE_TOKENS = "raise --max-tokens"
_ACCESS = f"check that the API key may use this model{_WHERE}"
_VISION = "the tasks hold pictures or PDFs, so choose a model that takes pictures"
_BAD_REQUEST, _SERVER = (400, 422), range(500, 600)
_KEY_CODES = "invalid_api_key authentication_error unauthenticated api_key_invalid account_deactivated"
_CREDIT_CODES = (
    "insufficient_quota billing_hard_limit_reached billing_not_active billing_error insufficient_balance per_day"
)
_UNSUPPORTED = "unsupported|not support|unrecognized|unknown|not permitted|deprecated|only the default|instead"
_NO_QUOTA = "insufficient_quota|insufficient balance|exceeded your current quota(?!.*retry)|credits are depleted"
_NO_CREDIT = "credit balance|insufficient (?:credit|funds|balance)|out of credit|usage limits"
_TOO_LONG = "context.(?:length|size|window)|too long|too large|max_tokens|maximum.{0,20}tokens"
_BAD_KEY = "api.key.{0,20}(?:not valid|invalid|expired)|(?:invalid|incorrect|missing) api.key"
_MISSING = r"\bmodel\b.{0,80}(?:not found|does not exist|not a valid|is not supported by any)"
_NO_TOOLS = r"requires --jinja|not support (?:tools|tool use|function call)|(?:tools|function calling) \w+ not (?:supported|enabled)"
_NOT_FORCED = r"tool.choice|forc\w+ (?:a )?(?:tool|function)|function.?calling.?(?:mode|config)"
_NO_TEMPERATURE = r"^(?!.*(?:range|between|than or equal|m..imum)).*\btemperature\b"
_UNPARSED = "does not match the expected .{0,40}format|failed to parse input at pos"
# `json_schema` and `responseJsonSchema` are names in the request, and some servers take no JSON schema at all.
_OF_SCHEMA = (
    r"^(?!.*(?:not support json schemas?\W*$|json schemas?(?: mode)? (?:is|are) not (?:supported|enabled)))"
    r".*(?:(?<!json_)(?<!json)schema|grammar)"
)
_OF_FORMAT = r"response.?(?:format|mime)|json.?(?:schema|mode)|output.(?:config|format)|text\.format|structured output"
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
    _Rule("row", codes="bio_policy misalignment_policy_violation image_content_policy_violation"),
    _Rule("stop", codes="failed_precondition", about=_ACCESS),
    _Rule("model", (500,), wording=_UNPARSED),
    _Rule("stop", _NOT_TAKEN, wording="--tool-call-parser|--enable-auto-tool-choice", about=_PARSER, field="tools"),
    _Rule("schema", _BAD_REQUEST, codes="invalid_json_schema invalid_function_parameters"),
    _Rule("adapt", (*_BAD_REQUEST, 404), wording=_NOT_FORCED, about="tool_choice", field="tool_choice"),
    _Rule("stop", _NOT_TAKEN, wording=_NO_TOOLS, about=_TOOLS, field="tools"),
    _Rule("file", _NOT_TAKEN, wording=_NO_FILES, part="file"),
    _Rule("stop", _NOT_TAKEN, wording=_NO_PICTURES, about=_VISION, part="image_url"),
    _Rule("stop", (401,), about=_KEY),
    _Rule("stop", (402,), about=_CREDIT),
    _Rule("stop", (404,), about=_MODEL),
    _Rule("stop", (405,), about=_URL),
    _Rule("retry", (429,), codes="retry_info"),
    _Rule("stop", (429,), wording=_NO_QUOTA, about=_CREDIT),
    _Rule("retry", (408, 409, 425, 429)),
    _Rule("row", (403,), wording="moderat|flagged|guardrail|safety|content.(?:policy|filter)"),
    _Rule("stop", (403,), wording=r"\bkey\b|permission|\baccess\b|region|country|credit", about=_ACCESS),
    _Rule("row", (403,), wording="content"),
    _Rule("forbidden", (403,), about=_ACCESS),
    _Rule("schema", (*_BAD_REQUEST, 500, 501), wording=_OF_SCHEMA),
    _Rule("stop", _BAD_REQUEST, wording="max_tokens.? must be greater than", about=_MORE_TOKENS),
    _Rule("adapt", _BAD_REQUEST, wording=rf"^(?=.*(?:{_UNSUPPORTED})).*?\b(max_(?:completion_)?tokens)\b"),
    _Rule("adapt", _BAD_REQUEST, wording=_NO_TEMPERATURE, about="temperature", field="temperature"),
    _Rule("row", _BAD_REQUEST, wording=f"{_TOO_LONG}|moderat|flagged|content.filter"),
    _Rule("stop", _BAD_REQUEST, wording=_NO_CREDIT, about=_CREDIT),
    _Rule("stop", _BAD_REQUEST, wording=_BAD_KEY, about=_KEY),
    _Rule("stop", _BAD_REQUEST, wording=f"(?:invalid|unknown|no such|not a valid) model|{_MISSING}", about=_MODEL),
    _Rule("maybe schema", (*_BAD_REQUEST, 500, 501), wording=_OF_FORMAT, field="response_format"),
    # Ollama says only that the message has an invalid format.
    _Rule("file", (*_BAD_REQUEST, 415, 501), part="file"),
    _Rule("forbidden", (*_BAD_REQUEST, 415, 501), about=_VISION, part="image_url"),
    _Rule("retry", _SERVER),
    # Servers word their objections to a schema in too many ways to list.
    _Rule("maybe schema", _BAD_REQUEST),
)
# What a message quotes may be the user's schema or the model's reply, and is no part of its cause. Settings' names are.
_QUOTED = re.compile(
    r"""[\[{]\s*\\?["'].*|(?<!\w)(["'`])(?!max_|(?:temperature|response_format|tool_choice)\1).*?\1|(?:propert|field|key )\w* \w+""",
    re.DOTALL,
)


def parsed(text: str) -> Json:
    """A body as JSON, or else as it is."""
    try:
        value: Json = json.loads(text)
    except (ValueError, RecursionError):
        return text
    return value


def part_types(messages: object) -> set[str]:
    """Those of the parts in chat messages."""
    contents = (message.get("content") for message in messages) if isinstance(messages, list) else ()
    return {str(part.get("type")) for content in contents if isinstance(content, list) for part in content}


def names_schema(error: str) -> bool:
    """For the text of an error that a run's file holds."""
    return bool(re.search(_OF_SCHEMA, error, re.IGNORECASE) or "invalid_json_schema" in error)


def _codes(error: Body) -> set[str]:
    codes = {str(error.get(key)).lower() for key in ("code", "type", "status", "param")}
    if "flagged_input" in fields(error.get("metadata")):
        codes.add("moderation")
    # Google words a limit for the minute as it does one for the day, and tells them apart in the details.
    for detail in records(error.get("details")):
        codes.add(str(detail.get("reason")).lower())
        codes.update(["retry_info"] if "retry_delay" in detail else ())
        codes.update("per_day" for one in records(detail.get("violations")) if "PerDay" in str(one.get("quota_id")))
    return codes


def _delay(error: Body) -> float | None:
    delays = (
        re.fullmatch(r"(\d+(?:\.\d+)?)s", word(one, "retry_delay") or "") for one in records(error.get("details"))
    )
    return next((float(delay[1]) for delay in delays if delay), None)


def blamed(status: int, content: object, request: Body, untried: Collection[str] = ()) -> ApiError:
    """For a response that is an error. Some come with the status 200, and have the real one as their code.

    `untried` are the types of the request's parts that the server has not yet taken. The message is left to the caller.
    """
    first = content[0] if isinstance(content, list) and content else content
    given = first.get("error", first) if isinstance(first, dict) else first
    error = given if isinstance(given, dict) else {"message": given}
    if status < 400:
        status = int(code) if (code := str(error.get("code"))).isdecimal() and 400 <= int(code) < 600 else 502
    codes, said = _codes(error), error.get("message") or error.get("detail") or ""
    cause = _QUOTED.sub(lambda quote: quote[0] if quote[0].startswith("key ") else " ", clip(str(said), 2000))
    if codes & {"unsupported_parameter", "unsupported_value"}:
        cause = f"{error.get('param') or ''} unsupported {cause}"
    for rule in _RULES:
        if (rule.part and rule.part not in untried) or (rule.field and request.get(rule.field) is None):
            continue
        worded = re.search(rule.wording, cause, re.IGNORECASE | re.DOTALL)
        if status not in rule.statuses or not worded or (rule.codes and codes.isdisjoint(rule.codes.split())):
            continue
        if rule.blame in ("schema", "maybe schema") and not (
            request.get("response_format") or request.get("tool_choice")
        ):
            return ApiError("", "retry" if status in _SERVER else "row", status)
        about = worded[1].lower() if rule.blame == "adapt" and not rule.about else rule.about
        return ApiError("", rule.blame, status, about, _delay(error))
    return ApiError("", "row", status)
