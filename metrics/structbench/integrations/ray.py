"""Score sharded files on Ray Data: replies in, Parquet out, and counts of each row's outcomes back to the driver."""

import json
import logging
import os
import shutil
import site
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, redirect_stdout
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow

from ..scoring.engine import score
from ..scoring.inputs import COLUMNS as ROW_COLUMNS
from ..scoring.inputs import Row
from ..scoring.result import Score, clip
from ..scoring.summary import Outcome
from ..scoring.version import signature

__all__ = ["ROW_COLUMNS", "BadInput", "Reply", "connected", "score_shards"]

_BATCH = 20_000
_TEXT = ("id", "subset", "task_type", "rules", "signature", "reason", "detail", "finish_reason", "metrics")
_RESULTS = pyarrow.schema([*((name, "string") for name in _TEXT), ("value", "float64")])
_OUTCOME = ["id", "rules", "value", "reason", "metrics"]


class BadInput(Exception):
    """A problem that the user can put right, from the driver or from a worker."""


class Reply(NamedTuple):
    id: str
    text: str
    error: str | None
    finish_reason: str | None


@contextmanager
def _loopback_environment() -> Iterator[None]:
    """What the processes of a local Ray inherit."""
    before = dict(os.environ)
    with tempfile.TemporaryDirectory() as home:
        # Even with statistics off, Ray asks cloud metadata services where it runs, unless this file is in its home.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        os.environ.update(HOME=home, PYTHONUSERBASE=site.getuserbase())
        # Despite its name, this is what keeps every Ray process on loopback, on Linux too.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
        try:
            yield
        finally:
            os.environ.clear()
            os.environ.update(before)


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    """Join a cluster, or start Ray on loopback with usage statistics and the dashboard off."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    local = {"address": "local", "include_dashboard": False, "_node_ip_address": "127.0.0.1"}
    with redirect_stdout(sys.stderr), nullcontext() if address else _loopback_environment():
        import ray
        import ray.data

        try:
            ray.init(**({"address": address} if address else local), log_to_driver=False, logging_level=logging.ERROR)
        except (ConnectionError, ValueError) as error:
            raise BadInput(f"cannot connect to Ray ({error}); check --ray-address") from None
        logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        ray.data.DataContext.get_current().enable_progress_bars = sys.stderr.isatty()
        try:
            yield
        finally:
            ray.shutdown()


def _read(read: Callable[[str], Iterator[Reply]], shards: Any) -> Iterator[Any]:
    """Texts travel as bytes, since Arrow's strings cannot hold every reply."""
    for path in shards["item"].to_pylist():
        replies = read(path)
        while batch := list(islice(replies, _BATCH)):
            columns = {
                name: [None if text is None else text.encode("utf-8", "surrogatepass") for text in texts]
                for name, texts in zip(Reply._fields, zip(*batch, strict=True), strict=True)
            }
            yield pyarrow.table(columns, pyarrow.schema([(name, "large_binary") for name in columns]))


# Each worker process fetches the rows once.
_rows_in_worker: dict[Any, Mapping[str, Row]] = {}


def _score(reference: Any, rules: Sequence[str], replies: Any) -> Any:
    import ray

    if reference not in _rows_in_worker:
        _rows_in_worker.clear()
        _rows_in_worker[reference] = ray.get(reference)
    rows, lines = _rows_in_worker[reference], []
    # In order of id, so that each schema is compiled once for each batch at most.
    for fields in zip(*replies.sort_by("id").to_pydict().values(), strict=True):
        reply = Reply(*((field and field.decode("utf-8", "surrogatepass")) or "" for field in fields))
        row, finish = rows.get(reply.id), clip(reply.finish_reason or "") or None
        for name in rules:
            if row is None:
                result = Score(None, {}, "unknown_id")
            elif reply.error:
                result = Score(None, {}, "api_error", clip(reply.error))
            else:
                try:
                    result = score(reply.text, row, name)
                except ValueError as error:
                    raise BadInput(f"{error}; build the dataset again") from None
            where = (row["id"], row["subset"], row["task_type"]) if row else (clip(reply.id), None, None)
            lines.append(
                (
                    *where,
                    name,
                    signature(name),
                    result.reason,
                    result.detail,
                    finish,
                    json.dumps(result.metrics),
                    result.value,
                )
            )
    return pyarrow.table(dict(zip(_RESULTS.names, zip(*lines, strict=True), strict=True)), _RESULTS)


def _count(results: Any) -> Any:
    return results.group_by(_OUTCOME, use_threads=False).aggregate([([], "count_all")])


def score_shards(
    shards: Sequence[str],
    read: Callable[[str], Iterator[Reply]],
    rows: Sequence[Row],
    rules: Sequence[str],
    out: Path | None,
) -> dict[str, dict[str, Counter[Outcome]]]:
    """For each id and rule set, how often each outcome occurred. Ray reruns the work of a worker that dies.

    The counts come from the Parquet files that were written, so the summary describes exactly those.
    """
    import ray
    import ray.data

    parent = out.resolve().parent if out else None
    if parent:
        parent.mkdir(parents=True, exist_ok=True)
    stage = Path(tempfile.mkdtemp(prefix=".structbench-", dir=parent)) / "results"
    counted: dict[str, dict[str, Counter[Outcome]]] = defaultdict(lambda: defaultdict(Counter))
    try:
        reference = ray.put({row["id"]: row for row in rows})
        (
            ray.data.from_items(list(shards), override_num_blocks=len(shards))
            .map_batches(partial(_read, read), batch_size=None, batch_format="pyarrow")
            .repartition(target_num_rows_per_block=_BATCH)
            .map_batches(partial(_score, reference, rules), batch_size=None, batch_format="pyarrow")
            .write_parquet(str(stage))
        )
        if any(stage.glob("*.parquet")):
            counts = ray.data.read_parquet(str(stage)).select_columns(_OUTCOME)
            for batch in counts.map_batches(_count, batch_size=None, batch_format="pyarrow").iter_batches(
                batch_size=None, batch_format="pyarrow"
            ):
                for line in batch.to_pylist():
                    metrics = json.loads(line["metrics"])
                    found = (line["value"], line["reason"], tuple(metrics), tuple(metrics.values()))
                    counted[line["id"]][line["rules"]][found] += line["count_all"]
            if out:
                stage.replace(out.resolve())
    except Exception as error:
        # Ray wraps a worker's exception, and keeps its message only in the text of the traceback.
        _, found_one, message = str(error).partition(f"{BadInput.__module__}.{BadInput.__name__}: ")
        if found_one:
            raise BadInput(message.splitlines()[0]) from None
        raise
    finally:
        shutil.rmtree(stage.parent, ignore_errors=True)
    return dict(counted)
