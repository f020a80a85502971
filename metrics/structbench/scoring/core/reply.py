"""What a model sent back, in one form from the endpoint and the file readers through to the graders."""

from typing import NamedTuple


class ToolCall(NamedTuple):
    name: str
    # JSON text, as the model wrote it. It may be broken.
    arguments: str
    id: str | None = None


class Usage(NamedTuple):
    """None is not known."""

    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    # In seconds.
    latency: float | None = None
    cost: float | None = None

    def plus(self, other: "Usage") -> "Usage":
        return Usage._make(a if b is None else b if a is None else a + b for a, b in zip(self, other, strict=True))


NO_USAGE = Usage()


class Turn(NamedTuple):
    """All that the assistant said since the user last spoke."""

    # One for each time that the model answered. There are none where a framework does not keep the model's calls.
    steps: "tuple[Reply, ...]"
    # Whether the user's words came with it, so that its first steps may belong to the prompt.
    has_prompt: bool = False


class Reply(NamedTuple):
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    # Why it ended, in the words of OpenAI's chat API: `stop`, `length`, `tool_calls`, `content_filter` and so on.
    # `malformed_call` is our own: the provider could not read a call that the model wrote.
    finish: str | None = None
    # What the provider set apart as reasoning. It is never scored.
    reasoning: str = ""
    # Why the provider, and not the model, gave no reply. Such a reply is not scored.
    error: str | None = None
    # What the request took. Of a response with several choices, only the first has it.
    usage: Usage = NO_USAGE
    # Whether the text is our JSON of data that the caller had already parsed.
    parsed: bool = False
    # For the end of a conversation or of an agent's run. Only tool-call rows look at it.
    turn: Turn | None = None

    @property
    def cut_off(self) -> bool:
        return self.finish == "length"
