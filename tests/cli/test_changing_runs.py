"""What a run's file remembers, what is said before a run, and runs whose tasks change."""

import json
import random
from pathlib import Path

import pandas
import pytest

import structbench
from tests.support.api import ok
from tests.support.command import read_lines, run, write_lines

SCHEMA = {"type": "object", "properties": {"shop": {"type": "string"}, "n": {"type": "integer"}}, "required": ["n"]}
RUN = Path("a.jsonl")


def task(n, **more):
    return {"prompt": f"Total: {n}", "gold": {"shop": "North", "n": n}, **more}


def tasks(records):
    write_lines(Path("tasks.jsonl"), records)


@pytest.fixture(autouse=True)
def ask(api, tmp_path, monkeypatch):
    """The model copies the last digit that follows "Total: "."""
    monkeypatch.chdir(tmp_path)
    Path("schema.json").write_text(json.dumps(SCHEMA))
    api.reply = lambda body: ok(json.dumps({"shop": "North", "n": int(str(body).rpartition("Total: ")[2][0])}))
    command = ["run", "--model", "m", "--base-url", api.base_url, "--dataset", "tasks.jsonl", "--json"]
    return lambda *more, out=RUN: run(*command, *(["--out", out] if out else []), *more)


def summary(done):
    return done.json()["strict"]


def scored(*more):
    return summary(run("score", RUN, "--json", *more))


@pytest.mark.parametrize("with_ids", [False, True])
def test_any_edits_ask_only_for_what_is_new(api, ask, with_ids):
    rng, asked = random.Random(0), set()
    for _ in range(8):
        numbers = [0, *rng.sample(range(1, 10), rng.randint(1, 5))]
        rng.shuffle(numbers)
        # With ids, a task that is corrected keeps its id, and so do tasks that change places.
        tasks(task(n, **({"id": place} if with_ids else {})) for place, n in enumerate(numbers))
        done, asked = ask(), asked | set(numbers)
        assert summary(done)["reasons"] == {"ok": len(numbers)} and summary(done) == scored()
        assert len(api.bodies) == len(read_lines(RUN)) == len(asked)
        assert ("gone or have changed" in done.err) == (len(asked) > len(numbers))


def test_a_reordering_changes_nothing_under_a_limit_or_without_out(api, ask):
    tasks(map(task, range(6)))
    before, _ = summary(ask("--limit", 2)), ask(out=None)
    tasks(map(task, reversed(range(6))))
    assert scored() == before and summary(ask(out=None))["score"] == 1 and len(api.bodies) == 8


def test_a_reply_is_not_scored_against_a_corrected_prompt(ask):
    tasks([task(1, id="a"), task(2, id="b")])
    ask()
    tasks([task(1, id="a"), task(3, id="b")])
    assert run("score", RUN).refused("a.jsonl, line", "another prompt", "row b")
    tasks([task(4, id="a"), task(3, id="b")])
    before = RUN.read_text()
    assert ask().refused("other rows or prompts") and RUN.read_text() == before


@pytest.mark.parametrize("out", [RUN, None])
def test_a_run_remembers_its_options_and_takes_new_gold_and_rules(api, ask, out):
    tasks({"id": n, "text": f"Total: {n}"} for n in range(3))
    for name, shop in (("gold.jsonl", "North"), ("new.jsonl", "NORTH")):
        write_lines(Path(name), [{"id": n, "shop": shop, "n": n} for n in range(3)])
    asking = ["--schema", "schema.json", "--prompt", "{schema} {text}"]
    assert summary(ask(*asking, "--gold", "gold.jsonl", out=out))["score"] == 1
    (file,), asking = Path().glob("[am]*.jsonl"), [] if out else asking
    for given, score in [((), 1), (("--gold", "new.jsonl"), 0.5), (("--match", "shop=text"), 1)]:
        now = summary(ask(*asking, *given, out=out))
        assert now["score"] == score and now == summary(ask(*asking, out=out))
        assert (
            now
            == summary(run("score", file, "--json"))
            == summary(run("score", file, "--json", "--dataset", "tasks.jsonl"))
        )
    assert len(api.bodies) == 3


def test_a_run_remembers_its_tasks(api, ask):
    tasks([task(1)])
    ask()
    assert summary(run("run", "--model", "m", "--base-url", api.base_url, "--out", RUN, "--json"))["n"] == 1


def test_a_reworded_schema_scores_the_same_replies(ask):
    tasks([{"text": "Total: 1", "gold": {"shop": "North", "n": 1}}])
    ask("--schema", "schema.json")
    Path("schema.json").write_text(json.dumps(SCHEMA | {"description": "A receipt"}))
    assert scored("--schema", "schema.json")["reasons"] == {"ok": 1}


def test_a_constrained_run_takes_new_rules_in_its_schema_but_no_other_constraint(api, ask):
    def with_shop(**keywords):
        properties = SCHEMA["properties"] | {"shop": {"type": "string", **keywords}}
        return ask("--constrained", "--schema", json.dumps(SCHEMA | {"properties": properties}))

    tasks([task(1)])
    assert with_shop().status == with_shop(**{"x-match": "casefold"}).status == 0
    assert with_shop(enum=["North"]).refused("another schema") and len(api.bodies) == 1


