"""A task without an id is named by what it asks."""

import random

import pandas

import structbench
from tests.support.documents import picture
from tests.support.own_tasks import SCHEMA, ids, opened, refusal, rows

TEXTS = [{"claim_text": f"The total of this claim is {n}.", "language": "en"} for n in range(3)]
GOLD = [{"n": n} for n in range(3)]


def test_gold_schema_and_template_change_no_id():
    beside = [text | {"ground_truth": gold} for text, gold in zip(TEXTS, GOLD, strict=True)]
    expected = ids(TEXTS, schema=SCHEMA)
    assert len(set(expected)) == 3
    assert ids(beside) == ids(beside[::-1])[::-1] == expected
    assert ids(TEXTS, gold=GOLD) == ids(TEXTS, gold=GOLD[::-1], schema=SCHEMA | {"description": "x"}) == expected
    assert ids([text | {"label": {"n": 9}} for text in TEXTS], gold_column="label") == expected
    assert ids(beside, prompt="A {claim_text}") == ids(beside, prompt="B {language} {claim_text}") == expected


def test_a_prompt_and_a_conversation_of_it_have_one_id():
    chat = {"messages": [{"role": "user", "content": "Total?"}], "schema": SCHEMA}
    assert ids([{"prompt": "Total?", "gold": {"n": 1}, "team": "a"}]) == ids([chat])


def test_rows_made_in_python_keep_the_released_ids():
    assert structbench.task("?", gold={"n": 1})["id"] == "task-2e8cf7b4d8a0add0"
    made = [structbench.task("?", gold={"n": n}) for n in range(3)]
    made += [structbench.task("?", {"type": kind}) for kind in ("array", "object")]
    answers = ['{"n": 0}', '{"n": 1}', '{"n": 2}', "[1]", '{"a": 1}']
    replies = [{"id": row["id"], "prediction": answer} for row, answer in zip(made, answers, strict=True)]
    results = structbench.score_files(replies[::-1], dataset=made, rules="strict")
    assert [one.value for one in results.records()] == [1] * 5


def test_correcting_the_gold_of_such_a_row_asks_nothing_again(api):
    for n in (1, 2):
        structbench.run("m", [structbench.task("Total?", SCHEMA, {"n": n})], base_url=api.base_url)
    assert len(api.bodies) == 1


def test_a_document_counts_by_its_bytes(tmp_path):
    for name, colour in (("a", "red"), ("b", "red"), ("c", "blue")):
        (tmp_path / f"{name}.png").write_bytes(picture(colour))
    a, b, c = (ids([{"scan": f"{name}.png"}], attach="scan", schema=SCHEMA) for name in "abc")
    assert a == b == ids([{"scan": picture("red")}], attach="scan", schema=SCHEMA, prompt="Read it.") != c


def test_no_order_meets_an_id_with_another_task():
    for seed in range(30):
        draw = random.Random(seed)
        pairs = [(draw.choice("abc"), draw.choice("xyz")) for _ in range(8)]
        records = [{"question": a, "page": b, "gold": {"n": a + b}} for a, b in pairs]
        found = []
        for _ in range(2):
            pandas.DataFrame(draw.sample(records, len(records))).to_csv("t.csv")
            found.append({row["id"]: (row["prompt"], row["gold"]) for row in rows("t.csv", prompt="{question} {page}")})
        assert found[0] == found[1] and len(found[0]) == len(records)


def test_tasks_that_ask_the_same_all_stay():
    dataset = opened([{"prompt": "p", "gold": {"n": n}} for n in (1, 1, 2)])
    first, *others = (row["id"] for row in dataset.sample([], None, None))
    assert others == [f"{first}-2", f"{first}-3"]
    assert dataset.problems.notices() == [
        "the given rows, row 3: a task asks the same as an earlier one, and has other gold"
    ]
    row = structbench.task("p", gold={"n": 1})
    assert ids([row, row]) == [row["id"], f"{row['id']}-2"]


def test_the_users_own_ids():
    def tasks(column, *values):
        return [{column: value, "prompt": f"p{n}", "gold": {"n": n}} for n, value in enumerate(values)]

    assert ids(tasks("Doc ID", "a", "b")) == ["a", "b"]
    assert ids(tasks("id", 0, 7.0)) == ["0", "7"]
    assert ids(tasks("claim", "a", "b"), id_column="claim") == ["a", "b"]
    assert ids(tasks("doc_id", "a", "a")) == ids(tasks("team", "a", "b"))
    assert "'claim'" in refusal(tasks("claim", "a", "a"), id_column="claim")
    assert "Correct --id-column" in refusal(tasks("claim", "a"), id_column="clam")


def test_an_id_that_is_no_valid_text():
    assert "surrogate" in refusal([structbench.task("p", gold={"n": 1}, id="q\ud83d")])
