"""The responses of each provider's API, and of its SDK, which has the same fields."""

from collections.abc import Callable
from itertools import groupby
from typing import NamedTuple

from ..core.reply import Reply, Turn
from ..core.wording import clip
from .lookup import Fields, fields, first_of, pick, records, word
from .messages import ended, finish_in, is_message, is_own, is_users, of_chat, of_message, of_parts


class ResponseShape(NamedTuple):
    # A record is of this shape if it has all these keys, and `fits`. Keys are in snake case, however they were written.
    keys: set[str]
    read: Callable[[Fields], list[Reply]]
    fits: Callable[[Fields], object] = bool


# Groq answers with these codes when it cannot parse what the model wrote, which it sends along.
_MODELS_FAULTS = ("json_validate_failed", "tool_use_failed", "output_parse_failed")
_RESULT_STEPS = ("function_call_output", "custom_tool_call_output", "function_result")
# A key that tells each type of step from a record in an answer.
_TELLING = {"message": "role", "function_call": "arguments", "tool_use": "input", "thinking": "signature"}


def of_error(body: Fields) -> list[Reply]:
    if word(body, "error.code") in _MODELS_FAULTS:
        return [Reply(word(body, "error.failed_generation") or "", finish="stop")]
    cause = pick(body, "error.message", "error", "Error.Message", "message")
    return [Reply(error=f"the provider answered with an error: {clip(str(cause), 300)}")]


def _is_error(body: Fields) -> bool:
    """An answer may be about an error too, so only the providers' own envelopes count."""
    error = fields(body["error"])
    if not body.keys() <= {"error", "type", "request_id", "user_id"} or not word(error, "message"):
        return False
    if isinstance(code := error.get("code"), int):
        is_google = (word(error, "status") or "").isupper()
        if is_google or "metadata" in error or code in (402, 408, 429) or 500 <= code < 600:
            return True
    return (word(error, "type") or "").endswith("_error") or "param" in error or "failed_generation" in error


def of_choice(choice: Fields) -> Reply:
    if choice.get("error"):
        return of_error(choice)[0]
    message = fields(choice.get("message"))
    reply = ended(of_message(message or {"content": choice.get("text")}), finish_in(choice))
    if not (message or "text" in choice or reply.error):
        raise ValueError("the response has a choice with no message; pass it whole, and join a stream first")
    # Null content is a reply only if the model chose it.
    is_blank = not (reply.text or reply.calls or reply.reasoning or reply.cut_off or reply.error)
    if is_blank and message and message.get("content") is None:
        return reply._replace(error=f"the reply has no content (finish_reason {reply.finish})")
    return reply


def _of_completion(body: Fields) -> list[Reply]:
    return list(map(of_choice, records(body["choices"]))) or of_error({"message": "it has no choices", **body})


def _is_completion(body: Fields) -> bool:
    first = first_of(body["choices"])
    is_choice = "finish_reason" in first and bool(first.keys() & {"message", "text", "delta", "index"})
    return is_choice or "completion" in (word(body, "object") or "") or _has_message(first)


def _has_message(body: Fields) -> bool:
    """Beside a finish reason, a message needs no role."""
    message = fields(body.get("message"))
    return is_message(message, needs_role=finish_in(body) is None) and is_own(message)


def are_steps(steps: list[Fields]) -> bool:
    """Whether a list is the output of the Responses API, or the content of one of Anthropic's messages."""
    kinds = [word(step, "type") or "" for step in steps]
    return all(kinds) and any(_TELLING.get(kind) in step for kind, step in zip(kinds, steps, strict=True))


def _of_output(steps: list[Fields]) -> Reply:
    """Of several messages, the last that is no commentary is the answer."""
    reply = of_parts(steps)
    messages = [step for step in steps if word(step, "type") == "message" and is_own(step)]
    answers = [step for step in messages if word(step, "phase") != "commentary"] or (messages if reply.calls else [])
    return reply._replace(text=of_message(answers[-1]).text) if answers else reply


