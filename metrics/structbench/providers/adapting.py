"""What is sent in place of a setting that a model refuses."""

from collections.abc import Collection
from dataclasses import dataclass

from .completion import Body


def with_instruction(messages: list[Body], text: str) -> list[Body]:
    """In the first system message, since many chat templates take no second. It comes before that message's own text."""
    if not messages or messages[0]["role"] not in ("system", "developer"):
        return [{"role": "system", "content": text}, *messages]
    content = messages[0]["content"] or ""
    both = [{"type": "text", "text": text}, *content] if isinstance(content, list) else f"{text}\n\n{content}"
    return [messages[0] | {"content": both}, *messages[1:]]


@dataclass(frozen=True)
class Adaptation:
    setting: str
    # It follows the model's name.
    warning: str
    # The setting's other name, or what the model is told in its place.
    renamed: str = ""
    instruction: str = ""

    def may_help(self, sent: Body, already: Collection[str]) -> bool:
        return sent.get(self.setting) is not None and self.renamed not in already

    def __call__(self, body: Body) -> Body:
        if (value := body.get(self.setting)) is None:
            return body
        changed = {name: given for name, given in body.items() if name != self.setting}
        if self.instruction:
            changed["messages"] = with_instruction(body["messages"], self.instruction)
        return changed | {self.renamed: value} if self.renamed else changed


def _renaming(setting: str, other: str) -> Adaptation:
    return Adaptation(setting, f"does not take {setting}, so {other} is sent instead", renamed=other)


ADAPTATIONS = {
    one.setting: one
    for one in (
        _renaming("max_tokens", "max_completion_tokens"),
        _renaming("max_completion_tokens", "max_tokens"),
        Adaptation("temperature", "does not take temperature as it was given, so it samples at its own"),
        Adaptation(
            "tool_choice",
            "does not take a forced call, so it is only asked to make one",
            instruction="Give your answer by calling the tool that you are offered.",
        ),
    )
}


def adapted(body: Body, settings: Collection[str]) -> Body:
    """The request for a model that does not take these settings."""
    for adaptation in (ADAPTATIONS[setting] for setting in settings if setting in ADAPTATIONS):
        body = adaptation(body)
    return body
