"""Read one chat message, in the spelling of any provider or framework: its text, calls, ending and token counts."""

from collections.abc import Iterable, Mapping

from ..core.objects import json_text
from ..core.reply import Reply, ToolCall, Turn, Usage
from .lookup import Fields, fields, first_of, listed, pick, records, snake_case, word

# Each of our words for why a reply ended, with the providers' words for it.
_FINISHES = {
    "stop": "end_turn stop_sequence complete completed eos eos_token",
    "length": "max_tokens max_output_tokens model_length model_context_window_exceeded error_limit incomplete "
    "budget_exceeded",
    "tool_calls": "tool_use tool_call function_call requires_action",
    "malformed_call": "malformed_function_call malformed_tool_use unexpected_tool_call too_many_tool_calls "
    "malformed_response schema_enforcement_failed",
    "content_filter": "safety recitation blocklist prohibited_content spii model_armor image_safety refusal "
    "language escalation image_recitation pup_limited_disabled image_prohibited_content guardrail_intervened content_filtered error_toxic sensitive",
    "error": "failed cancelled user_cancel timeout abort aborted insufficient_system_resource network_error "
    "pause_turn in_progress queued requires_continuation continuation missing_thought_signature reasoning_deadline_exceeded",
}
_OUR_WORD = {word: ours for ours, words in _FINISHES.items() for word in words.split()}
_PROVIDERS_FAULTS = {
    "content_filter": "the provider's content filter withheld the reply",
    "error": "the server broke off the reply",
}

# Each figure in every provider's names. Some count cached input and reasoning apart, so a `+` adds them.
_FIGURES = (
    "prompt_tokens prompt_token_count total_input_tokens prompt_eval_count "
    "input_tokens+cache_read_input_tokens+cache_creation_input_tokens+cache_write_input_tokens",
    "completion_tokens output_tokens eval_count "
    "candidates_token_count+thoughts_token_count total_output_tokens+total_thought_tokens",
    "latency",
    "cost estimated_cost total_cost",
)
_USAGE_PLACES = ("usage_metadata", "usage", "meta", "_state.usage", "response_metadata.token_usage")
_SUMS = [[names.split("+") for names in figure.split()] for figure in _FIGURES]
_USAGE_NAMES = frozenset(name for figure in _SUMS for names in figure for name in names)

_OWN_ROLES = (None, "assistant", "model", "ai", "AIMessageChunk", "chatbot", "response")
_ROLES = (*_OWN_ROLES[1:], "system", "developer", "user", "human", "tool", "function", "request")
_BODY = frozenset({"content", "tool_calls", "function_call", "parts", "blocks", "refusal"})
_MESSAGE_KEYS = _BODY | {"role", "reasoning", "reasoning_content", "thinking"}
ARGUMENT_KEYS = ("arguments", "input", "args", "parameters")
_CALL_PARTS = ("tool_use", "function_call", "tool_call", "tool-call", "invalid_tool_call", "custom_tool_call")
_THOUGHT_PARTS = ("thinking", "reasoning", "thought", "reasoning_content")
_RESULT_PARTS = {"tool_result", "tool-return", "retry-prompt", "function_response"}
# How pydantic-ai and LangChain respond to a call that only hands over the agent's answer.
_TAKEN = ("Final result processed.", "Returning structured response:")
_TEXT_KEYS = ("text", "thinking", "reasoning", "reasoning_text", "refusal", "content", "summary")


def ended(reply: Reply, why: object) -> Reply:
    """The reply with any provider's word for why it ended, and with an error if that was the provider's doing."""
    if not (given := str(getattr(why, "value", why) or "")):
        return reply
    finish = _OUR_WORD.get(given.lower(), given.lower())
    fault = _PROVIDERS_FAULTS.get(finish)
    return reply._replace(finish=finish, error=fault and f"{fault} (finish_reason {given})")


def finish_in(record: Fields) -> str | None:
    return word(record, "finish_reason", "stop_reason", "done_reason", "incomplete_details.reason")


def _amount(value: object) -> float | None:
    try:
        amount = float(str(value).replace(",", "."))
    except ValueError:
        return None
    return amount if 0 <= amount < 1e15 else None


def has_usage(names: Iterable[str]) -> bool:
    """Whether `read_usage` would find a figure in a record with these keys."""
    return not _USAGE_NAMES.isdisjoint(map(snake_case, names))


def read_usage(figures: object) -> Usage:
    """Token counts, latency and cost. What cannot be read is not known, and no reason to lose a reply."""
    record = fields(figures)
    record = fields(record.get("billed_units")) or record
    given = _USAGE_NAMES.intersection(record)
    known = {name: amount for name in given if (amount := _amount(record[name])) is not None}
    asked, written, latency, cost = (
        next((sum(known.get(name, 0) for name in names) for names in figure if known.keys() & names), None)
        for figure in _SUMS
    )
    if asked is not None and (total := _amount(pick(record, "total_tokens", "total_token_count"))):
        # Some count reasoning only in the total, where Gemini also counts what its own tools gave the model.
        from_tools = _amount(pick(record, "tool_use_prompt_token_count", "total_tool_use_tokens")) or 0
        written = max(written or 0, total - asked - from_tools)
    return Usage(None if asked is None else int(asked), None if written is None else int(written), latency, cost)


def usage_in(body: Fields) -> Usage:
    return read_usage(pick(body, *_USAGE_PLACES) or body)


