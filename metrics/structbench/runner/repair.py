"""Send a reply's faults of form back to the model, as production code does. Such code has no gold, and so none leaks."""

from ..files.records import Record
from ..providers.completion import SEND_BACK, Body
from ..scoring.core.reply import Reply
from ..scoring.core.rows import Row
from ..scoring.engine import score
from ..scoring.parse.responses import as_message
from .run_file import reply_of

_OF_FORM = ("empty", "truncated", "syntax", "wrapper", "schema")


def complaint(reply: Reply, row: Row) -> str | None:
    """What to tell the model, or None if its reply is well formed, be its values right or wrong."""
    result = score(reply, row, "strict")
    if result.reason not in _OF_FORM:
        return None
    # The detail of a reply that was cut off holds advice for the user, which the model cannot follow.
    problem = "it ends before its answer does" if result.reason == "truncated" else result.detail
    return f"Your reply could not be used: {problem}. Answer again in full, in the form that was asked for."


def turn_messages(line: Record, feedback: str) -> list[Body]:
    """For a line of a run's file. APIs want a result for each tool call, so there the feedback is that result."""
    said = line.get("as_sent") or as_message(reply_of(line))
    results = [{"role": "tool", "tool_call_id": call["id"], "content": feedback} for call in said.get("tool_calls", ())]
    if not (results or said["content"].strip()):
        said = said | {"content": "(nothing)"}
    elif SEND_BACK in line:
        said = said | {SEND_BACK: line[SEND_BACK]}
    return [said, *(results or [{"role": "user", "content": feedback}])]
