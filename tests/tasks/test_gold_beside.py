"""Gold that stands beside its task is found, and reaches neither a model nor a function."""

import json
from pathlib import Path

import pydantic
import pytest

import structbench
from structbench.data.asked import NO_PROMPT, as_given, messages_of
from tests.support.command import run, write_lines
from tests.support.documents import picture
from tests.support.own_tasks import golds, opened, refusal, rows

GOLD = [{"vendor": "Café", "total": 5}, {"vendor": "Birch", "total": 7}]
CLAIMS = [f"A storm blew down {n} panels of my garden's fence." for n in (2, 3)]


def schema_of(*names, required=()):
    fields = {name: {"type": "number" if name == "total" else "string"} for name in names}
    return {"type": "object", "properties": fields, "required": list(required)}


INVOICE = schema_of("vendor", "total")


def prompts(source, **options):
    return [row["prompt"] for row in rows(source, **options)]


def table(header, *lines):
    Path("t.csv").write_text("\n".join([header, *lines]))
    return "t.csv"


@pytest.mark.parametrize("column", ["text", "prompt", "rendered"])
@pytest.mark.parametrize("written", [json.dumps, str, lambda gold: json.dumps(gold, indent=2, ensure_ascii=False)])
def test_a_rendered_training_text_reaches_no_one(column, written):
    records = [
        {"instruction": "Extract", "input": text, "output": gold, column: f"{text} ### Response: {written(gold)}</s>"}
        for text, gold in zip(CLAIMS, GOLD, strict=True)
    ]
    for options in ({}, {"prompt": "{instruction}\n\n{input}"}):
        made = rows(records, gold_column="output", **options)
        assert [row["prompt"] for row in made] == [f"Extract\n\n{text}" for text in CLAIMS]
        assert "Response" not in str(list(map(as_given, made)))


def test_a_text_that_holds_its_gold_is_sent_only_if_it_is_asked_for():
    records = [{"text": f"Log: {json.dumps(gold)}", "gold": gold} for gold in GOLD]
    assert "the gold in 'text'" in refusal(records)
    assert "'text' holds the gold" in opened(records, prompt="{text}").problems.notices()[0]
    assert prompts([{"prompt": 'Say {"n": 1}', "gold": {"n": 1}}]) == ['Say {"n": 1}']


def test_a_prompt_may_list_every_answer():
    records = [{"question": f'{n} > 0? {{"is": true}} or {{"is": false}}', "gold": {"is": n > 0}} for n in (0, 1)]
    assert prompts(records) == [record["question"] for record in records]


@pytest.mark.parametrize("name", ["system", "question", "context", "user", "task"])
@pytest.mark.parametrize("text", ["text", "ticket"])
def test_a_field_is_gold_whatever_its_name(name, text):
    (row,) = rows(table(f"{text},{name},team", "I cannot log in,SAP,erp"), schema=schema_of(name, "team"))
    assert json.loads(row["gold"]) == {name: "SAP", "team": "erp"}
    assert row["prompt"].endswith("Document:\nI cannot log in") and "SAP" not in str(as_given(row))


def test_an_answer_may_repeat_its_input():
    (row,) = rows(table("question,topic", "Why?,x"), schema=schema_of("question", "topic"))
    assert (row["prompt"], json.loads(row["gold"])) == ("Why?", {"question": "Why?", "topic": "x"})
    (row,) = rows(table("context,question", "So.,Why?"), schema=schema_of("question", "reason"))
    assert (row["prompt"], row["gold"]) == ("So.\n\nWhy?", None)


def test_a_template_cannot_name_a_field_of_gold():
    said = refusal(table("text,vendor,total", "a,Acme,5"), schema=INVOICE, prompt="{text} {vendor}")
    assert "the gold in 'vendor'" in said
    assert "Put one of text in it" in refusal("t.csv", schema=INVOICE, prompt="Extract.")


@pytest.mark.parametrize(("name", "chosen"), [("id", None), ("document_id", None), ("number", "number")])
def test_an_id_that_is_a_field_too(name, chosen):
    source, schema = table(f"{name},text,total", "I1,a,5"), schema_of(name, "total", required=[name])
    (row,) = rows(source, schema=schema, id_column=chosen)
    assert row["id"] == "I1" and "x-ids" not in row["prompt"]
    assert structbench.score({name: "I1", "total": 5}, row).value == 1
    assert structbench.score({name: "I1", "total": 6}, row).value == 0


def test_a_classs_own_names_for_its_fields():
    class Invoice(pydantic.BaseModel):
        vendor: str = pydantic.Field(alias="vendorName")
        total: float = pydantic.Field(alias="totalAmount")

    source = table("text,vendor,total", 'a,Acme,"1,200.50"')
    assert golds(source, schema=Invoice) == [{"vendorName": "Acme", "totalAmount": 1200.5}]
    assert "Acme" not in str(as_given(rows(source, schema=Invoice, no_gold=True)[0]))


