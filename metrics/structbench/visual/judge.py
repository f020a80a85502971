"""Ask a vision model whether a picture bears out the expected answers."""

import base64
import json
from typing import Any

from ..models.endpoint import Endpoint
from ..scoring.core.vision import Judge, Questions, Vision, read_verdicts
from ..scoring.parse.delivery import spoken
from .store import Store, digest

PROMPT = """\
Check the picture against the numbered questions below, each of which comes with its expected answer. Go only by what \
the picture shows, and use no outside knowledge.

{questions}

For each question, give true if the picture supports the expected answer, false if it contradicts it, and null if the \
picture does not tell. If the picture is all white, give false throughout. Reply with one JSON object from question \
number to verdict, such as {"1": true, "2": false}, and nothing else."""

KEY_VARIABLES = ("STRUCTBENCH_JUDGE_API_KEY", "OPENAI_API_KEY")


class EndpointJudge:
    def __init__(
        self, model: str, base_url: str | None, prompt: str | None, timeout: float = 120, retries: int = 4
    ) -> None:
        self._model, self._prompt = model, prompt or PROMPT
        self._endpoint = Endpoint(base_url, KEY_VARIABLES, timeout, retries)
        self.name = f"{model}+prompt-{digest(prompt)[:8]}" if prompt else model
        self.cache_key = digest(model, self._endpoint.base_url, self._prompt)

    def __call__(self, png: bytes, questions: Questions) -> str:
        listed = "\n".join(
            f"{number}. {pair['question']}\n   Expected answer: {pair['answer']}"
            for number, pair in enumerate(questions, 1)
        )
        text = (
            self._prompt.replace("{questions}", listed)
            if "{questions}" in self._prompt
            else f"{self._prompt}\n\n{listed}"
        )
        picture = {"url": "data:image/png;base64," + base64.b64encode(png).decode()}
        content = [{"type": "text", "text": text}, {"type": "image_url", "image_url": picture}]
        body = {"model": self._model, "temperature": 0, "messages": [{"role": "user", "content": content}]}
        return spoken(self._endpoint.chat(body).reply)


class CachedJudge:
    """Asks once for each picture and its questions.

    Readable verdicts are kept on disk if the judge has a `cache_key` that tells it from all others. Failures, and the
    verdicts of any other callable, are kept for this run only.
    """

    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self.name = Vision(judge=judge).judge_name
        self._identity: str | None = getattr(judge, "cache_key", None)
        self._store = Store("verdicts")
        self._this_run: dict[str, list[Any] | str] = {}

    def __call__(self, png: bytes, questions: Questions) -> list[Any]:
        key = digest(self._identity or "", png, json.dumps(list(questions), sort_keys=True))
        with self._store.lock(key):
            verdicts = self._this_run.get(key) or (self._store.get(key) if self._identity else None)
            if verdicts is None:
                try:
                    verdicts = read_verdicts(self._judge(png, questions), len(questions))
                except Exception as error:
                    verdicts = str(error) or type(error).__name__
                if self._identity and isinstance(verdicts, list):
                    self._store.put(key, verdicts)
                else:
                    self._this_run[key] = verdicts
        if isinstance(verdicts, str):
            raise ValueError(verdicts)
        return list(verdicts)
