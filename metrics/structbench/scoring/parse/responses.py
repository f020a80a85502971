"""The one reader of whatever is passed as a reply: text, chat messages, a response or a parsed answer."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from enum import Enum
from functools import reduce
from typing import Any

from ..core.objects import json_text
from ..core.reply import NO_USAGE, Reply, Turn, Usage
from ..core.values import is_null
from ..core.wording import clip
from .api_responses import API_SHAPES, ResponseShape, are_steps, of_choice, of_error, of_steps
from .lookup import Fields, fields, first_of, listed, pick, records, word
from .messages import ended, finish_in, is_message, of_chat, of_message, read_call, read_usage, usage_in

_PIPELINE_KEYS = {"generated_text", "input_text", "details"}
# Text that holds an answer of its own, as opposed to the value of one field.
_HOLDS_ANSWER = re.compile(r"""\A\s*+\[\s*+(?:["\d\[\]]|\w+\()|\{\s*+["'}]|```|<(?:\||think>|tool_call>|function=)""")


def _charged(replies: list[Reply], usage: Usage) -> list[Reply]:
    """What one request cost is counted once, with its first choice."""
    return [reply._replace(usage=NO_USAGE if number else usage) for number, reply in enumerate(replies)]


def _of_agent(body: Fields) -> list[Reply]:
    """An agent gives its parsed answer, if it was asked for one, beside what it said. LlamaIndex lists its calls."""
    said = read_replies(pick(body, "messages", "response"))[0]
    calls = tuple(map(read_call, listed(body.get("tool_calls"))))
    reply = _answer(parsed) if (parsed := body.get("structured_response")) else said
    return [reply._replace(turn=said.turn or Turn((said._replace(calls=calls or said.calls),)))]


def _of_engine(body: Fields) -> list[Reply]:
    """LlamaIndex's `sources` mix the model's calls with the engine's own look-ups."""
    return [_answer(body["response"])._replace(turn=Turn(()) if body.get("sources") else None)]


def _of_vllm(body: Fields) -> list[Reply]:
    outputs = records(body["outputs"])
    written = sum(len(listed(output.get("token_ids"))) for output in outputs)
    usage = Usage(len(listed(body.get("prompt_token_ids"))) or None, written or None)
    return _charged(list(map(of_choice, outputs)), usage)


def _of_pipeline(body: Fields) -> list[Reply]:
    return [ended(read_replies(body["generated_text"])[0], word(body, "details.finish_reason"))]


def _of_generation(body: Fields) -> list[Reply]:
    return [ended(read_replies(pick(body, "message", "text"))[0], finish_in(fields(body["generation_info"])))]


def _of_generations(body: Fields) -> list[Reply]:
    """LangChain gives every generation's message the whole request's token counts."""
    first, *others = listed(body["generations"])
    if listed(first) and others:
        raise ValueError(f"this LLMResult answers {len(others) + 1} prompts; pass each of its generations as a reply")
    replies = read_replies(listed(first) or [first, *others])
    usage = read_usage(pick(body, "llm_output.token_usage"))
    return _charged(replies, replies[0].usage if usage == NO_USAGE else usage)


def _of_llama_index(body: Fields) -> list[Reply]:
    """Only `raw`, the provider's own response, says why the reply ended."""
    reply = of_message(fields(body.get("message")) or {"content": body.get("text")})
    raw = (_of_shape(fields(body["raw"])) or [Reply(usage=read_usage(body["additional_kwargs"]))])[0]
    return [ended(reply._replace(usage=raw.usage), raw.finish)]


def _dspy_answer(outputs: dict[str, object]) -> Reply:
    """The output fields are the answer, unless there is only one and it holds a whole answer."""
    answer = {key: value for key, value in outputs.items() if key not in ("reasoning", "trajectory")} or outputs
    only = next(iter(answer.values())) if len(answer) == 1 else None
    is_whole = _HOLDS_ANSWER.search(only) if isinstance(only, str) else fields(only) and not isinstance(only, Enum)
    return _answer(only if is_whole else answer)


def _of_dspy(body: Fields) -> list[Reply]:
    columns, store = pick(body, "_completions._completions"), body["_store"]
    samples = [store] if isinstance(store, dict) else []
    if isinstance(columns, dict) and len(each := list(zip(*map(listed, columns.values()), strict=True))) > 1:
        samples = [dict(zip(columns, values, strict=True)) for values in each]
    usage = reduce(Usage.plus, map(read_usage, fields(body.get("_lm_usage")).values()), NO_USAGE)
    return _charged(list(map(_dspy_answer, samples)), usage)


def _of_agent_run(body: Fields) -> list[Reply]:
    start = pick(body, "new_message_index", "_new_message_index")
    said = of_chat(records(pick(body, "messages", "_state.message_history"))[start if isinstance(start, int) else 0 :])
    return [ended(_answer(body["output"]), said.finish)._replace(turn=said.turn)]


def _saved_message(record: Fields) -> Fields:
    """LangChain's `dumpd` and `message_to_dict` each put a message inside another dict."""
    if "lc" in record and word(record, "type") == "constructor":
        return {"additional_kwargs": {}, **fields(record.get("kwargs"))}
    return fields(record["data"]) if pick(record, "data.additional_kwargs") is not None else {}


def _is_lone_message(body: Fields) -> bool:
    """With no role and nothing but text, it is a message only if that text holds an answer."""
    is_bare = body.keys() <= {"content", "reasoning", "thinking"} and not listed(body.get("content"))
    return is_message(body) and not (is_bare and not _HOLDS_ANSWER.search(word(body, "content") or ""))


def _is_text_block(part: Fields) -> bool:
    is_bare = part.keys() == {"type", "text"} and _HOLDS_ANSWER.search(word(part, "text") or "")
    return word(part, "type") == "text" and bool(is_bare or part.keys() >= {"text", "citations"})


def _inner_has(key: str, *inner: str) -> Callable[[Fields], bool]:
    """Whether the first of the records under this key has all the inner keys."""
    return lambda body: first_of(body[key]).keys() >= set(inner)


# The first that fits is taken. A framework's object may hold a provider's, so frameworks come first.
SHAPES = (
    # vLLM, transformers, DSPy and pydantic-ai
    ResponseShape({"outputs"}, _of_vllm, _inner_has("outputs", "text", "finish_reason")),
    ResponseShape({"generated_text"}, _of_pipeline, lambda body: body.keys() <= _PIPELINE_KEYS),
    ResponseShape({"_store", "_completions"}, _of_dspy),
    ResponseShape({"output", "_state"}, _of_agent_run),
    ResponseShape({"output", "new_message_index"}, _of_agent_run),
    # LangChain
    ResponseShape({"raw", "parsed", "parsing_error"}, lambda body: read_replies(body["raw"])),
    ResponseShape({"type"}, lambda body: read_replies(_saved_message(body)), _saved_message),
    ResponseShape({"generations", "llm_output"}, _of_generations, lambda body: listed(body["generations"])),
    ResponseShape({"text", "generation_info"}, _of_generation),
    ResponseShape({"messages"}, _of_agent, _inner_has("messages", "additional_kwargs")),
    # LlamaIndex
    ResponseShape({"raw", "delta", "additional_kwargs"}, _of_llama_index),
    ResponseShape({"response", "current_agent_name"}, _of_agent),
    ResponseShape({"response", "source_nodes"}, _of_engine),
    *API_SHAPES,
    # Any chat message, which is also what Anthropic's API sends
    ResponseShape(set(), lambda body: [of_message(body)], _is_lone_message),
)


def _of_shape(body: Fields) -> list[Reply] | None:
    for shape in SHAPES:
        if body.keys() >= shape.keys and shape.fits(body):
            replies, usage = shape.read(body), usage_in(body)
            return replies if usage == NO_USAGE else _charged(replies, usage)
    return None


def _of_list(items: list[object]) -> list[Reply] | None:
    """A conversation, the steps of one response, or several responses to one prompt."""
    each = [_saved_message(record) or record for record in map(fields, items)]
    if all(map(is_message, each)) and (len(each) == 1 or any(is_message(one, needs_role=True) for one in each)):
        return [of_chat(each)]
    steps = [{"type": "message", **one} if is_message(one, needs_role=True) else one for one in each]
    if are_steps(steps) or all(map(_is_text_block, each)):
        return [of_steps(steps)]
    if len(each) == 2 and hasattr(items[0], "_raw_response") and _of_shape(each[1]):
        # From Instructor's `create_with_completion`.
        return read_replies(items[0])
    replies: list[Reply] = []
    for record in each:
        if is_message(record) or not (found := _of_shape(record)):
            return None
        replies += found
    if replies[-1].finish and not (replies[0].finish or replies[0].error):
        raise ValueError("this is a list of the pieces of a stream; join them, or ask without streaming")
    return replies


def _recognised(value: object) -> list[Reply] | None:
    try:
        return _of_list(items) if (items := listed(value)) else _of_shape(fields(value))
    except RecursionError:
        raise ValueError("the response is nested too deeply to be read; pass the model's text") from None


def _are_token_ids(value: object) -> bool:
    """An array of integers, by itself or as a tokenizer, `generate` or a pipeline gives it."""
    if not isinstance(value, Mapping):
        return "int" in str(getattr(value, "dtype", ""))
    return "generated_token_ids" in value or any(_are_token_ids(value.get(key)) for key in ("sequences", "input_ids"))


def _answer(value: object) -> Reply:
    if isinstance(value, str) or value is None:
        return Reply(value or "")
    # Instructor keeps the provider's response on the answer that it parsed.
    raw = _recognised(getattr(value, "_raw_response", None))
    return Reply(json_text(value), usage=raw[0].usage if raw else NO_USAGE, parsed=True)


def read_replies(value: object) -> list[Reply]:
    """One reply for each choice of a response. Data that is no message or response is an answer, already parsed.

    Raises ValueError for what can be neither, such as token ids.
    """
    if isinstance(value, str):
        return [Reply(value)]
    if isinstance(value, Reply):
        return [value]
    if is_null(value):
        return [Reply()]
    if _are_token_ids(value) or any(map(_are_token_ids, listed(value)[:1])):
        raise ValueError("this is an array of token ids; decode it first, as with tokenizer.batch_decode")
    if replies := _recognised(value):
        return replies
    is_model = not isinstance(value, type) and (hasattr(value, "model_dump") or is_dataclass(value))
    if is_model or isinstance(value, Mapping | list | tuple) or (hasattr(value, "ndim") and value.ndim > 0):
        return [_answer(value)]
    raise ValueError(
        "a reply must be a string, None, a list of chat messages, a provider's response or a parsed answer, "
        f"not this {type(value).__name__}; pass the model's text as it was written"
    )


def read_response(body: object) -> list[Reply]:
    """For what is known to come from a provider, and so is never an answer. It raises nothing: a fault is `error`."""
    with suppress(ValueError):
        if replies := _recognised(body):
            return replies
    if (record := fields(body)).get("error") or record.get("message"):
        return of_error(record)
    return [Reply(error=f"the response holds no reply of a model: {clip(str(body), 200)}")]


def as_message(reply: Reply) -> dict[str, Any]:
    """A reply as an assistant's message of OpenAI's chat API."""
    calls = []
    for number, call in enumerate(reply.calls):
        function = {"name": call.name, "arguments": call.arguments}
        calls.append({"id": call.id or f"call{number:05}", "type": "function", "function": function})
    return {"role": "assistant", "content": reply.text} | ({"tool_calls": calls} if calls else {})