def test_columns_for_the_required_fields_or_with_golds_name():
    wide = schema_of("vendor", "total", "iban", "note", "date", required=["vendor", "total"])
    assert golds(table("text,vendor,total", "a,Birch,7"), schema=wide) == GOLD[1:]
    assert golds(table("text,expected_vendor,total,total_gold", "a,Birch,0,7"), schema=INVOICE) == GOLD[1:]


@pytest.mark.parametrize("column", ["vendor", "label", "expected_amount", "output"])
def test_what_may_be_gold_is_never_passed_over(column):
    source, schema = table(f"text,{column}", "a,x"), schema_of("vendor", "total", "iban")
    assert repr(column) in refusal(source, schema=schema)
    assert golds(source, schema=schema, no_gold=True) == [None]


def files(contents):
    for name, content in contents.items():
        (path := Path("d", name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return "d"


@pytest.mark.parametrize(("document", "label"), [("a.txt", "a.json"), ("a.png", "a.txt")])
def test_labels_in_another_folder(document, label):
    folder = files({f"docs/{document}": picture() if "png" in document else b"a", f"labels/{label}": GOLD[0]})
    assert f"labels/{label}" in refusal(folder, schema=INVOICE)
    assert golds(folder, schema=INVOICE, gold="d/labels") == GOLD[:1]


@pytest.mark.parametrize("label", ["a.txt", "a.gold.txt"])
def test_a_text_file_of_json_beside_a_picture_is_its_gold(label):
    assert golds(files({"a.png": picture(), label: GOLD[0]}), schema=INVOICE) == GOLD[:1]


def test_a_text_beside_a_picture_is_a_task():
    assert len(rows(files({"a.png": picture(), "a.txt": b"It cost 5."}), schema=INVOICE)) == 2


def test_a_column_of_paths_to_texts():
    files({"a.txt": b"It cost 5."})
    source = table("document,vendor,total", "d/a.txt,Acme,5")
    assert prompts(source, schema=INVOICE) == [NO_PROMPT]
    with pytest.raises(structbench.InputError, match=r"--attach.*'document'"):
        structbench.run("m", source, schema=INVOICE, base_url="http://127.0.0.1:9", dry_run=True)
    (row,) = rows(source, schema=INVOICE, attach="document")
    assert messages_of(row)[0]["content"][0] == {"type": "text", "text": "It cost 5."}
    assert as_given(row)["document"] == "It cost 5." and "a.txt" not in row["prompt"]
    assert prompts(table("input", "d/a.txt"), schema=INVOICE) == [NO_PROMPT]
    assert prompts(table("query", "Open notes.txt"), schema=INVOICE) == ["Open notes.txt"]
    assert "gone.txt" in refusal(table("document", "gone.txt"), schema=INVOICE, attach="document")


@pytest.mark.parametrize("label", [{"task": "extract"}, {"user": "ann"}, {"task": "claims", "user": "ann"}])
def test_a_short_label_is_not_the_prompt(label):
    for claims in (CLAIMS, CLAIMS[:1]):
        made = prompts([label | {"claim_text": text} for text in claims], schema=INVOICE)
        assert [prompt.rpartition("Document:\n")[2] for prompt in made] == claims


def test_an_instruction_for_all_tasks_comes_with_their_text():
    records = [{"instruction": "Extract it.", "claim_text": text} for text in CLAIMS]
    assert prompts(records, schema=INVOICE) == [f"Extract it.\n\n{text}" for text in CLAIMS]
    records = [{"question": f"{n}?", "notes": text} for n, text in enumerate(CLAIMS)]
    assert prompts(records, schema=INVOICE) == ["0?", "1?"]


@pytest.mark.parametrize(
    "column",
    [
        {"system": [{"type": "text", "text": "Be exact."}]},
        {"system": '[{"text": "Be exact."}]'},
        {"systemInstruction": {"role": "system", "parts": [{"text": "Be exact."}]}},
        {"system_instruction": "Be exact."},
    ],
)
def test_each_providers_system_prompt(column):
    user = {"role": "user", "content": "Total?"}
    (row,) = rows([column | {"messages": [user], "gold": GOLD[0]}])
    assert messages_of(row) == [{"role": "system", "content": "Be exact."}, user]


def test_a_conversation_is_not_told_to_use_a_template(tmp_path):
    write_lines(tmp_path / "c.jsonl", [{"messages": [{"role": "user", "content": "Total?"}], "gold": GOLD[0]}])
    Path("s.json").write_text(json.dumps(INVOICE))
    done = run("run", "--model=m", "--base-url=http://127.0.0.1:9", "--dataset=c.jsonl", "--schema=s.json", "--dry-run")
    assert "never see the schema" in done.err and "--prompt" not in done.err


def test_messages_name_the_column_of_gold():
    dataset = opened([{"prompt": "p", "label": {"total": "5"}}], schema=INVOICE, gold_column="label")
    assert "the gold in 'label' breaks its schema" in dataset.problems.notices()[0]
