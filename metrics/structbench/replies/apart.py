"""Pairs replies with gold that is kept apart from them, or bare answers with their schema."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from ..data.asked import NO_PROMPT
from ..data.cells import unpadded
from ..data.checks import check_task
from ..data.dataset import Dataset
from ..data.gold import GoldRecord, schema_view, without_ids
from ..data.joining import Join, ids_of, join, own_ids
from ..data.listings import Item, Listing, is_field, usual_ids
from ..data.literals import parsed
from ..data.problems import Problems
from ..data.rows import Task
from ..data.task_reader import TaskReader
from ..data.tasks import is_content_id
from ..errors import InputError
from ..files.memory import Held
from ..scoring.core.objects import json_text
from ..scoring.core.rows import Row
from ..scoring.core.wording import some
from .answers import Answers, object_in
from .matching import Matched
from .models import of_one_model
from .prediction import NoReplies, Prediction
from .selection import Selection


def _by_record(predictions: Iterable[Prediction]) -> list[list[Prediction]]:
    """The samples that one record holds, or that a harness gave one id."""
    groups: dict[int | str, list[Prediction]] = {}
    for one in of_one_model(predictions):
        groups.setdefault(one.id if one.columns is None else id(one.columns), []).append(one)
    return list(groups.values())


def _item(said: Prediction) -> Item:
    return Item(said.place, {}, said.id) if said.columns is None else Item(said.place, said.columns)


def _as_answer(said: Prediction, row: Row, ids: Sequence[str]) -> Prediction:
    """An answer less its ids, and with its cells typed. Raises ValueError."""
    if said.bare is None or said.reply.error:
        # A schema says by itself which keys are not scored.
        whole = object_in(said.reply.text) if not row["schema"] and any(name in said.reply.text for name in ids) else {}
        rest = {name: value for name, value in whole.items() if name not in ids}
        return said._replace(reply=said.reply._replace(text=json_text(rest), parsed=True)) if rest != whole else said
    (record, table, is_padded), root = said.bare, schema_view(row["schema"])
    answer: object = (kept := without_ids(record, ids, root))
    if table:
        answer = table.answer(kept, root, parsed(row["gold"] or "null", python=False))
    answer = unpadded(answer, root) if is_padded else answer
    return said._replace(reply=said.reply._replace(text=json_text(answer), parsed=True)) if answer != record else said


def _row(name: str, gold: GoldRecord, said: Prediction | None, reader: TaskReader) -> Row | None:
    """A reply's record may add the prompt, a schema of its own and columns to slice by. So may a stored row."""
    stored = (said and said.row) or {}
    columns = {"prompt": stored["prompt"], "schema": stored["schema"]} if stored else {}
    if said and said.columns and not said.bare:
        columns = said.columns
    try:
        task, _ = reader.beside_reply(columns, gold)
    except ValueError as error:
        reader.problems.refuse(str(error).removeprefix(f"{gold.item.place}: "), gold.item.place)
        return None
    kept = {column: stored[column] for column in ("subset", "meta") if stored.get(column)}
    is_sound = check_task(task, gold.item.place, reader.problems, gold.source.column)
    return task.row(name, "tasks", "own") | kept if is_sound else None


def _joined_to(answers: Answers, dataset: Dataset | None, row_ids: list[str], used: set[str]) -> Listing:
    """The gold or the rows, whichever has the ids that the answers have `used`. Both are in the rows' order."""
    gold, are_rows = answers.gold.listing, not used.isdisjoint(row_ids)
    if dataset:
        # Tasks without ids have met their gold by position.
        is_gold = is_content_id(row_ids[0]) and len(row_ids) == len(gold.items) and not (gold.is_named or are_rows)
    else:
        # Stored results have the ids that we gave to gold without any.
        is_gold = gold.is_named or bool(answers.gold.id_column) or not are_rows
    if is_gold:
        return gold
    name, column = dataset.name if dataset else gold.name, answers.given.id_column or "id"
    is_unordered = not dataset or Path(name).is_dir()
    return Listing(name=name, items=[Item(name, {column: one}, one if is_unordered else None) for one in row_ids])


def _partners(left: Listing, right: Listing, answers: Answers, problems: Problems, *, are_bare: bool) -> Join:
    try:
        by = join(left, right, answers.given.id_column, answers.gold.asked(left, are_answers=are_bare), problems)
        if set(by.partners) == {None}:
            problems.raise_refusals()
    except InputError as error:
        raise NoReplies(*error.args) from None
    return by


