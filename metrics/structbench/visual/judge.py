"""Ask a vision model whether a picture bears out the expected answers."""

import json
from collections.abc import Callable, Iterable, Sequence

from ..providers.endpoint import Endpoint
from ..scoring.core.version import SCORER_VERSION
from ..scoring.core.vision import Judge, Questions, name_of, read_verdicts
from ..scoring.fields.short_answers import matches
from .pictures import cropped
from .store import Verdicts, code_version, digest
from .viewers import EndpointViewer, LocalViewer

PROMPT = """\
Check the picture against the numbered questions below, each of which comes with its expected answer. Go only by what \
the picture shows, and use no outside knowledge.

{questions}

For each question, give true if the picture supports the expected answer, false if it contradicts it, and null if the \
picture does not tell. If the picture is all white, give false throughout. Reply with one JSON object from question \
number to verdict, such as {"1": true, "2": false}, and nothing else."""

_BRIEFLY = "Give a very brief answer."


class InformedJudge:
    """Upstream's protocol: all the questions at once, with their expected answers."""

    def __init__(self, viewer: EndpointViewer | LocalViewer, prompt: str | None) -> None:
        self._viewer, self._prompt = viewer, prompt or PROMPT
        self.name = f"{viewer.model}+prompt-{digest(prompt)[:8]}" if prompt else viewer.model
        self.cache_key = digest(viewer.model, viewer.place, self._prompt)

    def __call__(self, png: bytes, questions: Questions) -> object:
        listed = "\n".join(
            f"{number}. {pair['question']}\n   Expected answer: {pair['answer']}"
            for number, pair in enumerate(questions, 1)
        )
        text = self._prompt if "{questions}" in self._prompt else self._prompt + "\n\n{questions}"
        return self._viewer.verdicts(png, text.replace("{questions}", listed), len(questions))


class BlindJudge:
    """Has each question answered from the picture, cropped to its content, and compares the answers itself."""

    def __init__(
        self, answers: Callable[[bytes, Sequence[str]], Sequence[object]], name: str, place: str | None
    ) -> None:
        self._answers, self.name = answers, f"{name}+blind"
        self.cache_key = place and digest(self.name, place, code_version(), str(SCORER_VERSION))

    def __call__(self, png: bytes, questions: Questions) -> list[bool]:
        said = self._answers(cropped(png), [f"{pair['question']}\n{_BRIEFLY}" for pair in questions])
        if all(reply is None or not str(reply).strip() for reply in said):
            raise ValueError("it left every question unanswered")
        return [
            matches(str(reply), str(pair["answer"]), str(pair["question"]))
            for reply, pair in zip(said, questions, strict=True)
        ]


class CachedJudge:
    """Asks once for each picture and its questions."""

    def __init__(self, judge: Judge) -> None:
        self._judge, self.name = judge, name_of(judge)
        self._verdicts = Verdicts(getattr(judge, "cache_key", None))

    def __call__(self, png: bytes, questions: Questions) -> list[object]:
        def ask() -> list[object]:
            return read_verdicts(self._judge(png, questions), len(questions))

        return self._verdicts.get(ask, png, json.dumps(list(questions), sort_keys=True))


def judges_for(judge: str | Judge, endpoint: Endpoint | None, prompt: str | None) -> tuple[Judge, BlindJudge]:
    """One for upstream's protocol, and a blind one. A model with no endpoint is loaded into this process."""
    if isinstance(judge, str):
        viewer = EndpointViewer(judge, endpoint) if endpoint else LocalViewer(judge)
        return InformedJudge(viewer, prompt), BlindJudge(viewer.answers, judge, viewer.place)

    def answers(png: bytes, questions: Sequence[str]) -> list[object]:
        said = judge(png, [{"question": question} for question in questions])
        if isinstance(said, str) or not isinstance(said, Iterable):
            raise ValueError(f"expected a list with one short text for each question, got {said!r}")
        return list(said)

    return judge, BlindJudge(answers, name_of(judge), getattr(judge, "cache_key", None))
