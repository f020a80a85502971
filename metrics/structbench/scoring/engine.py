"""Score replies: the one path that the command, the evaluate module and every reward take."""

from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from typing import Any

from .cache import BoundedCache
from .deadline import in_time
from .inputs import COLUMNS, Reply, Row, column_text, paired, reply_text
from .limits import Limit, check_size, too_deep
from .result import BadColumn, BadTask, Failure, Grader, Score, clip
from .task_types import RULE_SETS, TASK_TYPES
from .vision import Vision

NO_VISION = Vision()
_VISUAL = frozenset(name for name, kind in TASK_TYPES.items() if kind.visual)
# Below this many rows a process, starting it costs more than it saves.
_ROWS_PER_PROCESS = 500

_Key = tuple[str, Any, str | None, str | None]


def check_rules(rules: str) -> None:
    if rules not in RULE_SETS:
        raise ValueError(f"unknown rules {rules!r}; use 'published' or 'strict'")


def _prepare(key: _Key) -> Grader | Score:
    """A row's grader, or the score that every reply gets where the task is at fault."""
    rules, task_type, schema, gold = key
    check_rules(rules)
    if task_type not in TASK_TYPES:
        raise BadColumn("task_type", f"is {task_type!r}; expected one of {', '.join(TASK_TYPES)}")
    try:
        grader: Grader = getattr(TASK_TYPES[task_type], rules)(schema, gold)
    except BadTask as problem:
        return Score(None, {}, "bad_task", clip(str(problem)))
    return grader


_GRADERS: BoundedCache[_Key, Grader | Score] = BoundedCache(_prepare, lambda key: len(key[2] or "") + len(key[3] or ""))


def prepare(row: Row, rules: str) -> Grader | Score:
    """Raises ValueError, naming the id and the column, if the row is malformed."""
    try:
        task_type = row.get("task_type")
    except AttributeError:
        raise ValueError(f"a row must be a mapping with schema, gold and task_type, not {type(row).__name__}") from None
    try:
        # A jsonschema row's gold is only an example: leaving it out lets rows share a grader.
        gold = None if task_type == "jsonschema" else column_text(row, "gold")
        return _GRADERS[
            rules, task_type if type(task_type) is str else str(task_type), column_text(row, "schema"), gold
        ]
    except BadColumn as error:
        raise ValueError(f"row {row.get('id', '(no id)')!r}: {error}") from None


def score_with(reply: Reply, row: Row, rules: str, vision: Vision = NO_VISION) -> Score:
    grader = prepare(row, rules)
    text = reply if type(reply) is str else reply_text(reply)
    if isinstance(grader, Score):
        return Score(None, {}, grader.reason, grader.detail)
    try:
        check_size(text)
        if row["task_type"] in _VISUAL:
            return grader.grade(text, vision)
        return in_time(grader.grade, text)
    except Failure as raised:
        failure = raised
    except Limit as limit:
        failure = limit.failure
    except RecursionError:
        failure = too_deep().failure
    except BadTask as problem:
        return Score(None, {}, "bad_task", clip(str(problem)))
    return failure.score(0.0, dict.fromkeys(grader.names, 0.0))


def score(reply: Reply, row: Row, rules: str = "published") -> Score:
    """Score one reply against one row of the dataset.

    `reply` is a string, None or a list of chat messages. `row` needs `task_type`, and `schema` or `gold` as that type
    requires. `rules` is "published" for the benchmark's own number, or "strict" for whether the answer is right.
    No reply raises; a malformed row raises ValueError.
    """
    return score_with(reply, row, rules)


def score_many(
    replies: Any, rows: Any, rules: str = "published", *, workers: int = 1, vision: Vision | None = None
) -> list[Score]:
    """Score each reply against the row at the same position.

    `rows` is a Dataset, a DataFrame, a list of rows or a dict of columns. A large batch is spread over `workers`
    processes. Visual rows are `no_renderer` unless `vision` comes from `structbench.visual.open_vision`.
    """
    check_rules(rules)
    return score_lists(*paired(replies, rows), rules, workers, vision or NO_VISION)


def _score_chunk(rules: str, pairs: Sequence[tuple[str, Row]]) -> list[Score]:
    return [score_with(text, row, rules) for text, row in pairs]


def score_lists(texts: list[str], rows: list[Row], rules: str, workers: int, vision: Vision) -> list[Score]:
    """`score_many` for inputs that are already two lists."""
    if workers < 1:
        raise ValueError(f"workers must be at least 1, not {workers}")
    if vision.renderer is not None and (seen := [i for i, row in enumerate(rows) if row.get("task_type") in _VISUAL]):
        rest = sorted(set(range(len(rows))).difference(seen))
        plain = score_lists([texts[i] for i in rest], [rows[i] for i in rest], rules, workers, NO_VISION)
        scores = dict(zip(rest, plain, strict=True))
        with ThreadPoolExecutor(vision.concurrency) as threads:
            scores.update(
                zip(seen, threads.map(lambda i: score_with(texts[i], rows[i], rules, vision), seen), strict=True)
            )
        return [scores[i] for i in range(len(rows))]
    workers = min(workers, len(rows) // _ROWS_PER_PROCESS)
    if workers <= 1:
        return [score_with(text, row, rules) for text, row in zip(texts, rows, strict=True)]
    pairs = [
        (text, {name: row[name] for name in COLUMNS if name in row}) for text, row in zip(texts, rows, strict=True)
    ]
    size = -(-len(pairs) // (workers * 4))
    with ProcessPoolExecutor(workers) as processes:
        chunks = processes.map(partial(_score_chunk, rules), (pairs[i : i + size] for i in range(0, len(pairs), size)))
        return [result for chunk in chunks for result in chunk]
