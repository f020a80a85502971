"""StructEval's visual tasks: write code whose picture answers a judge's questions."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from .code_blocks import published_visual, strict_code
from .deadline import in_time
from .inputs import gold_format, gold_object, gold_strings
from .reasoning import without_reasoning
from .result import BadColumn, Failure, Grader, Score, clip, some
from .vision import VISUAL_FORMATS, Questions, Rendering, Vision, read_verdicts

_NAMES = ("render_score", "raw_output_score", "VQA_score", "final_eval_score")
# Upstream takes any picture of these for a success, whatever went wrong on the way.
_ANY_PICTURE = ("html", "svg", "markdown", "canvas", "vega", "latex", "tikz")


class Task(NamedTuple):
    language: str
    keywords: list[str]
    questions: Questions


def read_task(gold: str | None) -> Task:
    task = gold_object(gold)
    questions = task.get("questions") or []
    if not isinstance(questions, list) or not all(
        isinstance(pair, dict) and {"question", "answer"} <= pair.keys() for pair in questions
    ):
        raise BadColumn("gold", "needs 'questions', a list of objects with 'question' and 'answer'")
    return Task(gold_format(task, VISUAL_FORMATS), gold_strings(task, "keywords"), questions)


def found_keywords(keywords: list[str], text: str) -> list[bool]:
    text = text.lower()
    return [keyword.lower() in text for keyword in keywords]


def _published_fault(language: str, picture: Rendering) -> str:
    if language in _ANY_PICTURE:
        return ""
    if language in ("react", "vue"):
        return picture.error or picture.warning or ("" if picture.mounted else "the component rendered nothing")
    return picture.error or (picture.warning if language == "angular" else "")


def _strict_fault(language: str, picture: Rendering) -> str:
    return picture.error or ("the picture is blank" if picture.blank or not picture.mounted else "")


class Steps(NamedTuple):
    """Where the two rule sets differ."""

    extract: Callable[[str, str], str]
    keyword_text: Callable[[str, str], str]
    fault: Callable[[str, Rendering], str]
    value: Callable[[dict[str, float]], float]


STEPS = {
    "published": Steps(
        extract=published_visual,
        keyword_text=lambda reply, code: reply,
        fault=_published_fault,
        value=lambda metrics: metrics["final_eval_score"],
    ),
    "strict": Steps(
        extract=lambda reply, language: strict_code(without_reasoning(reply), language),
        keyword_text=lambda reply, code: code,
        fault=_strict_fault,
        value=lambda metrics: metrics["render_score"] * metrics["VQA_score"],
    ),
}


def _grade(steps: Steps, task: Task, reply: str, vision: Vision) -> Score:
    failure, code = None, ""
    try:
        code = in_time(lambda text: steps.extract(text, task.language), reply)
    except Failure as raised:
        failure = raised
    hits = found_keywords(task.keywords, steps.keyword_text(reply, code))
    keywords = sum(hits) / len(hits) if hits else 0.0

    def scored(render: float, vqa: float, reason: str, detail: str) -> Score:
        final = round(0.2 * render + 0.1 * keywords + 0.7 * vqa, 2)
        metrics = dict(zip(_NAMES, (render, keywords, vqa, final), strict=True))
        value = steps.value(metrics)
        return Score(value, metrics, "ok") if value == 1 else Score(value, metrics, reason, clip(detail))

    absent = "rendering is off; pass render=True" if vision.renderer is None else vision.renderer.missing(task.language)
    if absent or vision.renderer is None:
        return Score(None, {"raw_output_score": keywords}, "no_renderer", clip(absent or ""))
    if failure:
        return scored(0.0, 0.0, failure.reason, failure.detail)
    picture = vision.renderer.render(task.language, code)
    if picture.broken:
        return Score(None, {"raw_output_score": keywords}, "no_renderer", clip(picture.broken))
    if picture.limit:
        return scored(0.0, 0.0, "limit", picture.limit)
    fault = steps.fault(task.language, picture)
    if fault or picture.png is None:
        return scored(0.0, 0.0, "render", fault or picture.error or "the code made no picture")

    rendered = {"render_score": 1.0, "raw_output_score": keywords}
    if vision.judge is None:
        return Score(None, rendered, "no_judge", "the code rendered, but no judge was given")
    if not task.questions:
        return Score(None, rendered, "no_judge", "the code rendered, but the task has no questions for a judge")
    try:
        verdicts = read_verdicts(vision.judge(picture.png, task.questions), len(task.questions))
    except Exception as error:
        return Score(None, rendered, "no_judge", clip(f"the judge gave no verdict: {error}"))
    failed = [pair["question"] for pair, verdict in zip(task.questions, verdicts, strict=True) if verdict is not True]
    vqa = (len(verdicts) - len(failed)) / len(verdicts)
    if failed:
        return scored(1.0, vqa, "visual", f"the judge did not confirm: {some(list(map(str, failed)))}")
    lacking = [keyword for keyword, hit in zip(task.keywords, hits, strict=True) if not hit]
    return scored(1.0, vqa, "keys", f"missing the keywords {some(lacking)}" if lacking else "the task has no keywords")


def published(schema: str | None, gold: str | None) -> Grader:
    return Grader(partial(_grade, STEPS["published"], read_task(gold)), _NAMES)


def strict(schema: str | None, gold: str | None) -> Grader:
    return Grader(partial(_grade, STEPS["strict"], read_task(gold)), _NAMES)
