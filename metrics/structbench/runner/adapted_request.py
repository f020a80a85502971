"""A request with its schemas in the forms that the provider takes, and the way back from a reply to it."""

import json

from ..providers.adapting import with_instruction
from ..providers.completion import Body
from ..providers.faults import parsed
from ..providers.table import PROVIDERS
from ..scoring.core.reply import Reply, ToolCall
from ..scoring.core.rows import Row
from ..scoring.core.values import Json
from ..scoring.engine import score_with
from ..scoring.parse.delivery import spoken
from ..scoring.schema.keywords import MARK
from ..scoring.tasks.table import TASK_TYPES, has_tools, right_answer
from .dialects.adapt import for_answer, for_answer_tool, for_tool
from .dialects.adapted import Adapted
from .dialects.zones import with_optional_zones
from .requests import Request

_ANY_JSON = {"task_type": "jsonschema", "schema": "{}"}


def _own_schema(row: Row) -> Json:
    schema: Json = json.loads(row["schema"])
    has_times = MARK in row["schema"] and 'time"' in row["schema"]
    return with_optional_zones(schema, parsed(right_answer(row) or "")) if has_times else schema


def _restored_within(reply: Reply, adapted: Adapted) -> str:
    """The answer may stand in a fence, after reasoning, or in a call that is written as text."""
    if (text := adapted.restored(reply.text)) != reply.text or not adapted.altered:
        return text
    said = spoken(reply)
    answer = score_with(Reply(said), _ANY_JSON, "strict").answer or ""
    return text if (restored := adapted.restored(answer)) == answer else said.replace(answer, restored)


class AdaptedRequest:
    """What --extra-body gives is sent as it is. Unless `restorable`, no reply will pass through `for_scoring`."""

    def __init__(self, request: Request, restorable: bool = True) -> None:
        row, settings, self.body = request.row, request.settings, dict(request.body)
        self._row = row
        ours = {name: value for name, value in request.body.items() if name not in settings.extra_body}
        # The row's own schema as it is sent, if it is, and the parameters of each of the row's own tools.
        self.answer: Adapted | None = None
        self._tools: dict[str, Adapted] = {}
        if "json_schema" in ours.get("response_format", ()):
            self.answer = for_answer(_own_schema(row), settings.constrained_mode, restorable)
            self._constrain(self.answer)
        elif "tools" in ours:
            api = PROVIDERS[settings.provider]
            dialect = (api and api.dialect) or "as-is"
            if has_tools(row):
                functions = (tool["function"] for tool in ours["tools"])
                self._tools = {one["name"]: for_tool(one["parameters"], dialect, restorable) for one in functions}
            else:
                self.answer = for_answer_tool(_own_schema(row), dialect, restorable)
            self.body["tools"] = [tool | {"function": self._function(tool["function"])} for tool in ours["tools"]]

    def _constrain(self, answer: Adapted) -> None:
        form = self.body.pop("response_format")
        if answer.in_prompt:
            hint = f"Reply with JSON that follows this JSON Schema:\n{json.dumps(answer.schema, ensure_ascii=False)}"
            self.body["messages"] = with_instruction(self.body["messages"], hint)
        else:
            schema = form["json_schema"] | {"strict": answer.enforced != "none", "schema": answer.schema}
            self.body["response_format"] = form | {"json_schema": schema}

    def _function(self, function: Body) -> Body:
        return function | {"parameters": (self.answer or self._tools[function["name"]]).schema}

    def _call(self, call: ToolCall) -> ToolCall:
        adapted = self.answer or self._tools.get(call.name)
        return call._replace(arguments=adapted.restored(call.arguments)) if adapted else call

    def for_scoring(self, reply: Reply) -> Reply:
        reply = reply._replace(calls=tuple(map(self._call, reply.calls)))
        if self.answer and len(reply.calls) == 1:
            # Published rules read only the text.
            return reply._replace(text=TASK_TYPES[self._row["task_type"]].wrap(reply.calls[0].arguments))
        return reply._replace(text=_restored_within(reply, self.answer)) if self.answer else reply
