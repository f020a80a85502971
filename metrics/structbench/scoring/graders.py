"""From a row to the grader of its replies."""

from functools import partial

from .core.cache import cached
from .core.limits import MAX_DEPTH, MAX_DIGITS, MAX_GOLD_LENGTH, MAX_SCHEMA_DEPTH, Limit
from .core.reply import Reply
from .core.result import BadColumn, BadTask, Failure, Grader, Score
from .core.rows import Row, column_text
from .core.version import check_rules
from .core.wording import clip
from .fields.field_rules import NO_FIELD_RULES, FieldRules
from .parse.delivery import cut_off, delivered, ends_with_answer, said
from .parse.json_text import parse_lenient, too_deep_at
from .tasks.made_calls import answer_offer
from .tasks.table import TASK_TYPES


def _calls(grader: Grader, reply: Reply) -> Score:
    return grader.grade(said(reply))


def _answer(grader: Grader, wrapper: tuple[str, str], schema: str | None, reply: Reply) -> Score:
    """What strict rules do before and after a task type's own checks, where the reply holds one answer."""
    reply = delivered(reply, grader.is_document, wrapper, answer_offer(schema))
    if not reply.cut_off:
        return grader.grade(reply)
    try:
        score = grader.grade(reply)
    except Failure as failure:
        raise (failure if failure.reason == "truncated" else cut_off(failure.answer)) from None
    unread = score.reason in ("empty", "syntax")
    if unread or not ends_with_answer(reply.text, score.answer, bool(score.metrics.get("exact_match"))):
        raise cut_off(score.answer)
    return score


def check_limits(schema: str | None, gold: str | None) -> None:
    """Raise `BadTask` for a row that is past a limit, so that no model is blamed for it."""
    if schema and too_deep_at(schema, MAX_SCHEMA_DEPTH):
        raise BadTask(f"the schema is nested more than {MAX_SCHEMA_DEPTH} levels deep")
    if not gold:
        return
    if len(gold) > MAX_GOLD_LENGTH:
        raise BadTask(f"the gold is longer than {MAX_GOLD_LENGTH:,} characters")
    if too_deep_at(gold):
        raise BadTask(f"the gold is nested more than {MAX_DEPTH} levels deep")
    try:
        if len(gold) > MAX_DIGITS:
            parse_lenient(gold)
    except Limit:
        raise BadTask(f"a number in the gold has more than {MAX_DIGITS:,} digits") from None
    except Failure:
        return  # The task type names the column and the place.


@cached
def _prepare(
    rules: str, task_type: str, schema: str | None, gold: str | None, source: str | None, field_rules: FieldRules
) -> Grader | Score:
    check_rules(rules)
    kind = TASK_TYPES[task_type]
    try:
        check_limits(schema, gold)
        make = kind.published if rules == "published" else kind.strict
        if field_rules and rules == "strict" and kind.field_paths:
            make = partial(make, field_rules=field_rules)
        grader = make(schema, gold, source) if source and rules == "strict" else make(schema, gold)
    except BadTask as problem:
        return Score(None, {}, "bad_task", clip(str(problem)))
    except Limit as limit:
        return Score(None, {}, "bad_task", f"the gold cannot be read under the schema: {limit.failure.detail}")
    except RecursionError:
        return Score(None, {}, "bad_task", "the schema or the gold is nested too deeply")
    grade = grader.grade
    if rules == "strict" and not kind.visual:
        grade = partial(_calls, grader) if kind.tools else partial(_answer, grader, kind.wrapper, schema)
    may_ask = '"judge"' in (schema or "") or any(match.criterion for _, match in field_rules.match)
    return grader._replace(grade=grade, gold_length=len(gold or ""), may_ask=may_ask)


def prepare(row: Row, rules: str, field_rules: FieldRules = NO_FIELD_RULES) -> Grader | Score:
    """The row's grader, or the score that every reply gets where the task is at fault.

    Raises ValueError, naming the id and the column, if the row is malformed.
    """
    try:
        if (kind := TASK_TYPES.get(task_type := str(row.get("task_type")))) is None:
            raise BadColumn("task_type", f"is {task_type!r}; expected one of {', '.join(TASK_TYPES)}")
        gold = column_text(row, "gold") if kind.reads_gold or rules == "strict" else None
        source = kind.source(row) if kind.source and gold in (None, "null") else None
        return _prepare(rules, task_type, column_text(row, "schema"), gold, source, field_rules)
    except BadColumn as error:
        raise ValueError(f"row {row.get('id', '(no id)')!r}: {error}") from error
