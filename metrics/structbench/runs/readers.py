"""Read replies from any of the files that users have. Each record's own fields tell its format."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from ..errors import InputError
from ..files.records import Record, read_records
from . import harnesses
from .native import ColumnChoice, Reader, Reading, native
from .prediction import Prediction


def _has(*names: str) -> Callable[[Record], bool]:
    return lambda record: all(name in record for name in names)


def _is_openai_batch(record: Record) -> bool:
    is_own = "prediction" in record or isinstance(record.get("response"), str)
    return "custom_id" in record and ("response" in record or "error" in record) and not is_own


# How to recognise a format, and its reader. The first that fits is taken; other records are native.
_FORMATS: tuple[tuple[Callable[[Record], bool], Callable[[Reading, Record], Iterator[Prediction]]], ...] = (
    (_has("doc", "resps"), harnesses.lm_eval),
    (_has("doc", "filtered_resps"), harnesses.lm_eval),
    (_has("custom_id", "method", "body"), harnesses.batch_requests),
    (_is_openai_batch, harnesses.openai_batch),
    (_has("task", "traces"), harnesses.verifiers),
    (_has("task_id", "output_type", "raw_output_metric", "generation"), harnesses.structeval),
)


def _reader(reading: Reading, record: Record) -> Reader:
    read = next((read for fits, read in _FORMATS if fits(record)), None)
    return partial(read, reading) if read else native(reading, list(record))


def read_predictions(path: Path, choice: ColumnChoice) -> Iterator[Prediction]:
    reading = Reading(path, choice)
    readers: dict[tuple[object, ...], Reader] = {}
    for place, record in read_records(path, choice.is_header):
        try:
            if (shape := (type(record.get("response")), *record)) not in readers:
                readers[shape] = _reader(reading, record)
            yield from readers[shape](record)
        except ValueError as error:
            raise InputError(f"{path}, {place}: {error}") from None
        except (LookupError, TypeError, AttributeError) as error:
            problem = f"it lacks {error}" if isinstance(error, KeyError) else "a field has an unexpected type"
            raise InputError(f"{path}, {place}: the record is malformed, as {problem}; fix or remove it") from None


def first_record(path: Path, choice: ColumnChoice) -> Record:
    return next((record for _, record in read_records(path, choice.is_header)), {})
