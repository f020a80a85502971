"""Which row each reply of a run answers, now that the tasks may have been reordered, added, removed or corrected.

A reply belongs to the row that is asked what it was asked. Earlier releases numbered the tasks that had no id, so the
id alone does not tell.
"""

import hashlib
import json
import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..data.built_in import UPSTREAM
from ..data.dataset import Dataset
from ..data.given import IN_MEMORY
from ..data.rows import make_id
from ..errors import InputError
from ..files.records import Readable, Record, read_records
from ..replies.columns import ColumnChoice
from ..replies.selection import Selection
from ..scoring.core.rows import Row, is_own
from ..scoring.core.wording import some
from .calls import requests_for
from .settings import Settings

log = logging.getLogger("structbench")

GOLD_HASH = "gold_sha256"


class Asked(NamedTuple):
    id: str
    # Empty in format 1.
    fingerprint: str

    @classmethod
    def of(cls, record: Record) -> "Asked":
        return cls(str(record.get("id")), str(record.get("request_sha256", "")))


@dataclass
class Pairing:
    # The row that each question is now put to. One that is not here is to a task that is gone, or has changed.
    rows: dict[Asked, Row] = field(default_factory=dict)
    # Those whose id now stands for another prompt.
    changed: set[Asked] = field(default_factory=set)

    def reading(self, choice: ColumnChoice) -> ColumnChoice:
        """Reads each reply under its row's id. One to a changed task gets an id that no row has."""
        ids: dict[tuple[str, str], str] = {one: row["id"] for one, row in self.rows.items() if row["id"] != one.id}
        return replace(choice, row_ids=ids | {one: f"{one.id} (earlier prompt)" for one in self.changed})

    def extent(self, chosen: Sequence[Row]) -> list[Row]:
        """The rows to score. A limit takes the first rows, which after a reordering are not those that were asked."""
        answered = {row["id"]: row for row in self.rows.values()}
        missing = [row["id"] for row in chosen if row["id"] not in answered]
        beyond = set(missing[max(len(chosen) - len(answered), 0) :])
        return list(({row["id"]: row for row in chosen if row["id"] not in beyond} | answered).values())


def numbered(rows: Iterable[Row], in_a_build: bool = False) -> list[Row]:
    """Under the ids that earlier releases gave to tasks without one."""
    counts: dict[str, int] = defaultdict(int)
    renamed: list[Row] = []
    for row in rows:
        counts[subset := row["subset"]] += 1
        renamed.append({**row, "id": make_id(subset, f"{counts[subset]:06}") if in_a_build else f"{counts[subset]:06}"})
    return renamed


def _chosen(dataset: Dataset, settings: Settings, limit: int | None = None) -> list[Row]:
    try:
        return dataset.sample(settings.configs, settings.split, limit, settings.levels)
    except InputError:
        # Another dataset than the run's may lack its configs.
        return dataset.sample((), None, limit) if dataset.name != UPSTREAM else []


def _by_whole_run(questions: Iterable[Asked], run: Record, dataset: Dataset, pairing: Pairing) -> None:
    """Format 1 has one hash for all that a run asked."""
    settings = Settings.among(run)
    rows = _chosen(dataset, settings, settings.limit)
    for named in (rows, numbered(rows, in_a_build=True)):
        requests = requests_for(settings, dataset, named)
        asked = "".join(json.dumps([request.row["id"], request.body.get("messages")]) for request in requests)
        if hashlib.sha256(asked.encode()).hexdigest()[:16] == run.get("requests_sha256"):
            by_id = {then["id"]: now for then, now in zip(named, rows, strict=True)}
            pairing.rows.update({one: by_id[one.id] for one in questions if one.id in by_id})
            return
    # The id of a benchmark's row keeps its prompt.
    fixed = {row["id"]: row for row in _chosen(dataset, settings) if not is_own(row)}
    pairing.rows.update({one: fixed[one.id] for one in questions if one.id in fixed})
    pairing.changed.update(one for one in questions if one.id not in fixed and any(map(is_own, rows)))


def _by_own_id(questions: Sequence[Asked], run: Record, dataset: Dataset, pairing: Pairing) -> None:
    settings, ids = Settings.among(run), {one.id for one in questions}
    rows = [row for row in _chosen(dataset, settings) if row["id"] in ids]
    now = {request.row["id"]: request for request in requests_for(settings, dataset, rows)}
    for one in (one for one in questions if one.id in now):
        # Another dataset gives other worked examples.
        cannot_tell = settings.few_shot and run.get("dataset") != dataset.name and not is_own(now[one.id].row)
        if cannot_tell or now[one.id].fingerprint == one.fingerprint:
            pairing.rows[one] = now[one.id].row
        else:
            pairing.changed.add(one)


def _by_prompt(questions: Sequence[Asked], run: Record, dataset: Dataset, pairing: Pairing) -> None:
    """Tasks with one prompt take its replies in their order."""
    settings, answered = Settings.among(run), {row["id"] for row in pairing.rows.values()}
    rows = list(filter(is_own, _chosen(dataset, settings)))
    free: dict[str, list[Row]] = defaultdict(list)
    # Worked examples are drawn by the row's id.
    for request, row in zip(requests_for(settings, dataset, numbered(rows)), rows, strict=True):
        free[request.fingerprint] += [] if row["id"] in answered else [row]
    for one in sorted(one for one in questions if one not in pairing.rows):
        if free[one.fingerprint]:
            pairing.rows[one] = free[one.fingerprint].pop(0)
            pairing.changed.discard(one)


