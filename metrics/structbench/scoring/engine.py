"""Score replies: the one path that the command, the evaluate module and every reward take."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Unpack

from .core.deadline import in_time
from .core.limits import BYTES_PER_GOLD, MAX_BYTES, MAX_SECONDS, SECONDS_PER_GOLD, Limit, check_size, too_deep
from .core.reply import Reply
from .core.result import BadTask, Failure, Grader, Score, Unscored, mean_of
from .core.rows import COLUMNS, WITH_PROMPT, Row, default_rules
from .core.values import without_nulls
from .core.version import check_rules
from .core.vision import Vision
from .core.wording import clip
from .fields.field_rules import NO_FIELD_RULES, FieldRules, MatchOptions
from .fields.verdicts import with_verdicts
from .graders import prepare
from .inputs import FromStruct, as_row, paired
from .parse.responses import read_replies
from .rule_check import check_field_rules
from .tasks.made_calls import whole_turn
from .tasks.table import has_tools, is_visual

NO_VISION = Vision()
# Below this many rows a process, starting it costs more than it saves.
_ROWS_PER_PROCESS = 500


def _is_plain(reply: Reply) -> bool:
    return not reply.calls and reply.finish != "length" and reply.error is None


def _attempt(grader: Grader | Score, reply: Reply, row: Row, vision: Vision) -> Score:
    if reply.error is not None:
        return Score(None, {}, "api_error", clip(reply.error))
    if isinstance(grader, Score):
        return Score(None, {}, grader.reason, grader.detail)
    if has_tools(row):
        try:
            reply = whole_turn(reply, row)
        except ValueError as error:
            raise ValueError(f"row {row.get('id', '(no id)')!r}: {error}") from None
    try:
        if grader.at_once and _is_plain(reply) and (found := grader.at_once.score(reply.text)):
            return found
        written = "".join([reply.text, *(call.arguments for call in reply.calls)])
        check_size(written, max(MAX_BYTES, BYTES_PER_GOLD * grader.gold_length))
        if is_visual(row):
            return grader.grade(reply, vision, prompt if isinstance(prompt := row.get("prompt"), str) else "")
        seconds = MAX_SECONDS + SECONDS_PER_GOLD * grader.gold_length
        if grader.may_ask:
            return with_verdicts(partial(in_time, grader.grade, reply, seconds), vision)
        return in_time(grader.grade, reply, seconds)
    except Failure as raised:
        failure = raised
    except Limit as limit:
        failure = limit.failure
    except RecursionError:
        failure = too_deep().failure
    except BadTask as problem:
        return Score(None, {}, "bad_task", clip(str(problem)))
    except Unscored as lack:
        return Score(None, {}, lack.reason, clip(lack.detail))
    return failure.score(0.0, dict.fromkeys(grader.names, 0.0), grader.fields)


def score_with(
    reply: Reply, row: Row, rules: str, vision: Vision = NO_VISION, field_rules: FieldRules = NO_FIELD_RULES
) -> Score:
    """`score` for a reply that has been read."""
    score = _attempt(grader := prepare(row, rules, field_rules), reply, row, vision)
    # Graders do not know their rule set, and a copy of each score would cost more than most take to make.
    object.__setattr__(score, "rules", rules)
    if field_rules is not NO_FIELD_RULES:
        object.__setattr__(score, "matching", field_rules.signature)
    if grader.gold_faults:
        object.__setattr__(score, "gold_faults", grader.gold_faults)
    if not isinstance(gold := row.get("gold"), dict):
        return score
    is_bad = score.reason == "bad_task"
    if (is_bad or score.gold_faults) and isinstance(gold, FromStruct) and without_nulls(gold) != gold:
        bare = score_with(reply, {**row, "gold": without_nulls(gold)}, rules, vision, field_rules)
        if is_bad or len(bare.gold_faults) < len(score.gold_faults):
            return bare
    if score.right is None and score.value is not None:
        return score
    if not (nulls := {found.path for found in score.findings if found.kind == "missing" and found.expected is None}):
        return score
    if isinstance(gold, FromStruct):
        return score_with(reply, {**row, "gold": without_nulls(gold, nulls)}, rules, vision, field_rules)
    return replace(
        score, detail=f"{score.detail}. If Arrow added these nulls to a struct column, keep gold as JSON text"
    )


def value_with(
    reply: Reply, row: Row, rules: str, vision: Vision = NO_VISION, field_rules: FieldRules = NO_FIELD_RULES
) -> float | None:
    """The value of `score_with`, for callers that need no metrics and no reason."""
    grader = prepare(row, rules, field_rules)
    at_once = grader.at_once if isinstance(grader, Grader) and _is_plain(reply) else None
    value = at_once.value(reply.text) if at_once else None
    return score_with(reply, row, rules, vision, field_rules).value if value is None else value


def _together(samples: Sequence[Score]) -> Score:
    return samples[0] if len(samples) == 1 else mean_of(samples)


def chosen_rules(rules: str | None, rows: Sequence[Row], options: MatchOptions) -> tuple[str, FieldRules]:
    """The rule set and the rules of fields that a caller's keywords come to, for these rows."""
    if unknown := options.keys() - MatchOptions.__optional_keys__:
        raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
    if not (options and (field_rules := FieldRules.among(options))):
        return default_rules(rows) if rules is None else rules, NO_FIELD_RULES
    if rules == "published":
        raise ValueError("published rules take no match and no weight; use strict rules")
    try:
        check_field_rules(field_rules, rows)
    except ValueError as error:
        raise ValueError(". ".join(error.args)) from None
    return rules or "strict", field_rules


