"""A reply as a file holds it."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..data.cells import Table, unpadded
from ..errors import InputError
from ..files.records import Record
from ..scoring.core.objects import json_text
from ..scoring.core.reply import Reply, Usage
from ..scoring.core.rows import Row, column_text
from ..scoring.parse.responses import read_replies
from ..scoring.schema.view import view_of
from ..scoring.tasks.made_calls import whole_turn
from ..scoring.tasks.table import TASK_TYPES, has_tools, wants_a_list

# Keys that chat messages and providers' responses have, and that answers seldom do.
_MARKS = re.compile(
    r'"(?:role|content|choices|candidates|finish_?[rR]eason|stop_?[rR]eason|generated_text)"(?=\s*:)|"error"'
)


class NoReplies(InputError):
    """Nothing in a model's files can be scored."""


class Bare(NamedTuple):
    """A record that is itself the answer."""

    record: Record
    # What types its cells, if it is a row of a table, and whether Arrow has padded them.
    table: Table | None
    is_padded: bool


class Prediction(NamedTuple):
    id: str
    reply: Reply = Reply()
    model: str | None = None
    # The file and the line, for messages.
    place: str = ""
    # "accepted" or "refused", where the server was asked to follow the schema.
    constraint: str | None = None
    # Where the run had repair turns: this sample's reply if it had been stopped after each. None stands for `reply`.
    turns: tuple[Reply | None, ...] = ()
    # The row itself, where the file holds it. It is used unless the dataset has the id.
    row: Row | None = None
    # Whether that is a user's task. It is checked just before it is scored, so that its grader is made only once.
    is_unchecked: bool = False
    # The whole record, for StructEval's format, which is written back with scores.
    record: Record | None = None
    # Where the record held a list that could be samples or one answer: its JSON for the first sample, and "" after that.
    as_list: str | None = None
    # Whether the reply was text in a table, which is also how a table holds a whole response.
    is_cell: bool = False
    # Whether it was data in an Arrow struct column, where each row gains the other rows' keys as nulls.
    is_padded: bool = False
    # The prompt that it answered, where stored results say.
    prompt: str | None = None
    # Until it is joined to gold that is kept apart: the columns of its record, and that record if it is the answer.
    columns: Record | None = None
    bare: Bare | None = None


def charged(replies: list[Reply], given: Usage) -> list[Reply]:
    """A record's own figures come before its response's, and are not counted again for each of its samples."""
    known = {name: figure for name, figure in given._asdict().items() if figure is not None}
    return [
        reply._replace(usage=reply.usage._replace(**(dict.fromkeys(known) if number else known))) if known else reply
        for number, reply in enumerate(replies)
    ]


def _stored_response(row: Row, cell: Reply) -> list[Reply]:
    """The replies in a response that a table holds as JSON text. There are none if the row may ask for such data."""
    if not (marks := _MARKS.findall(cell.text)) or cell.calls:
        return []
    task = f"{column_text(row, 'schema')} {column_text(row, 'gold')}"
    try:
        is_asked = cell.text.lstrip().startswith("[") == wants_a_list(row) and all(mark in task for mark in marks)
        replies = [] if is_asked else read_replies(json.loads(cell.text))
    except (ValueError, RecursionError):
        return []
    return [] if any(reply.parsed for reply in replies) else charged(replies, cell.usage)


def _replies(row: Row, prediction: Prediction) -> list[Reply]:
    reply = prediction.reply
    if prediction.as_list is not None and wants_a_list(row):
        return [reply._replace(text=prediction.as_list)] if prediction.as_list else []
    if prediction.is_padded and reply.parsed and "null" in reply.text and (schema := column_text(row, "schema")):
        return [reply._replace(text=json_text(unpadded(json.loads(reply.text), view_of(json.loads(schema)))))]
    return (_stored_response(row, reply) if prediction.is_cell else []) or [reply]


def resolved(row: Row, predictions: Iterable[Prediction]) -> Iterator[Prediction]:
    """A row's replies, now that the row can say what a list, other data or JSON text in a cell stands for."""
    is_known = row.get("task_type") in TASK_TYPES
    for prediction in predictions:
        try:
            if prediction.prompt and prediction.prompt.split() != str(row.get("prompt")).split():
                raise ValueError(
                    f"this reply was given to another prompt than the row {prediction.id} has now; "
                    "name the dataset that it was scored against"
                )
            for reply in _replies(row, prediction) if is_known else [prediction.reply]:
                whole = whole_turn(reply, row) if is_known and has_tools(row) else reply
                yield prediction if whole is prediction.reply else prediction._replace(reply=whole)
        except ValueError as error:
            raise InputError(f"{prediction.place}: {error}") from None
