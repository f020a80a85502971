"""What a run says before it asks anything."""

import json
import logging
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from ..data.asked import withheld
from ..errors import InputError
from ..providers.completion import Body
from ..scoring.core.rows import is_own
from ..scoring.schema.keywords import subschemas
from ..scoring.tasks.table import has_tools
from .adapted_request import AdaptedRequest
from .plan import Plan
from .requests import Request
from .run_file import RunFile, is_reply
from .settings import Settings

log = logging.getLogger("structbench")


def texts_of(body: Body) -> Iterator[str]:
    """The text of a request's messages, without their pictures and PDFs."""
    for content in (message.get("content") or "" for message in body.get("messages", ())):
        yield from [content] if isinstance(content, str) else (part.get("text") or "" for part in content)


@lru_cache(maxsize=64)
def _marks(schema: str) -> list[re.Pattern[str]]:
    """A schema may be quoted in any layout, or shown by an example. Either way, its fields' names stand in quotes."""
    root = json.loads(schema)
    members = (node["properties"] for node in subschemas(root) if isinstance(node.get("properties"), dict))
    names = list(islice((name for properties in members for name in properties), 5))
    names = names or [key for key in ("type", "enum") if isinstance(root, dict) and key in root]
    return [re.compile(f"""["'](?:{re.escape(name)}|{re.escape(json.dumps(name)[1:-1])})["']""") for name in names]


def _shows_schema(request: Request, settings: Settings) -> bool:
    body = request.body
    if has_tools(request.row) or body.get("tools") or "json_schema" in (body.get("response_format") or ()):
        return True
    told = "\n".join([*texts_of(body), str(settings.extra_body)])
    return all(mark.search(told) for mark in _marks(request.row["schema"]))


def say_problems(plan: Plan) -> list[str]:
    """Logs what is amiss with the tasks, grouped by cause, and returns those lines."""
    collected = [plan.dataset.problems]
    if plan.settings.code:
        for name in dict.fromkeys(name for request in plan.requests.values() for name in withheld(request.row)):
            remedy = "To pass one that does not, name it in --prompt as {column}"
            collected[0].notice("the function gets no column that may hold gold", remedy=remedy, case=repr(name))
    else:
        collected.append(unsent := plan.dataset.unsent)
        takes_prompt = any(not one.has_chats for one in plan.dataset.lists)
        remedy = "Put {schema} in --prompt" if takes_prompt else "Quote it in the tasks"
        remedy += ", or add --constrained or --tools answer"
        for request in plan.requests.values():
            if (row := request.row)["schema"] and is_own(row) and not _shows_schema(request, plan.settings):
                unsent.notice("the model will never see the schema", f"task {row['id']}", remedy)
            if request.constrained and (sent := AdaptedRequest(request).answer) and sent.enforced == "none":
                cause = "the provider cannot enforce the schema, so the model gets it only as a hint"
                unsent.notice(cause, f"task {row['id']}", case=sent.why_not)
    lines = [line for problems in collected for line in problems.notices()]
    for problems in collected:
        problems.log_notices()
    return lines


def check_code(settings: Settings, file: RunFile, *, is_done: bool) -> None:
    """A function that was mended may finish its run. One that was edited is never given the old replies' score."""
    codes = [turn["run"]["code"] for turns in file.turns.values() for turn in turns if is_reply(turn)]
    older = len(codes) - codes.count(settings.code)
    if older and is_done and settings.code not in codes:
        raise InputError(
            f"{settings.model} has changed since it gave the replies in {file.path}; choose another --out to run the "
            "new code, or use `structbench score` on the old replies"
        )
    if older:
        log.warning(
            f"{settings.model} has changed since it gave {older:,} of the replies in {file.path}. They are kept and "
            "scored. To measure the new code alone, choose another --out."
        )
    elif is_done:
        log.warning(
            f"{settings.model} is not called, since {file.path} holds all its replies. "
            "If anything that it depends on has changed, choose another --out."
        )