def of_steps(steps: list[Fields]) -> Reply:
    """What follows the last input, with the turn that it ends."""
    asked = [n for n, step in enumerate(steps) if is_users(step) or word(step, "type") == "user_input"]
    start = asked[-1] + 1 if asked else 0
    runs = groupby(steps[start:], lambda step: word(step, "type") in _RESULT_STEPS)
    said = [_of_output(list(run)) for is_result, run in runs if not is_result]
    reply = said[-1] if said and word(steps[-1], "type") not in _RESULT_STEPS else Reply()
    return reply._replace(turn=Turn(tuple(said), start > 0)) if said and (start or said != [reply]) else reply


def _of_run(body: Fields) -> list[Reply]:
    """OpenAI's Responses API and Gemini's Interactions API both give a list of steps beside a status."""
    reply = ended(of_steps(records(pick(body, "output", "steps", "outputs"))), finish_in(body) or word(body, "status"))
    return [reply._replace(error=of_error(body)[0].error) if body.get("error") else reply]


def _is_run(body: Fields) -> bool:
    if word(body, "object") in ("response", "interaction"):
        return True
    is_interaction = any(word(step, "type") == "model_output" for step in records(body.get("steps")))
    is_billed = "status" in body and "total_input_tokens" in fields(body.get("usage"))
    is_listed = {"id", "status", "model"} <= body.keys() and "type" in first_of(pick(body, "steps", "outputs"))
    return is_interaction or is_billed or is_listed or are_steps(records(body.get("output")))


def _of_candidate(candidate: Fields, history: object = None) -> Reply:
    reply = ended(of_chat([*records(history), fields(candidate.get("content"))]), finish_in(candidate))
    # `OTHER` names no cause, so it is the provider's doing only where nothing came.
    is_withheld = reply.finish == "other" and not (reply.text or reply.calls)
    return reply._replace(error="the server gave no reply (finish_reason OTHER)") if is_withheld else reply


def _of_gemini(body: Fields) -> list[Reply]:
    history = body.get("automatic_function_calling_history")
    return [_of_candidate(one, history) for one in records(body.get("candidates"))] or [
        ended(Reply(), "content_filter")
    ]


def _is_candidate(body: Fields) -> bool:
    content = fields(body.get("content"))
    return ("parts" in content and is_message(content)) or body.keys() >= {"finish_reason", "safety_ratings"}


def _is_gemini(body: Fields) -> bool:
    return "finish_reason" in (first := first_of(body["candidates"])) or _is_candidate(first)


def _of_bedrock(body: Fields) -> list[Reply]:
    return [ended(of_message(fields(pick(body, "output.message"))), finish_in(body))]


API_SHAPES = (
    # Chat completions, LiteLLM; OpenAI's Responses, Gemini's Interactions
    ResponseShape({"choices"}, _of_completion, _is_completion),
    ResponseShape({"output"}, _of_run, _is_run),
    ResponseShape({"status"}, _of_run, _is_run),
    # Gemini, Bedrock's Converse, Cohere v1, Ollama's generate
    ResponseShape({"candidates"}, _of_gemini, _is_gemini),
    ResponseShape({"prompt_feedback"}, _of_gemini, lambda body: fields(body["prompt_feedback"])),
    ResponseShape(set(), lambda body: [_of_candidate(body)], _is_candidate),
    ResponseShape({"output"}, _of_bedrock, lambda body: _has_message({**body, **fields(body["output"])})),
    ResponseShape({"text", "generation_id"}, lambda body: [of_message({**body, "content": body["text"]})]),
    ResponseShape({"response", "done", "model"}, lambda body: [of_message({**body, "content": body["response"]})]),
    # One choice by itself, Cohere v2, Ollama's chat
    ResponseShape({"message"}, lambda body: [of_choice(body)], _has_message),
    ResponseShape({"text", "finish_reason", "index"}, lambda body: [of_choice(body)]),
    # The errors of most providers, of vLLM and of boto3
    ResponseShape({"error"}, of_error, _is_error),
    ResponseShape({"object", "message"}, of_error, lambda body: word(body, "object") == "error"),
    ResponseShape({"Error", "Response_metadata"}, of_error),
)