def score(
    reply: object, row: Row, rules: str | None = None, *, vision: Vision | None = None, **options: Unpack[MatchOptions]
) -> Score:
    """Score one reply against one row.

    `reply` is text, None, chat messages, a provider's whole response or a parsed answer. `row` needs `task_type`, and
    `schema` or `gold` as that type requires. `rules` is "published" for the benchmark's own number, or "strict" for
    whether the answer is right. It is by default "published" for a benchmark's row, and "strict" for your own task.
    `match` and `weight` give fields their rules and weights by name, under strict rules. A judge comes in `vision`.
    Nothing that a model writes raises. A malformed row, or an object that is no reply, raises ValueError.
    """
    row = as_row(row)
    rules, field_rules = chosen_rules(rules, [row], options)
    return _together(
        [score_with(choice, row, rules, vision or NO_VISION, field_rules) for choice in read_replies(reply)]
    )


def score_many(
    replies: object,
    rows: object,
    rules: str | None = None,
    *,
    workers: int = 1,
    vision: Vision | None = None,
    **options: Unpack[MatchOptions],
) -> list[Score]:
    """Score each reply against the row at the same position.

    `rows` is a Dataset, a DataFrame, a list of rows or a dict of columns. The rules are by default "strict" if one of
    them is your own task, and otherwise "published". A large batch is spread over `workers` processes. Visual rows
    are `no_renderer` unless `vision` comes from `structbench.visual.open_vision`. `match` and `weight` are as for `score`.
    """
    choices, listed = paired(replies, rows, WITH_PROMPT if vision else COLUMNS)
    rules, field_rules = chosen_rules(rules, listed, options)
    return score_choices(choices, listed, rules, workers, vision or NO_VISION, field_rules)


def score_choices(
    choices: list[list[Reply]],
    rows: list[Row],
    rules: str,
    workers: int = 1,
    vision: Vision = NO_VISION,
    field_rules: FieldRules = NO_FIELD_RULES,
) -> list[Score]:
    """One score for each row, of all the choices that its response holds."""
    replies = [reply for some in choices for reply in some]
    if len(replies) == len(rows):
        return score_lists(replies, rows, rules, workers, vision, field_rules)
    repeated = [row for some, row in zip(choices, rows, strict=True) for _ in some]
    scores = iter(score_lists(replies, repeated, rules, workers, vision, field_rules))
    return [_together(list(islice(scores, len(some)))) for some in choices]


def value_choices(
    choices: list[list[Reply]], rows: list[Row], rules: str, vision: Vision, field_rules: FieldRules = NO_FIELD_RULES
) -> list[float | None]:
    """The values of `score_choices`."""
    if vision is not NO_VISION or any(len(some) > 1 for some in choices):
        return [score.value for score in score_choices(choices, rows, rules, 1, vision, field_rules)]
    return [value_with(reply, row, rules, vision, field_rules) for (reply,), row in zip(choices, rows, strict=True)]


def _score_chunk(rules: str, field_rules: FieldRules, pairs: Iterable[tuple[Reply, Row]]) -> list[Score]:
    return [score_with(reply, row, rules, NO_VISION, field_rules) for reply, row in pairs]


def score_lists(
    replies: list[Reply],
    rows: list[Row],
    rules: str,
    workers: int,
    vision: Vision,
    field_rules: FieldRules = NO_FIELD_RULES,
) -> list[Score]:
    """One score for each reply, against the row at the same position."""
    check_rules(rules)
    if workers < 1:
        raise ValueError(f"workers must be at least 1, not {workers}")
    if vision.renderer is None and vision.field_judge is None:
        return _score_plainly(replies, rows, rules, workers, field_rules)
    rest = [i for i, row in enumerate(rows) if vision.renderer is None or not is_visual(row)]
    plain = _score_plainly([replies[i] for i in rest], [rows[i] for i in rest], rules, workers, field_rules)
    scores = {
        i: one for i, one in zip(rest, plain, strict=True) if not (one.reason == "no_judge" and vision.field_judge)
    }
    if waiting := [i for i in range(len(rows)) if i not in scores]:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(vision.concurrency) as threads:
            judged = threads.map(lambda i: score_with(replies[i], rows[i], rules, vision, field_rules), waiting)
            scores.update(zip(waiting, judged, strict=True))
    return [scores[i] for i in range(len(rows))]


def _score_plainly(
    replies: list[Reply], rows: list[Row], rules: str, workers: int, field_rules: FieldRules
) -> list[Score]:
    """With no renderer and no judge. A user's function stays in this process, since it may not bear being copied."""
    workers = min(workers, len(rows) // _ROWS_PER_PROCESS)
    if workers <= 1 or field_rules.functions:
        return _score_chunk(rules, field_rules, zip(replies, rows, strict=True))
    from concurrent.futures import ProcessPoolExecutor

    needed = ({name: row[name] for name in COLUMNS if name in row} for row in rows)
    pairs = list(zip(replies, needed, strict=True))
    size = -(-len(pairs) // (workers * 4))
    with ProcessPoolExecutor(workers) as processes:
        chunks = processes.map(
            partial(_score_chunk, rules, field_rules), (pairs[i : i + size] for i in range(0, len(pairs), size))
        )
        return [result for chunk in chunks for result in chunk]
