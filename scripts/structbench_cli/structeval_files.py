"""What StructEval's own tools write: pictures, code files, and its evaluation JSON."""

import json
from pathlib import Path
from typing import Any

from structbench import Score, atomic
from structbench.scoring.code_blocks import published_text, strict_code
from structbench.scoring.deadline import in_time
from structbench.scoring.limits import Limit, check_size
from structbench.scoring.reasoning import without_reasoning
from structbench.scoring.result import Failure
from structbench.scoring.rules_structeval_visual import STEPS, found_keywords, read_task
from structbench.scoring.vision import Vision
from structbench_builders.errors import InputError
from structbench_builders.rows import make_id

from .scoring import Result


def _code(result: Result, rules: str) -> str:
    """The code as the rules took it, or nothing if they found none."""
    language = json.loads(result.row["gold"])["format"]

    def extract(reply: str) -> str:
        if result.row["task_type"] == "structeval_visual":
            return STEPS[rules].extract(reply, language)
        return published_text(reply) if rules == "published" else strict_code(without_reasoning(reply), language)

    try:
        check_size(result.reply or "")
        return in_time(extract, result.reply or "")
    except (Failure, Limit):
        return ""


def picture(result: Result, rules: str, vision: Vision) -> bytes | None:
    """The picture that a visual row was scored on, from the renderer's cache."""
    if result.row["task_type"] != "structeval_visual" or vision.renderer is None or not (code := _code(result, rules)):
        return None
    return vision.renderer.render(read_task(result.row["gold"]).language, code).png


class StructEvalFiles:
    def __init__(self, rules: str, vision: Vision, pictures: Path | None, code: Path | None) -> None:
        self._rules, self._vision, self._pictures, self._code = rules, vision, pictures, code
        self._records: list[tuple[bool, dict[str, Any]]] = []
        self.saved = 0

    def add(self, result: Result) -> None:
        source = result.prediction.record if result.prediction else None
        visual = result.row["task_type"] == "structeval_visual"
        # Ids come from the user's file, so they are made safe as file names.
        name = make_id("x", str(source["task_id"] if source else result.row["id"])).removeprefix("x-")
        name += f"-{result.sample}" if result.sample else ""
        png = picture(result, self._rules, self._vision) if self._pictures or source else None
        if self._pictures and png:
            atomic.write(self._pictures / f"{name}.png", png)
            self.saved += 1
        if self._code and result.row["task_type"] == "structeval_text" and result.reply is not None:
            atomic.write(self._code / f"{name}.{json.loads(result.row['gold'])['format']}", _code(result, self._rules))
        if source:
            score = result.scores[self._rules]
            fields = {key: score.metrics.get(key) for key in ("render_score", "VQA_score", "final_eval_score")}
            fields |= (
                self._visual(result, score, png)
                if visual
                else {"key_validation_score": score.metrics.get("key_validation_score")}
            )
            self._records.append((visual, source | fields | {"reason": score.reason, "detail": score.detail}))

    def _visual(self, result: Result, score: Score, png: bytes | None) -> dict[str, Any]:
        task, verdicts = read_task(result.row["gold"]), None
        if self._vision.judge and png and score.value is not None and score.metrics["render_score"]:
            verdicts = self._vision.judge(png, task.questions)
        text = STEPS[self._rules].keyword_text(result.reply or "", _code(result, self._rules))
        return {
            "raw_output_eval": [str(hit) for hit in found_keywords(task.keywords, text)],
            "raw_output_score": score.metrics.get("raw_output_score"),
            "VQAeval": verdicts or [],
        }

    def write_evaluation(self, path: Path) -> None:
        """Visual rows come first, as upstream has them."""
        self._write(path, [record for _, record in sorted(self._records, key=lambda entry: not entry[0])])

    def write_render_scores(self, path: Path, records: list[dict[str, Any]]) -> None:
        """The input's records in their own order, each with its `render_score`."""
        scores: dict[str, list[Any]] = {}
        for _, record in self._records:
            scores.setdefault(str(record["task_id"]), []).append(record["render_score"])
        self._write(path, [record | {"render_score": scores[str(record["task_id"])].pop(0)} for record in records])

    def _write(self, path: Path, records: list[dict[str, Any]]) -> None:
        if not self._records:
            raise InputError(
                f"{path} would be StructEval's JSON, which needs its inference JSON as input; use --out instead"
            )
        atomic.write(path, json.dumps(records, indent=2, default=str) + "\n")
