"""A team's tasks, gold and answers meet by the ids that the team gave them."""

import json
from pathlib import Path

import pytest

import structbench
from structbench.api import open_each, open_models
from structbench.data.asked import NO_PROMPT, as_given, check_prompts
from structbench.data.listings import ends_in_id
from structbench.scoring.schema.hashes import row_hash
from tests.support.command import run, write_lines
from tests.support.own_tasks import golds, ids, opened, refusal, rows

FIELDS = {"kind": {"type": "string"}, "order_id": {"type": "string"}}
SCHEMA = {"type": "object", "properties": FIELDS, "additionalProperties": False}
GOLD = [{"kind": f"kind {n}", "order_id": f"o{n}"} for n in range(4)]
TEXTS = [f"Order o{n} came late, and the box was broken." for n in range(4)]
TASKS = [{"ticket_id": f"T{n}", "body": text} for n, text in enumerate(TEXTS)]


def keyed(column, records=GOLD):
    return [{column: f"T{n}"} | record for n, record in enumerate(records)]


def values(answers, dataset=None, **options):
    return [result.value for result in structbench.score_files(answers, dataset, **options).records()]


def right(task):
    return GOLD[TEXTS.index(task["body"])]


def saved(name, value):
    Path(name).write_text(json.dumps(value))
    return name


def test_only_the_word_id_ends_the_name_of_one():
    assert all(map(ends_in_id, ["ticket_id", "Ticket ID", "ticketId", "TicketID", "TICKET-ID"]))
    assert not any(map(ends_in_id, ["paid", "PAID", "is_valid", "Grid", "id_card"]))


@pytest.mark.parametrize("column", ["ticket_id", "Ticket ID", "ticketId", "id", "Ticket"])
def test_a_teams_id_joins_and_is_not_scored(column):
    options = {"gold": keyed(column)[::-1], "schema": SCHEMA}
    assert golds(TASKS, **options) == GOLD and ids(TASKS, **options) == ["T0", "T1", "T2", "T3"]
    wrong = keyed("ticket_id", [{"kind": "x", "order_id": "x"}] * 4)
    for dataset in (None, TASKS):
        assert values(keyed("ticket_id"), dataset, **options) == [1] * 4
        assert values(wrong, dataset, **options) == [0] * 4


def test_ids_that_do_not_meet_are_not_joined_by_position():
    assert "no id of" in refusal(TASKS[:2], gold=keyed("ticket_id")[2:], schema=SCHEMA)
    assert "more than once" in refusal(TASKS[:2], gold=keyed("ticket_id")[:1] * 2, schema=SCHEMA)


def test_another_ids_numbers_do_not_join_by_chance():
    tasks = [{"customer_id": 3 - n, "ticket_id": n + 4, "body": text} for n, text in enumerate(TEXTS)]
    assert "no id of" in refusal(tasks, gold=[{"ticket_id": n} | one for n, one in enumerate(GOLD)], schema=SCHEMA)


def test_answers_meet_their_tasks_by_id_where_gold_has_none():
    assert values(keyed("ticket_id")[::-1], TASKS, gold=GOLD, schema=SCHEMA) == [1] * 4


def test_with_no_schema_an_id_of_gold_is_a_field_unless_the_tasks_have_it():
    assert values([GOLD[0] | {"order_id": "x"}, *GOLD[1:]], gold=GOLD) == [0.5, 1, 1, 1]
    assert golds(TASKS, gold=GOLD) == golds(TASKS, gold=keyed("ticket_id")[::-1]) == GOLD


def test_a_rows_hash_passes_over_ids_that_are_not_scored():
    plain = {"schema": json.dumps(SCHEMA), "gold": json.dumps(GOLD[0])}
    joined = {"schema": json.dumps(SCHEMA | {"x-ids": ["id"]}), "gold": json.dumps(GOLD[0] | {"id": 1})}
    assert row_hash(plain) == row_hash(joined) != row_hash(joined | {"gold": json.dumps(GOLD[1])})


@pytest.mark.parametrize("repeated", [False, True])
@pytest.mark.parametrize("column", [None, "ticket_id"])
def test_saved_outputs_are_compared_with_a_run(column, repeated):
    write_lines(Path("tasks.jsonl"), TASKS if column else [{"body": text} for text in TEXTS])
    options = {"gold": saved("gold.json", keyed(column or "record_id")), "schema": SCHEMA}
    structbench.run(right, "tasks.jsonl", out="run.jsonl", **options)
    answers = [GOLD[0] | {"kind": "x"}, *GOLD[1:]]
    files = ["run.jsonl", saved("outputs.json", keyed(column, answers)[::-1] if column else answers)]
    assert run("compare", *files, "--json").status == 0
    for opener in (open_each, open_models):
        (pair,) = structbench.compare(*opener(files, **options if repeated else {})).comparisons
        assert (pair["rows"], pair["left_out"], pair["difference"]) == (4, {}, -0.125)


def test_bare_answers_are_told_how_to_meet_gold_among_the_tasks():
    write_lines(Path("tasks.jsonl"), [{"body": text, "gold": gold} for text, gold in zip(TEXTS, GOLD, strict=True)])
    command = ("score", saved("outputs.json", GOLD), "--dataset", "tasks.jsonl", "--schema", saved("s.json", SCHEMA))
    assert run(*command).refused("give their file as --gold")
    assert "score 1.000" in run(*command, "--gold", "tasks.jsonl").out


def test_no_text_is_guessed_among_columns_of_prose():
    tasks = [{"description": text, "resolution": f"We refunded this one. {text}"} for text in TEXTS]
    options = {"gold": GOLD, "schema": SCHEMA}
    first = rows(tasks, **options)[0]
    assert first["prompt"] == NO_PROMPT and as_given(first)["description"] == TEXTS[0]
    with pytest.raises(structbench.InputError, match=r"--prompt.*'description', 'resolution'"):
        check_prompts(rows(tasks, **options))
    assert ids(tasks, **options) == ids(tasks, prompt="Sort {description}", **options)
    named = [{"claim_text": one["description"], "resolution": one["resolution"]} for one in tasks]
    prompt = rows(named, **options)[0]["prompt"]
    assert TEXTS[0] in prompt and "refunded" not in prompt


def test_fields_that_no_gold_has_are_named():
    kinds = [{"kind": one["kind"]} for one in GOLD]
    beside = [task | kind for task, kind in zip(TASKS, kinds, strict=True)]
    for dataset in (opened(TASKS, gold=kinds, schema=SCHEMA), opened(beside, schema=SCHEMA)):
        assert "no value there: order_id. If they were not labelled" in str(dataset.problems.notices())
    assert "labelled" not in str(opened(TASKS, gold=[GOLD[0], *kinds[1:]], schema=SCHEMA).problems.notices())


def test_gold_in_a_folder_of_tables_is_not_taken_for_tasks():
    Path("work").mkdir()
    saved("work/tasks.json", [{"claim_text": text} for text in TEXTS])
    saved("work/gold.json", GOLD)
    assert "gold.json holds no tasks; give it as --gold" in refusal("work", schema=SCHEMA)
    assert golds("work", gold="work/gold.json", schema=SCHEMA) == GOLD


def test_columns_of_labels_get_a_remedy_that_works():
    def marked(mark):
        pairs = zip(TASKS, GOLD, strict=True)
        return [task | {f"{name}_{mark}": cell for name, cell in gold.items()} for task, gold in pairs]

    message = refusal(marked("label"), schema=SCHEMA)
    assert "FIELD_gold" in message and "--gold-column" not in message
    assert golds(marked("gold"), schema=SCHEMA) == GOLD
