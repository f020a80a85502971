"""Read replies from any of the files that users have. Each record's own fields tell its format."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial, reduce
from pathlib import Path

from ..errors import InputError
from ..files.records import IsHeader, Readable, Record, read_records
from ..files.workbooks import is_workbook
from ..scoring.core.reply import Usage
from . import harnesses
from .columns import ColumnChoice
from .native import NativeReader, Reader, Reading
from .prediction import Prediction


def _has(*names: str) -> Callable[[Record], bool]:
    return lambda record: all(name in record for name in names)


def _is_openai_batch(record: Record) -> bool:
    is_own = "prediction" in record or isinstance(record.get("response"), str)
    return "custom_id" in record and ("response" in record or "error" in record) and not is_own


def _is_gemini_batch(record: Record) -> bool:
    known = {"key", "request", "response", "error", "status", "processed_time", "metadata"}
    is_response = any(isinstance(record.get(name), dict) for name in ("response", "error", "status"))
    return "key" in record and is_response and record.keys() <= known


def _is_anthropic_batch(record: Record) -> bool:
    return "custom_id" in record and isinstance(record.get("result"), dict) and "type" in record["result"]


def _is_inspect_log(record: Record) -> bool:
    return isinstance(record.get("eval"), dict) and ("samples" in record or "plan" in record)


# How to recognise a format, and its reader. The first that fits is taken; other records are native.
_FORMATS: tuple[tuple[Callable[[Record], bool], Callable[[Reading, Record], Iterator[Prediction]]], ...] = (
    (_has("doc", "resps"), harnesses.lm_eval),
    (_has("doc", "filtered_resps"), harnesses.lm_eval),
    (_has("custom_id", "method", "body"), harnesses.batch_requests),
    (_is_openai_batch, harnesses.openai_batch),
    (_is_anthropic_batch, harnesses.anthropic_batch),
    (_is_gemini_batch, harnesses.gemini_batch),
    (_is_inspect_log, harnesses.inspect_log),
    (_has("task", "traces"), harnesses.verifiers),
    (_has("task_id", "output_type", "raw_output_metric", "generation"), harnesses.structeval),
)


def _last_turn(turns: list[Prediction], repairs: int) -> Prediction:
    """Turns are not samples: the last one that brought a reply counts, and bears the cost of all."""
    *earlier, last = [turn for turn in turns if not turn.reply.error] or turns[-1:]
    stopped = [*(turn.reply for turn in earlier), *[None] * (repairs + 1 - len(earlier))] if repairs else []
    usage = reduce(Usage.plus, (turn.reply.usage for turn in turns))
    return last._replace(reply=last.reply._replace(usage=usage), turns=() if last.reply.error else tuple(stopped))


def is_harness(record: Record) -> bool:
    return any(fits(record) for fits, _ in _FORMATS)


def of_model(predictions: Iterator[Prediction], model: str | None) -> Iterator[Prediction]:
    """Those of this model, and those of no model, which are taken for its."""
    if model is None:
        return predictions
    return (found._replace(model=model) for found in predictions if found.model in (None, model))


def read_predictions(files: Iterable[Readable], choice: ColumnChoice) -> Iterator[Prediction]:
    return of_model((found for path in files for found in _all_predictions(path, choice)), choice.model)


def _all_predictions(path: Readable, choice: ColumnChoice) -> Iterator[Prediction]:
    reading, most = Reading(path, choice), 0
    # A run's records wait until its file is read, since later ones may be further turns. Only their replies are kept.
    conversations: dict[tuple[object, ...], list[Prediction]] = {}
    readers: dict[tuple[object, ...], Reader] = {}
    for place, record in read_records(path, choice.is_header):
        try:
            if choice.row_ids and (now := choice.row_ids.get((record.get("id", ""), record.get("request_sha256", "")))):
                record = record | {"id": now}
            if (shape := (type(record.get("response")), *record)) not in readers:
                read = next((read for fits, read in _FORMATS if fits(record)), None)
                readers[shape] = partial(read, reading) if read else NativeReader(reading, list(record))
            predictions = (found._replace(place=f"{path}, {place}") for found in readers[shape](record))
            if isinstance(run := record.get("run"), dict) and "sample" in record:
                most = max(most, int(run.get("repair", 0)))
                for found in predictions:
                    key = found.id, record["sample"], found.model
                    if not record.get("turn") and key in conversations:
                        # Two runs in one file.
                        yield _last_turn(conversations.pop(key), most)
                    conversations.setdefault(key, []).append(found)
            else:
                yield from predictions
        except ValueError as error:
            raise InputError(f"{path}, {place}: {error}") from None
        except (LookupError, TypeError, AttributeError) as error:
            problem = f"it lacks {error}" if isinstance(error, KeyError) else "a field has an unexpected type"
            raise InputError(f"{path}, {place}: the record is malformed, as {problem}; fix or remove it") from None
    for turns in (turns for turns in conversations.values() if turns[-1].reply.error and len(turns) > 1):
        problem = "the request for a repair failed, so the reply before it is scored"
        reading.problems.notice(problem, str(turns[-1].place), "Resume the run to ask again")
    reading.problems.log_notices()
    yield from (_last_turn(turns, most) for turns in conversations.values())


def first_record(path: Readable, is_header: IsHeader) -> Record:
    """Empty if there is none. Bare answers come in shapes that records do not, so a fault is left to their reader."""
    with suppress(InputError):
        return next((record for _, record in read_records(path, is_header)), {})
    return {}


def is_run(path: Readable) -> bool:
    """Whether `run` wrote it."""
    is_sheet = isinstance(path, Path) and is_workbook(path)
    return not is_sheet and isinstance(first_record(path, lambda names: "run" in names).get("run"), dict)
