"""A stand-in for an OpenAI-compatible server."""

import json
import time

from tests.support.server import Server


def completion(content, finish_reason="stop"):
    choice = {"index": 0, "message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}
    usage = {"prompt_tokens": 7, "completion_tokens": 3, "total_tokens": 10}
    return {"id": "c", "object": "chat.completion", "created": 0, "model": "m", "choices": [choice], "usage": usage}


def ok(content, finish_reason="stop"):
    return 200, completion(content, finish_reason), {}


def failure(status, message="no", **headers):
    return status, {"error": {"message": message}}, {name.replace("_", "-"): value for name, value in headers.items()}


class Api(Server):
    """Set `reply` to a function from a request's body to an answer."""

    def __init__(self):
        super().__init__()
        self.base_url = f"{self.url}/v1"
        self.reply = lambda body: ok("{}")
        self.bodies, self.keys, self.times = [], [], []

    def answer(self, request, body):
        if request.path != "/v1/chat/completions":
            return failure(404, "no such route")
        self.times.append(time.monotonic())
        self.keys.append(request.headers.get("Authorization"))
        self.bodies.append(parsed := json.loads(body))
        answer = self.reply(parsed)
        return _as_stream(answer[1]) if parsed.get("stream") and answer[0] == 200 else answer

    def answer_rows(self, rows, reply):
        by_prompt = {row["prompt"]: row for row in rows}
        self.reply = lambda body: ok(reply(by_prompt[body["messages"][-1]["content"]]))


def _as_stream(whole):
    choices = [
        {"index": 0, "delta": choice["message"], "finish_reason": choice["finish_reason"]}
        for choice in whole["choices"]
    ]
    chunk = json.dumps(whole | {"object": "chat.completion.chunk", "choices": choices})
    return 200, f"data: {chunk}\n\ndata: [DONE]\n\n".encode(), {"Content-Type": "text/event-stream"}
