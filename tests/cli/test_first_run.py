"""`structbench run` with only a model: the quick suite, the default file, and dry runs."""

import json
import os
from collections import Counter

import pytest

import structbench
from structbench.scoring.tasks.table import right_answer
from tests.support.api import Api, ok
from tests.support.command import read_lines, run, write_lines


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def tasks(tmp_path_factory):
    records = [{"id": f"t{n}", "prompt": f"Give é{n}", "gold": {"n": n}} for n in range(3)]
    return write_lines(tmp_path_factory.mktemp("tasks") / "tasks.jsonl", records)


def test_a_model_alone_runs_the_quick_suite(api, here):
    api.answer_rows(structbench.open_dataset(), right_answer)
    command = ["run", "--model", "org/m", "--base-url", api.base_url, "--json"]
    done = run(*command)
    (file,) = here.iterdir()
    asked, summary = len(api.bodies), done.json()["strict"]
    assert 100 <= asked <= 500 and summary["reasons"] == {"ok": asked}
    assert {"complex-json", "schema-repair", "structeval-text", "ifparse-syslog"} < summary["subsets"].keys()
    assert "generated" in done.err and file.name in done.err
    assert run(*command).json()["strict"]["n"] == asked == len(api.bodies) and list(here.iterdir()) == [file]
    assert run("score", file, "--json").json()["strict"]["reasons"] == {"ok": asked}


def test_a_config_alone_is_built_once(api, here):
    command = ["run", "--model", "m", "--base-url", api.base_url, "--config", "schema-repair", "--json"]
    first, second = run(*command), run(*command, "--split", "generated", "--limit", 2)
    assert (first.json()["strict"]["n"], second.json()["strict"]["n"]) == (50, 2)
    assert "Building" in first.err and "Building" not in second.err and "generated" in second.err


def test_each_model_and_setting_gets_a_file_of_its_own(api, here, tasks):
    def out(model="m", **options):
        (file,) = structbench.run(model, tasks, **{"base_url": api.base_url} | options).files
        return file

    names = ["m", "M", "a/m", "b/m", "../../m", "m:7b", "m-7b", "..", "-m", "模型", "m" * 400]
    settings = [{"temperature": 0.5}, {"limit": 1}, {"system": "Hi"}, {"extra_body": {"seed": 1}}, {"repair": 1}]
    files = [*map(out, names), *(out(**options) for options in settings)]
    with Api() as other:
        files.append(out(base_url=other.base_url))
    tasks.write_text(tasks.read_text().replace("Give", "Write"))
    files.append(out())
    assert len({file.name.lower() for file in files}) == len(files)
    assert sorted(here.iterdir()) == sorted(file.resolve() for file in files)
    assert not any(file.name[0] in ".-" for file in files)
    # The same run, be it asked for in other words, with other keys or more slowly, goes on in its file.
    again = run("run", "--model", "m", "--dataset", tasks, "--base-url", api.base_url, "--header", "Key: 1")
    assert files[-1].name in again.err and out(concurrency=1, temperature=0) == files[-1]


def test_a_file_that_the_last_release_named_is_found_again(here):
    (here / "m-c125135f.jsonl").touch()
    dry = structbench.run("m", base_url="http://127.0.0.1:9/v1", limit=1, dry_run=True)
    assert dry.out.name == "m-c125135f.jsonl"


def test_a_checkpoint_that_was_saved_again_is_another_model(here, tasks):
    (here / "checkpoint").mkdir()
    (weights := here / "checkpoint/model.safetensors").touch()
    before = structbench.run("checkpoint", tasks, dry_run=True)
    os.utime(weights, (0, 0))
    assert before.base_url is None and structbench.run("checkpoint", tasks, dry_run=True).out != before.out


