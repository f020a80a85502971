"""Templates, the default prompt, and gold that stays out of both."""

import random

import pytest

from structbench.data.asked import as_given, withheld
from structbench.data.inputs import TaskInputs
from structbench.data.templates import Template
from tests.support.command import run, write_lines
from tests.support.own_tasks import SCHEMA, SHOWN, golds, opened, refusal, rows

TASK = {"claim text": "It cost {schema} and {total}.", "total": 5, "gold": {"n": 5}}


def prompt(record, **options):
    return rows([record], **{"schema": SCHEMA} | options)[0]["prompt"]


def test_a_template_is_filled_in_one_pass(tmp_path):
    template = '{claim text}|{total}|{schema}|{"n": 1}|{}|{{total}}|{ |{other}'
    expected = f'It cost {{schema}} and {{total}}.|5|{SHOWN}|{{"n": 1}}|{{}}|{{5}}|{{ |{{other}}'
    assert prompt(TASK, prompt=template) == expected
    (tmp_path / "p.txt").write_bytes(f"\ufeff{template}\r\n".encode())
    assert prompt(TASK, prompt_file="p.txt") == expected
    doubled, unknown = opened([TASK], schema=SCHEMA, prompt=template).problems.notices()
    assert "{{total}}" in doubled and "{other}" in unknown and "gold" not in unknown


def test_only_placeholders_change():
    for seed in range(200):
        draw = random.Random(seed)
        a, b, value = ("".join(draw.choices(["{", "}", "\\1", "x", '"', "\n", "{b}"], k=5)) for _ in range(3))
        assert Template(f"{a}{{a}}{b}", ["a"]).filled({"a": value}, None) == a + value + b


@pytest.mark.parametrize(
    ("template", "phrase"),
    [
        ("{total} {claim_text}", "Write {claim text}"),
        ("{{ total }}", "Write {total}"),
        ("{total} {shema}", "Write {schema}"),
        ("Extract it.", "names no column"),
        ("{total} {schema}", "--schema"),
        ("{total} {gold}", "the gold in 'gold'"),
        (" ", "holds no text"),
    ],
)
def test_a_mistaken_template(template, phrase):
    assert phrase in refusal([TASK], prompt=template)


@pytest.mark.parametrize("column", ["claim_text", "text", "document"])
def test_a_text_gets_the_default_prompt(column):
    said = prompt(
        {"doc_id": "a", "team": "blue", column: "It cost 5.", "ground_truth": '{"n": 5, "why": "a long one"}'}
    )
    assert said.startswith("Extract") and SHOWN in said and said.endswith("\nIt cost 5.") and "blue" not in said


def test_a_users_own_prompt_is_sent_as_it_is():
    assert prompt({"prompt": "Total? {schema}"}) == "Total? {schema}" and prompt({"input": "Total?"}) == "Total?"
    assert prompt({"question": "Total?", "context": "It cost 5.", "system": "Be exact."}) == (
        "Be exact.\n\nIt cost 5.\n\nTotal?"
    )


def test_tasks_with_nothing_to_ask_are_not_sent(api, tmp_path):
    write_lines(tmp_path / "t.jsonl", [{"scan": "a.png", "kind": "invoice", "gold": {"n": 1}}])
    assert run("run", "--model", "m", "--dataset", "t.jsonl", "--base-url", api.base_url).refused("--attach")
    assert not api.bodies and as_given(rows("t.jsonl")[0])["scan"] == "a.png"


@pytest.mark.parametrize(
    "column",
    [
        {"ground_truth": '{"n": 77}'},
        {"label": {"count": 77}},
        {"Expected Total": 77},
        {"answer": "77"},
        {"n": 77},
        {"earlier": "{'n': 77}"},
        {"info": {"reward": {"ground_truth": "77"}}},
        {"meta": {"expected": 77}},
    ],
)
def test_what_looks_like_gold_reaches_no_one(column):
    record = {"claim_text": "It cost.", "team": "a", "options": {"fast": True}} | column
    (row,) = rows([record], schema=SCHEMA, gold=[{"n": 5}])
    given = as_given(row)
    assert given.keys() == {"id", "prompt", "messages", "schema", "claim_text", "team", "options"}
    assert "77" not in str(given | {"id": ""}) and "team" not in withheld(row)


@pytest.mark.parametrize("column", [{"ground_truth": "x"}, {"label": '{"a": 1}'}, {"data": {"n": 5}}])
def test_a_template_cannot_show_gold(column):
    (name,) = column
    assert f"the gold in {name!r}" in refusal([{"text": "a"} | column], gold=[{"n": 5}], prompt=f"{{text}} {{{name}}}")


def test_a_template_may_name_an_input_that_sounds_like_gold():
    record = {"answer": "Paris", "draft": {"n": 4}, "verdict": {"n": 5}}
    assert prompt(record, gold_column="verdict", prompt="{answer} {draft}") == 'Paris {"n": 4}'


@pytest.mark.parametrize("cell", [{"n": 1}, '{"n": 1}', "{'n': 1}", '```json\n{"n": 1}\n```'])
def test_gold_in_any_column_and_form(cell):
    assert golds([{"prompt": "p", "label": cell}], gold_column="label") == [{"n": 1}]


@pytest.mark.parametrize("cell", [{"n": 1}, [1], '{"n": 1}', "[{'n': True}]", '```json\n{"n": 1}\n```'])
def test_gold_is_never_silently_absent(cell, tmp_path):
    records = [{"prompt": "p", "label": cell, "gold": None}]
    assert "'label'" in refusal(records, schema=SCHEMA)
    assert golds(records, schema=SCHEMA, no_gold=True) == [None]
    write_lines(tmp_path / "r.jsonl", [{"label": cell, "prediction": '{"n": -1}'}])
    (tmp_path / "s.json").write_text(SHOWN)
    assert run("score", "r.jsonl", "--schema", "s.json", "--fail-under", "0.99").refused("'label'")


def test_mistaken_gold_options():
    records = [{"prompt": "p", "answer": "Paris", "blank": ""}]
    assert "the gold in 'answer' is not JSON" in refusal(records)
    assert "no column 'label', only prompt, answer, blank" in refusal(records, gold_column="label")
    assert "'blank' is empty" in refusal(records, gold_column="blank", schema=SCHEMA)
    assert "contradicts --gold-column" in refusal(records, gold_column="answer", no_gold=True)
    assert "choose one" in refusal(records, prompt="{prompt}", prompt_file="p.txt")


def test_what_a_run_remembers(tmp_path):
    run_ = TaskInputs.among({"gold": "g.json", "gold_column": "label", "prompt": "{a}", "attach": "scan"}).stored()
    assert run_["gold"] == str(tmp_path / "g.json")
    assert TaskInputs().over(run_).stored() == run_
    assert TaskInputs(gold_column="other").over(run_).stored() == run_ | {"gold_column": "other"}
    assert TaskInputs(no_gold=True).over(run_).stored().keys() == {"no_gold", "prompt", "attach", "prompts"}
    assert not TaskInputs(gold_column="label").over(TaskInputs(no_gold=True).stored()).no_gold


def test_a_short_fact_is_not_taken_for_the_document():
    record = {"customer_response": "It cost 5, which is more than I had thought.", "team": "blue", "gold": {"n": 5}}
    assert prompt(record) == "(no prompt)" and prompt(record, prompt="{customer_response}").startswith("It cost")