def read_call(value: object) -> ToolCall:
    """A call in the shape of any provider. One that has no name gets an empty one."""
    if not (outer := fields(value)):
        return ToolCall("", json_text(value))
    call = fields(pick(outer, "function", "function_call", "tool_use", "custom")) or outer
    arguments = pick(call, *ARGUMENT_KEYS, "tool_kwargs", "tool_input", "action_input")
    text = arguments if isinstance(arguments, str) else json_text({} if arguments is None else arguments)
    name = word(call, "name", "tool_name", "tool", "function", "action") or ""
    return ToolCall(name, text, word({**call, **outer}, "call_id", "tool_call_id", "tool_use_id", "id"))


def _words(value: object) -> str:
    """All the text in a part, which may hold parts of its own."""
    if isinstance(value, str):
        return value
    part = fields(value)
    inner = (part[key] for key in _TEXT_KEYS if part.get(key))
    return _words(next(inner, "")) if part else "".join(map(_words, listed(value)))


def of_parts(parts: Iterable[object]) -> Reply:
    """Tools that the provider ran itself, their results and pictures are no part of the reply."""
    text, calls, reasoning = [], [], []
    for given in parts:
        part = {"text": given} if isinstance(given, str) else fields(given)
        kind = word(part, "type", "block_type", "part_kind", "tool_use.type")
        if not part and not isinstance(given, Mapping):
            raise ValueError(f"a chat message's content must be text or a list of parts, not {type(given).__name__}")
        if kind in _CALL_PARTS or (kind is None and pick(part, "function_call", "tool_use")):
            calls.append(read_call(part))
        elif kind in _THOUGHT_PARTS or part.get("thought") or part.get("reasoning_content"):
            reasoning.append(_words(part.get("reasoning_content") or part))
        elif kind in (None, "text", "output_text", "refusal", "model_output"):
            text.append(_words(part.get("citations_content") or part))
    return Reply("".join(text), tuple(calls), reasoning="".join(reasoning))


def _role(message: Fields) -> str | None:
    """LangChain keeps the role in `type`, and pydantic-ai in `kind`."""
    if role := word(message, "role"):
        return role
    if "parts" in message and ("part_kind" in first_of(message["parts"]) or "model_name" in message):
        return word(message, "kind")
    kind = word(message, "type")
    return kind if kind == "ai" or "additional_kwargs" in message else None


def is_own(message: Fields) -> bool:
    return _role(message) in _OWN_ROLES


def is_users(message: Fields) -> bool:
    """Some providers send a tool's result in the user's name."""
    content = pick(message, "content", "parts", "blocks")
    results = [_RESULT_PARTS & {word(part, "type", "part_kind"), *filter(part.get, part)} for part in records(content)]
    is_result = all(results) if results else isinstance(content, str) and content.startswith("<tool_response>")
    return _role(message) in ("user", "human", "request") and not is_result


def is_message(record: Fields, needs_role: bool = False) -> bool:
    """Whether a dict is a chat message, as opposed to an answer that has a key such as `content` or `role`."""
    has_body = not _BODY.isdisjoint(record)
    if (role := _role(record)) in _ROLES:
        return has_body or record.keys() == {"role"}
    if needs_role or role or not has_body or not record.keys() <= _MESSAGE_KEYS:
        return False
    if parts := listed(pick(record, "content", "parts", "blocks")):
        return any(fields(part).keys() & {"text", "function_call"} for part in parts)
    return record.keys().isdisjoint(("parts", "blocks")) and isinstance(record.get("content"), str | None)


def of_message(message: Fields) -> Reply:
    if not is_own(message):
        return Reply()
    content = pick(message, "content", "parts", "blocks")
    if isinstance(content, Mapping):
        raise ValueError("a chat message's content must be text or a list of parts, not dict")
    is_list = isinstance(content, list | tuple) or hasattr(content, "tolist")
    said = of_parts(listed(content) if is_list or content is None else [content])
    extra = fields(message.get("additional_kwargs"))
    beside = [*listed(message.get("tool_calls")), *listed(message.get("invalid_tool_calls"))]
    # Some libraries list each call in two places. Some servers fill in a blank `function_call`.
    calls = tuple(map(read_call, beside)) or said.calls or tuple(map(read_call, listed(extra.get("tool_calls"))))
    message = {**extra, **message}
    if not calls and (legacy := fields(message.get("function_call"))) and any(legacy.values()):
        calls = (read_call(legacy),)
    thought = _words(pick(message, "reasoning_content", "reasoning", "thinking", "tool_plan"))
    text = said.text or word(message, "refusal", "audio.transcript") or ""
    about = fields(message.get("response_metadata")) or message
    reply = ended(Reply(text, calls, reasoning=said.reasoning or thought), finish_in(about))
    if reply.cut_off and calls and word(fields((listed(content) or [None])[-1]), "type") == "tool_use":
        # Anthropic closes the arguments of a call that it cut off. Other APIs leave them as the model did.
        reply = reply._replace(calls=(*calls[:-1], calls[-1]._replace(arguments=calls[-1].arguments.rstrip("}"))))
    return reply


def of_chat(messages: list[Fields]) -> Reply:
    """The assistant's last message, with the turn that it ends."""
    if (last := max((n for n, message in enumerate(messages) if is_own(message)), default=None)) is None:
        return Reply()
    start = next((n + 1 for n in reversed(range(last)) if is_users(messages[n])), 0)
    steps = [of_message(message) for message in messages[start:] if is_own(message)]
    results = (part for message in messages[start:] for part in records(message.get("parts")) or [message])
    answers = {word(one, "tool_name", "name") for one in results if (word(one, "content") or "").startswith(_TAKEN)}
    made = (step._replace(calls=tuple(call for call in step.calls if call.name not in answers)) for step in steps)
    reply = steps[-1]._replace(usage=usage_in(messages[last]))
    return reply._replace(turn=Turn(tuple(made), start > 0)) if len(messages) > 1 else reply