def test_a_dry_run_sends_and_writes_nothing_and_shows_no_key(api, here, cache, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    url, cached = api.base_url.replace("//", "//me:secret@") + "?key=secret", list(cache.iterdir())
    command = ["run", "--model", "m", "--base-url", url, "--header", "X-Key: secret", "--limit", 4, "--samples", 2]
    done, dry = run(*command, "--dry-run", "--out", "new/a.jsonl"), run(*command, "--dry-run", "--json").json()
    assert done.status == 0 and f"{api.base_url}: 64." in done.out and dry["requests"] == 8 * 4 * 2
    assert json.dumps(dry["first_request"], indent=2, ensure_ascii=False) in done.out
    assert "secret" not in f"{done}{dry}"
    assert not api.connections and not list(here.iterdir()) and list(cache.iterdir()) == cached


def test_a_dry_run_tells_what_the_run_then_does(api, here, tasks):
    options = {"base_url": api.base_url, "concurrency": 1, "samples": 2, "temperature": 1}
    dry = structbench.run("m", tasks, dry_run=True, **options)
    assert structbench.run("m", tasks, **options).files == [dry.out]
    assert (dry.requests, dry.first_request) == (len(api.bodies), api.bodies[0])
    dry.out.write_text("".join(dry.out.read_text().splitlines(keepends=True)[:4]) + '{"id": "cut sh')
    saved, rest = dry.out.read_bytes(), structbench.run("m", tasks, dry_run=True, **options)
    assert (rest.requests, rest.first_request, dry.out.read_bytes()) == (2, api.bodies[4], saved)
    structbench.run("m", tasks, **options)
    assert Counter(line["sample"] for line in read_lines(dry.out)) == {0: 3, 1: 3}
    assert "0. Nothing was sent" in run("run", "--model", "m", "--dataset", tasks, "--out", dry.out, "--dry-run",
                                        "--temperature", 1).out  # fmt: skip


def test_a_dry_run_needs_no_key_and_keeps_a_prompt_from_the_terminal(here):
    write_lines(here / "tasks.jsonl", [{"prompt": "\x1b[2J\x9b\u202e", "gold": {"a": 1}}])
    done = run("run", "--model", "gpt-x", "--dataset", "tasks.jsonl", "--dry-run")
    assert done.status == 0 and done.out.isascii() and "\x1b" not in done.out


def test_a_misspelt_keyword_and_choices_that_would_be_lost_are_refused(api, here, tasks):
    with pytest.raises(structbench.InputError, match="--samples"):
        structbench.run("m", tasks, base_url=api.base_url, extra_body={"n": 3})
    with pytest.raises(TypeError, match="max_token"):
        structbench.run("m", tasks, base_url=api.base_url, max_token=5)
    assert not api.bodies


def test_a_repair_turn_passes_on_no_advice_that_is_meant_for_the_user(api, here, tasks):
    api.reply = lambda body: ok('{"n": 0}') if len(body["messages"]) > 1 else ok('<think>{"n"', "length")
    structbench.run("m", tasks, base_url=api.base_url, limit=1, repair=1)
    feedback = api.bodies[1]["messages"][-1]["content"]
    assert "ends before" in feedback and "token" not in feedback


@pytest.mark.parametrize(
    "command",
    [
        "score a --judge-model m",
        "score a --per-row b",
        "score --input-path a",
        "score a --output-path b",
        "render a --out b --img-output-path b",
        "report a --vlm_model_name m",
        "run --model m --vlm_engine openai",
        "doctor --vlm_model_name m",
        "run --model m --temp 1",
        "export openai-batch a --model m --out b",
        "export lm-eval a --data b",
    ],
)
def test_each_flag_has_one_spelling(command):
    assert run(*command.split()).refused("unrecognized arguments")


def test_a_limit_leaves_out_no_config_of_the_quick_suite(api, here, built):
    assert set(Counter(structbench.open_dataset(limit=5)["subset"]).values()) == {5}
    assert len(structbench.open_dataset(built, "all", "generated", limit=5)) == 5
    assert len(structbench.open_dataset(built, split="generated", limit=5)) == 5
    done = run("run", "--model", "m", "--base-url", api.base_url, "--limit", 2, "--out", "a.jsonl", "--json")
    assert len(done.json()["strict"]["subsets"]) == 8 and len(api.bodies) == 16
    assert run("score", "a.jsonl", "--json").json()["strict"]["n"] == 16


def test_a_file_gets_built_in_worked_examples(here, tasks):
    schemas = write_lines(here / "s.jsonl", [{"unique_id": "a", "json_schema": '{"type": "array"}'}])
    messages = structbench.run("m", schemas, few_shot=2, dry_run=True).first_request["messages"]
    assert [message["role"] for message in messages] == ["user", "assistant"] * 2 + ["user"]
    for asked, answer in (messages[:2], messages[2:4]):
        row = structbench.task("p", asked["content"].partition("Schema:\n")[2])
        assert structbench.score(answer["content"], row).value == 1
    done = run("run", "--model", "m", "--dataset", tasks, "--few-shot", 2, "--dry-run")
    assert done.refused("extraction", "--system") and "--generated" not in done.err


@pytest.mark.parametrize("command", ["run --model m", "score r.jsonl", "export lm-eval out"])
@pytest.mark.parametrize("flag", ["--dataset", "--schema", "--split"])
def test_a_second_value_never_replaces_the_first(command, flag):
    assert run(*command.split(), flag, "a", flag, "b").refused(flag, "given two")


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("run --model m --out {}", "mine.jsonl"),
        ("export openai-batch {} --model m", "mine.jsonl"),
        ("export openai-batch . --model m", "requests.jsonl"),
        ("export lm-eval .", "structbench.yaml"),
    ],
)
@pytest.mark.parametrize("flag", ["--dataset", "--schema"])
def test_no_input_is_written_over(here, command, name, flag):
    files = {"--dataset": here / "tasks", "--schema": here / "schema", flag: here / name}
    files["--dataset"].write_text('{"id": "a", "prompt": "p"}')
    files["--schema"].write_text('{"type": "array"}')
    before = {path: path.read_text() for path in here.iterdir()}
    done = run(*command.format(name).split(), *(f"{option}={path}" for option, path in files.items()))
    assert done.refused(name, "also an input") and {path: path.read_text() for path in here.iterdir()} == before


def test_nor_is_a_file_of_the_datasets_folder(here):
    write_lines(here / "rows.jsonl", [{"unique_id": "a", "json_schema": '{"type": "array"}'}])
    assert run("export", "openai-batch", "rows.jsonl", "--model", "m", "--dataset", ".").refused("also an input")
