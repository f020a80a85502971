"""What `structbench demo` shows."""

import itertools
import json
import logging
import os
import re
import shlex
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import structbench
from structbench.files import atomic
from structbench.files.display import number, table
from structbench.integrations.evaluate_cache import register
from structbench.scoring.core.rows import Row
from structbench.scoring.core.version import RULE_SETS
from structbench.scoring.tasks.table import TASK_TYPES, right_answer

from .terminal import print_results, show

if TYPE_CHECKING:
    import evaluate

_ROWS = 40
_CONFIGS = ("jsonschema-easy", "complex-json", "schema-repair", "ifparse-syslog", "structeval-text")


def _right(row: Row) -> str:
    return right_answer(row) or ""


def _misread(row: Row) -> str:
    """The last digit is off by one."""
    return re.sub(r"\d(?=\D*$)", lambda digit: str(int(digit[0]) % 9 + 1), _right(row))


_ANSWERS: dict[str, Callable[[Row], str]] = {
    "right": _right,
    "right, after thinking": lambda row: f"<think>Is it {{}}? No.</think>\n{_right(row)}",
    "one digit wrong": _misread,
    "cut off": lambda row: _right(row)[: len(_right(row)) // 2],
    "just {}": lambda row: TASK_TYPES[row["task_type"]].wrap("{}"),
}


def _try_answers(metric: "evaluate.Metric", config: str, rows: Iterable[Row]) -> list[list[str]]:
    lines: list[list[str]] = []
    for label, answer in _ANSWERS.items():
        replies = [answer(row) for row in rows]
        published, strict = (metric.compute(predictions=replies, references=rows, rules=rules) for rules in RULE_SETS)
        commonest = max(strict["reasons"], key=strict["reasons"].get)
        lines.append(["" if lines else config, label, number(published["score"]), number(strict["score"]), commonest])
    return lines


def _scored(file: Path, folder: Path, records: Iterable[dict[str, str]]) -> structbench.Results:
    atomic.write(file, "".join(json.dumps(record) + "\n" for record in records))
    return structbench.score_files(file, folder, no_render=True)


def tour(out: Path) -> None:
    # The libraries read these when they are imported.
    os.environ.update(HF_HUB_OFFLINE="1", HF_EVALUATE_OFFLINE="1", HF_DATASETS_DISABLE_PROGRESS_BARS="1")
    import datasets
    import evaluate

    from structbench_builders.build import build
    from structbench_builders.plan import Plan
    from structbench_cards.cards import dataset_card

    evaluate.logging.set_verbosity_error()
    logging.getLogger("structbench").setLevel(logging.WARNING)
    folder, replies, report = (out / name for name in ("dataset", "replies.jsonl", "report.html"))
    build(Plan(offline=True, generated=_ROWS), folder, dataset_card)
    register()
    print(f"Built {folder} with {_ROWS} generated rows for each config, and registered the metric.")
    print("Now, as you would:\n")
    print(f'    rows = load_dataset("{folder}", "ifparse-syslog", split="generated")')
    print('    evaluate.load("structbench").compute(predictions=replies, references=rows, rules="strict")\n')
    metric = evaluate.load("structbench")
    loaded = {config: datasets.load_dataset(str(folder.resolve()), config, split="generated") for config in _CONFIGS}
    lines = [line for config, rows in loaded.items() for line in _try_answers(metric, config, rows)]
    print(table(["config", "every answer is", *RULE_SETS, "strict reason"], lines))

    answers, every_row = [*_ANSWERS.values(), _right, _right], [row for rows in loaded.values() for row in rows]
    mixed = (pair for rows in loaded.values() for pair in zip(rows, itertools.cycle(answers)))
    records = ({"id": row["id"], "prediction": answer(row)} for row, answer in mixed)
    results = _scored(replies, folder, records)
    structbench.report(results, report, title="Demo: a mix of right and faulty answers")
    print(f"\nA mix of those answers is in {replies}:\n")
    print_results(results)
    dataset = f"--dataset {shlex.quote(str(folder))}"
    print(
        f"\nWhat to try next:\n  Open {report} in a browser\n"
        f"  structbench score {shlex.quote(str(replies))} {dataset} --out results.csv\n"
        "  structbench run --model MODEL --base-url URL    (a quick suite of generated rows)\n"
        "  structbench build --out data                    (every benchmark's real rows; needs the network)\n"
        "  structbench doctor                              (what StructEval's visual rows need)"
    )
    runs = []
    for label, answer in _ANSWERS.items():
        file = out / "answerers" / f"{'-'.join(re.findall(r'[a-z]+', label))}.jsonl"
        # In quotes, so that the leaderboard's sentence reads well.
        said = ({"id": row["id"], "model": f'"{label}"', "prediction": answer(row)} for row in every_row)
        runs.append(_scored(file, folder, said))
    board = structbench.leaderboard(*runs)
    structbench.report(board, out / "leaderboard.html", title="Demo: five ways of answering")
    print(f"\nThe leaderboard of those answerers, which is also in {out / 'leaderboard.html'}:\n")
    show(board.decision.sentence)
    print(f"\n{table(*board.grid(with_subsets=False), keys=2)}")