def gold_hash(row: Row, dataset: Dataset) -> Record:
    """What a line keeps of gold that only its position joins to the task."""
    if not any(one.has_gold_by_position for one in dataset.lists):
        return {}
    gold = json.dumps(json.loads(row["gold"]), sort_keys=True)
    return {GOLD_HASH: hashlib.sha256(gold.encode()).hexdigest()[:16]}


def _check_gold_order(records: Sequence[Record], pairing: Pairing, dataset: Dataset) -> None:
    """Corrected gold is new. Gold that has gone to other tasks shows that only one side was reordered."""
    answered = (one for one in records if one.get(GOLD_HASH) and Asked.of(one) in pairing.rows)
    then = {pairing.rows[Asked.of(one)]["id"]: one[GOLD_HASH] for one in answered}
    rows = _chosen(dataset, Settings.among(records[0]["run"])) if then else []
    now = {row["id"]: gold_hash(row, dataset).get(GOLD_HASH) for row in rows}
    changed = [name for name in then if now.get(name) not in (None, then[name])]
    uses, elsewhere = Counter(now.values()), {gold for name, gold in now.items() if gold != then.get(name)}
    moved = [name for name in changed if uses[then[name]] == 1 and then[name] in elsewhere]
    if len(moved) > 1 or (changed and Counter(map(then.get, changed)) == Counter(map(now.get, changed))):
        raise InputError(
            f"the gold is joined to {dataset.name} by position, and since this run it has changed places among the "
            f"tasks, such as {some(moved or changed, 2)}; put both in the order that they had, or give both a column of ids"
        )


def pair(records: Sequence[Record], dataset: Dataset) -> Pairing:
    """Of the lines of a run's file. Gold may have changed."""
    runs: dict[tuple[str, object], tuple[Record, dict[Asked, None]]] = {}
    for record in records:
        key = repr(Settings.among(run := record["run"])), run.get("requests_sha256")
        runs.setdefault(key, (run, {}))[1][Asked.of(record)] = None
    pairing = Pairing()
    for run, questions in runs.values():
        (_by_whole_run if "requests_sha256" in run else _by_own_id)(list(questions), run, dataset, pairing)
    for run, questions in runs.values():
        if "requests_sha256" not in run and not questions.keys() <= pairing.rows.keys():
            _by_prompt(list(questions), run, dataset, pairing)
    _check_gold_order(records, pairing, dataset)
    return pairing


def _pair_as_asked(records: Sequence[Record], dataset: Dataset) -> Pairing:
    """Replies may be scored under a newer schema than the one that their prompts quoted."""
    schema = next((record["run"]["schema"] for record in records if "schema" in record["run"]), None)
    if schema in (None, dataset.given.schema) or dataset.name == IN_MEMORY:
        return pair(records, dataset)
    then = Dataset(dataset.name, replace(dataset.given, schema=schema))
    pairing = pair(records, then)
    now = {old["id"]: new for old, new in zip(*(one.sample((), None, None) for one in (then, dataset)), strict=True)}
    return replace(pairing, rows={one: now[row["id"]] for one, row in pairing.rows.items()})


def paired(runs: Sequence[Readable], selection: Selection, choice: ColumnChoice) -> tuple[Selection, ColumnChoice]:
    """How the files of a run are scored. Raises InputError if a row's only reply was given to another prompt."""
    if (dataset := selection.dataset) is None:
        return selection, choice
    places: dict[Asked, str] = {}
    records: list[Record] = []
    for path in runs:
        for place, record in read_records(path, lambda names: "run" in names):
            run = record.get("run")
            is_ours = (
                isinstance(run, dict) and "model" in run and ("request_sha256" in record or "requests_sha256" in run)
            )
            if is_ours and (question := Asked.of(record)) not in places:
                places[question] = f"{path}, {place}"
                records.append(
                    {key: record[key] for key in ("id", "request_sha256", GOLD_HASH, "run") if key in record}
                )
    pairing = _pair_as_asked(records, dataset)
    answered = {row["id"] for row in pairing.rows.values()}
    for one in (one for one in places if one in pairing.changed and one.id not in answered):
        certainty = "was" if one.fingerprint else "may have been"
        raise InputError(
            f"{places[one]}: this reply {certainty} given to another prompt than the row {one.id} has in "
            f"{dataset.name}; name the tasks as they were with --dataset, or run again"
        )
    if places and not answered and any(map(is_own, _chosen(dataset, Settings.among(records[0]["run"]), limit=1))):
        raise InputError(
            f"{runs[0]}: every reply was given to another prompt than the tasks in {dataset.name} have; "
            "name the tasks as they were with --dataset, or run again into another file"
        )
    if len({record["run"].get("code") for record in records}) > 1:
        log.warning("%s mixes the replies of several versions of %s.", runs[0], records[0]["run"]["model"])
    rows = None if selection.rows is None else pairing.extent(selection.rows)
    return replace(selection, rows=rows), pairing.reading(choice)