def _refuse_misread(left: Listing, right: Listing, by: Join, problems: Problems) -> None:
    """An answer that gets the joining field wrong meets no gold, or another's, and so would drop out of the score."""
    counts = Counter(by.partners)
    most = min((count for number, count in counts.items() if number is not None), default=0)
    names = zip(ids_of(left, by.left), by.partners, strict=True)
    spare = dict.fromkeys(name for name, number in names if number is None or counts[number] > most)
    lost = [name for number, name in enumerate(ids_of(right, by.right)) if number not in counts]
    if lost and spare:
        problems.refuse(
            f"{left.name} is joined by {by.left!r}, which is a field that a model may get wrong: there are answers "
            f"to spare for {some(list(spare), 3)}, and none for {some(lost, 3)}",
            remedy=f"Give both sides a column such as `file`, or pass --id-column {by.left} to leave those unscored",
        )


def with_schema(predictions: Iterable[Prediction], answers: Answers, selection: Selection) -> Matched:
    """Each answer is a task of its own, and has only to follow the schema."""
    problems, paired, task = Problems(), [], Task("jsonschema", NO_PROMPT, answers.given.schema)
    check_task(task, "", problems)
    for said in predictions:
        row, columns = task.row(said.id, "tasks", "own"), said.bare.record if said.bare else {}
        ids = [name for name in (answers.given.id_column, *usual_ids(columns)) if name and name not in answers.fields]
        try:
            paired.append(_as_answer(said, row, ids)._replace(id=row["id"], row=row, bare=None, columns=None))
        except ValueError as error:
            problems.refuse(str(error), said.place)
    problems.raise_refusals()
    problems.log_notices()
    return Matched(paired, selection)


def with_gold(
    predictions: Iterable[Prediction], names: Sequence[object], answers: Answers, selection: Selection
) -> Matched:
    """The rows are the dataset's, or else one for each record of gold, whose ids do not depend on the replies."""
    groups, problems, gold, source = _by_record(predictions), Problems(), answers.gold, ", ".join(map(str, names))
    if not groups:
        raise NoReplies(f"{source}: there are no replies in it")
    answers.settle(group[0] for group in groups)
    index = names[0].index if isinstance(names[0], Held) else ()
    left = Listing(name=source, items=[_item(group[0]) for group in groups], index=index)
    dataset = selection.dataset
    tasks = dataset.sample(selection.configs, selection.split, None) if dataset else []
    row_ids = [row["id"] for row in tasks] or gold.names()
    right = _joined_to(answers, dataset, row_ids, {group[0].id for group in groups})
    are_bare = any(one[0].bare for one in groups)
    by = _partners(left, right, answers, problems, are_bare=are_bare)
    unscored = gold.ids(by if right is gold.listing else Join(partners=[]), with_bare=are_bare)
    if groups[0][0].bare and by.left in schema_view(answers.given.schema).keys and not answers.given.id_column:
        _refuse_misread(left, right, by, problems)
    rows: list[Row | None] = [*tasks]
    if not dataset:
        gold.say_unscored([by.right, *(() if groups[0][0].bare else left.columns)], problems)
        first = {number: group[0] for number, group in zip(by.partners[::-1], groups[::-1], strict=True)}
        reader = TaskReader(Held(source, ()), answers.given, problems)
        golds = enumerate(zip(row_ids, gold.golds(unscored), strict=True))
        rows = [_row(name, one, first.get(n), reader) for n, (name, one) in golds]
    # An id that gold has no field for only says which task an answer is for.
    own = own_ids(left, gold.fields) if answers.given.schema else []
    ids = [name for name in (*usual_ids(left.columns), *own) if not is_field(name, gold.fields)][:1]
    ids += filter(None, (by.left, *unscored))
    repeated = [name for name in ids if name in unscored or name not in gold.fields]
    known, counts, paired = {row["id"] for row in rows if row}, Counter(by.partners), []
    for group, name, number in zip(groups, ids_of(left, by.left), by.partners, strict=True):
        for said in (one._replace(row=None) for one in group):
            if number is None:
                paired.append(said._replace(id=f"{name} (no gold)" if name in known else name))
            elif row := rows[number]:
                try:
                    paired.append(
                        _as_answer(said, row, ids if said.bare else repeated)._replace(
                            id=row["id"], bare=None, columns=None
                        )
                    )
                except ValueError as error:
                    problems.refuse(str(error), said.place)
        if number is not None and counts[number] > 1 and "sample" not in left.columns:
            problems.notice(f"{source} has several answers for these ids, which count as samples", case=name)
    problems.raise_refusals()
    problems.log_notices()
    return Matched(paired, replace(selection, rows=[row for row in rows if row]))