def test_a_large_schema_is_stored_once(api, ask):
    Path("schema.json").write_text(json.dumps(SCHEMA | {"required": ["other"], "description": "Long. " * 500}))
    tasks({"prompt": f"Total: {n}"} for n in range(3))
    before = summary(ask("--schema", "schema.json"))
    assert before["reasons"] == {"schema": 3} and RUN.read_text().count("Long.") == 500
    write_lines(RUN, lines := read_lines(RUN)[::-1])
    assert scored() == before
    write_lines(RUN, lines[:2])
    assert run("score", RUN).refused("first", "schema") and ask().refused("first", "schema")
    assert summary(ask("--schema", "schema.json"))["reasons"] == {"schema": 3} == scored()["reasons"]
    assert len(api.bodies) == 4


@pytest.mark.parametrize("in_memory", ["tasks", "gold", "both"])
def test_a_run_on_data_in_memory_is_scored_from_its_file(api, in_memory):
    records = [{"id": n, "prompt": f"Total: {n}"} for n in range(4)]
    gold = [{"id": n, "shop": "North", "n": n % 2} for n in range(4)]
    tasks(records)
    source = "tasks.jsonl" if in_memory == "gold" else pandas.DataFrame(records)
    gold = write_lines(Path("gold.jsonl"), gold) if in_memory == "tasks" else gold
    results = structbench.run("m", source, gold=gold, schema=SCHEMA, base_url=api.base_url, out=RUN)
    assert results.summary()["score"] == scored()["score"] == scored("--schema", "schema.json")["score"] == 0.75
    assert in_memory == "gold" or run("score", RUN, "--no-gold").refused("--no-gold", "--dataset")
    assert run("compare", RUN, RUN, "--json").json()["comparisons"][0]["scores"] == [0.75, 0.75]
    assert structbench.run("m", source, base_url=api.base_url, out=RUN).summary()["score"] == 0.75
    assert len(api.bodies) == 4


def test_all_problems_are_listed_before_the_first_request(api, ask, caplog):
    tasks([task(1, note="x"), task(2, note="y") | {"gold": {"shop": 5, "n": 2, "tax": 0}}])
    said, reply = [], api.reply
    api.reply = lambda body: said.append(caplog.text) or reply(body)
    options = {"schema": "schema.json", "base_url": api.base_url, "out": RUN}
    problems = structbench.run("m", "tasks.jsonl", dry_run=True, **options).problems
    caplog.clear()
    structbench.run("m", "tasks.jsonl", **options)
    assert all(word in "\n".join(problems) for word in ("shop", "tax", "note", "never see the schema"))
    assert all(line in said[0] and caplog.text.count(line) == 1 for line in problems)
    done = ask("--dry-run")
    assert done.json()["problems"] == list(problems) and "never see the schema" in done.err


@pytest.mark.parametrize(
    ("options", "is_seen"),
    [
        ({}, False),
        ({"constrained_mode": "json-object"}, False),
        ({"system": "Give the shop and n."}, False),
        ({"system": json.dumps(SCHEMA, indent=4)}, True),
        ({"prompt": "{prompt} {schema}"}, True),
        ({"constrained": True}, True),
        ({"tools": "answer"}, True),
        ({"extra_body": {"guided_json": SCHEMA}}, True),
    ],
)
def test_a_schema_that_the_model_never_sees(api, options, is_seen):
    dry = structbench.run("m", [task(1)], schema=SCHEMA, base_url=api.base_url, dry_run=True, **options)
    assert bool(dry.problems) != is_seen


def test_a_function_is_given_everything_but_what_may_be_gold():
    dry = structbench.run(str, [task(1, label="x")], schema=SCHEMA, dry_run=True)
    assert "'label'" in dry.problems[0] and "label" not in dry.first_request
    assert not structbench.run(str, [task(1, note="x")], schema=SCHEMA, dry_run=True).problems


def test_a_rule_for_no_field_is_refused_before_any_request(api, ask):
    tasks([task(1)])
    assert ask("--match", "shpo=text").refused("shpo") and not api.bodies and not RUN.exists()


@pytest.mark.parametrize("ending", [b"\r\n", b"\r"])
def test_a_file_that_was_saved_with_other_line_endings_resumes(api, ask, ending):
    tasks([task(1), task(2)])
    ask()
    RUN.write_bytes(RUN.read_bytes().replace(b"\n", ending))
    assert summary(ask())["n"] == len(api.bodies) == 2


@pytest.mark.parametrize("limit", [2, 4])
def test_gold_that_is_joined_by_position_may_be_corrected_but_not_moved(api, ask, limit):
    def write(asked, right):
        tasks({"prompt": f"Total: {n}"} for n in asked)
        write_lines(Path("gold.jsonl"), [task(n)["gold"] for n in right])

    write([1, 2, 3, 4], [1, 2, 3, 4])
    ask("--gold", "gold.jsonl", "--limit", limit)
    for asked, right in (([2, 3, 4, 1], [1, 2, 3, 4]), ([1, 2, 3, 4], [4, 3, 2, 1])):
        write(asked, right)
        assert run("score", RUN).refused("by position", "changed places") and ask().refused("changed places")
    write([4, 3, 2, 1], [4, 3, 2, 1])
    assert scored()["score"] == 1
    write([1, 2, 3, 4], [2, 9, 3, 4])
    assert scored()["reasons"]["values"] == 2 and len(api.bodies) == limit


def test_a_run_says_that_its_prompts_file_was_edited(api, ask):
    tasks([task(1)])
    Path("p.txt").write_text("A {prompt}")
    ask("--prompt-file", "p.txt", "--schema", "schema.json")
    assert "edited" not in ask().err
    Path("p.txt").write_text("B {prompt}")
    for _ in range(2):
        said = " ".join(ask().err.split())
        assert "p.txt has been edited" in said and "schema.json" not in said and len(api.bodies) == 1
