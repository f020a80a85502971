"""What a model sent back, in one form from the endpoint and the file readers through to the graders."""

from typing import NamedTuple


class ToolCall(NamedTuple):
    name: str
    # JSON text, as the model wrote it. It may be broken.
    arguments: str
    id: str | None = None


class Reply(NamedTuple):
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    # Why it ended, in the words of OpenAI's chat API: `stop`, `length`, `tool_calls`, `content_filter` and so on.
    finish: str | None = None
    # What the provider set apart as reasoning. It is never scored.
    reasoning: str = ""

    @property
    def cut_off(self) -> bool:
        return self.finish == "length"
