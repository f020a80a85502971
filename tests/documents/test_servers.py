"""What a server is sent of a task's pictures and PDFs, and what a run does when it refuses or drops them."""

import json
import shutil

import pytest

from structbench.runner import batch, delivery
from tests.support.api import completion, failure, ok
from tests.support.command import read_lines, run, write_lines
from tests.support.documents import BLUE, GREEN, RED, bytes_of, colour_of, data_url, parts_of, pdf, picture

SCHEMA = {"type": "object", "properties": {"n": {"type": "integer", "x-weight": 2}}, "required": ["n"]}
RIGHT = '{"n": 1}'


def counted(tokens):
    return 200, completion(RIGHT) | {"usage": tokens and {"prompt_tokens": tokens, "completion_tokens": 3}}, {}


@pytest.fixture
def scans(tmp_path):
    def write(**files):
        (folder := tmp_path / "scans").mkdir(exist_ok=True)
        for name, data in files.items():
            (folder / f"{name}.{'pdf' if data.startswith(b'%PDF') else 'png'}").write_bytes(data)
            (folder / f"{name}.json").write_text(RIGHT)
        return folder

    return write


@pytest.fixture
def ask(api, tmp_path):
    (tmp_path / "schema.json").write_text(json.dumps(SCHEMA))
    api.reply = lambda body: counted(9000)

    def ask(dataset, *more):
        where = ["--base-url", api.base_url, "--out", tmp_path / "run.jsonl", "--concurrency", 1, "--retries", 0]
        return run("run", "--model", "m", *where, "--dataset", dataset, "--schema", tmp_path / "schema.json", *more)

    return ask


def kinds(api):
    return ["file" if parts_of(body, "file") else len(parts_of(body, "image_url")) for body in api.bodies]


def test_documents_reach_the_server_and_not_the_run_s_file(api, ask, scans, tmp_path):
    files = {"a": picture(), "b": pdf(GREEN)}
    done = ask(scans(**files))
    assert done.status == 0 and "1.000" in done.out, done.err
    assert [bytes_of(*parts_of(body, kind)) for body, kind in zip(api.bodies, ("image_url", "file"), strict=True)] == [
        *files.values()
    ]
    assert "x-weight" not in str(api.bodies) and str(tmp_path) not in str(api.bodies)
    assert "base64" not in (tmp_path / "run.jsonl").read_text() and "too few" not in done.err


def test_a_moved_folder_resumes_and_a_changed_file_does_not(api, ask, scans, tmp_path):
    assert ask(scans(a=picture())).status == 0
    moved = shutil.move(tmp_path / "scans", tmp_path / "moved")
    assert ask(moved).status == 0 and len(api.bodies) == 1
    (moved / "a.png").write_bytes(picture(BLUE))
    assert ask(moved).refused("run.jsonl")


@pytest.mark.parametrize(
    "refusal",
    [
        pytest.param(failure(400, "Unsupported chat content part type: 'file'. Supported types: text"), id="vLLM"),
        pytest.param(failure(500, "unsupported content[].type"), id="llama.cpp"),
        pytest.param(failure(400, "invalid message format"), id="Ollama"),
        pytest.param((400, {"error": "'content' objects must have a 'type' field that is either 'text' or 'image_url'"}, {}), id="LM Studio"),
        pytest.param((400, [{"error": {"code": 400, "message": "Invalid content part type: file"}}], {}), id="Gemini"),
        pytest.param((422, {"detail": [{"msg": "Input should be 'text'", "loc": ["body", "messages"]}]}, {}), id="Pydantic"),
        pytest.param(counted(90), id="dropped in silence"),
        pytest.param(counted(None), id="no count of tokens"),
    ],
)  # fmt: skip
@pytest.mark.parametrize("more", [[], ["--constrained"]], ids=["plain", "constrained"])
def test_a_server_that_takes_no_pdfs_gets_pictures_from_then_on(api, ask, scans, tmp_path, refusal, more):
    api.reply = lambda body: refusal if parts_of(body, "file") else counted(9000)
    done = ask(scans(a=pdf(RED, GREEN), b=pdf(BLUE)), *more)
    assert kinds(api) == ["file", 2, 1] and done.err.count("pages as pictures") == 1
    assert [colour_of(bytes_of(part)) for part in parts_of(api.bodies[1], "image_url")] == [RED, GREEN]
    assert [(line["adapted"], line["usage"]["prompt_tokens"]) for line in read_lines(tmp_path / "run.jsonl")] == [
        (["pdf"], 9000)
    ] * 2
    assert ask(scans(c=pdf(GREEN)), *more).status == 0 and kinds(api)[3:] == [1]


def test_a_server_that_is_known_to_drop_pdfs_is_never_sent_one(api, ask, scans, monkeypatch):
    monkeypatch.setitem(delivery._TAKES_PDFS, "127.0.0.1", False)
    assert ask(scans(a=pdf())).status == 0 and kinds(api) == [1]


def test_other_settings_still_adapt_after_pdfs(api, ask, scans):
    def reply(body):
        if parts_of(body, "file"):
            return failure(400, "invalid message format")
        is_late = len(api.bodies) > 2 and "max_tokens" in body
        return (
            failure(400, "Unsupported parameter: max_tokens. Use max_completion_tokens instead")
            if is_late
            else counted(9000)
        )

    api.reply = reply
    assert ask(scans(a=pdf(), b=pdf(BLUE))).status == 0
    assert "max_completion_tokens" in api.bodies[-1]


def test_a_fault_that_is_not_of_pdfs_changes_nothing(api, ask, scans, tmp_path):
    answers = iter(
        [failure(500, "overloaded"), failure(400, "maximum context length"), counted(9000), failure(400, "bad file")]
    )
    api.reply = lambda body: next(answers, None) or counted(9000)
    ask(scans(a=pdf(), b=pdf(BLUE), c=pdf(GREEN), d=pdf(RED, RED), e=pdf(RED, BLUE)))
    assert kinds(api) == ["file"] * 5
    assert [bool(line.get("error")) for line in read_lines(tmp_path / "run.jsonl")] == [True, True, False, True, False]


@pytest.mark.parametrize(
    ("refusal", "requests"),
    [
        (failure(400, "m is not a multimodal model"), 1),
        (failure(500, "image input is not supported - hint: provide the mmproj"), 1),
        (failure(400, "this model does not support image input"), 1),
        (failure(404, "No endpoints found that support image input"), 1),
        (failure(400, "Invalid content type. image_url is only supported by certain models."), 1),
        (failure(400, "computer says no"), 5),
    ],
)
def test_a_model_that_takes_no_pictures_stops_the_run(api, ask, scans, refusal, requests):
    api.reply = lambda body: refusal
    assert ask(scans(**{f"a{n}": picture((n, 0, 0)) for n in range(9)})).refused("choose a model that takes pictures")
    assert len(api.bodies) == requests


def test_one_picture_that_is_refused_fails_only_its_row(api, ask, scans, tmp_path):
    answers = iter(
        [failure(400, "You uploaded an unsupported image"), counted(9000), failure(400, "this image is not supported")]
    )
    api.reply = lambda body: next(answers, None) or counted(9000)
    ask(scans(**{f"a{n}": picture((n, 0, 0)) for n in range(4)}))
    assert [bool(line.get("error")) for line in read_lines(tmp_path / "run.jsonl")] == [True, False, True, False]


def test_a_count_too_low_for_the_pictures_is_named_once(api, ask, scans):
    api.reply = lambda body: counted(30)
    assert ask(scans(a=picture(), b=picture(BLUE))).err.count("too few prompt tokens to show") == 1


def chat_tasks(tmp_path, system, *answer):
    asked = [{"type": "text", "text": "How many?"}, {"type": "image_url", "image_url": {"url": data_url(picture())}}]
    messages = [system, {"role": "user", "content": asked}]
    return messages, write_lines(tmp_path / "chat.jsonl", [{"messages": [*messages, *answer]}])


def test_messages_stay_whole_through_a_repair_turn(api, ask, tmp_path):
    messages, tasks = chat_tasks(
        tmp_path, {"role": "system", "content": "Be exact."}, {"role": "assistant", "content": RIGHT}
    )
    answers = iter([ok("one"), ok(RIGHT)])
    api.reply = lambda body: next(answers)
    assert ask(tasks, "--repair", 1).status == 0
    assert api.bodies[0]["messages"] == api.bodies[1]["messages"][:2] == messages
    assert [turn["role"] for turn in api.bodies[1]["messages"][2:]] == ["assistant", "user"]


def test_the_system_turn_stays_first_and_single(api, ask, tmp_path):
    own = {"type": "text", "text": "Be exact."}
    messages, tasks = chat_tasks(tmp_path, {"role": "developer", "content": [own]})
    assert ask(tasks, "--few-shot", 1, "--system", "Count.", "--tools", "answer").status == 0
    first, *examples, last = api.bodies[0]["messages"]
    assert first == {"role": "developer", "content": [{"type": "text", "text": "Count."}, own]}
    assert [turn["role"] for turn in examples] == ["user", "assistant"] and last == messages[1]
    assert "x-weight" not in str(api.bodies[0]["tools"])


def test_a_dry_run_shows_a_stand_in(api, ask, scans):
    done = ask(scans(a=pdf(RED, BLUE)), "--dry-run")
    assert "a.pdf: application/pdf, 2 pages>" in done.out and "base64" not in done.out and not api.bodies


def test_a_batch_holds_the_bytes_and_is_split_by_them(scans, tmp_path, monkeypatch):
    files = {name: picture(colour, "JPEG") for name, colour in zip("abc", (RED, GREEN, BLUE), strict=True)}
    (whole,) = batch.export_batch(tmp_path / "one", "m", scans(**files), schema=SCHEMA)
    assert [bytes_of(*parts_of(line["body"], "image_url")) for line in read_lines(whole)] == [*files.values()]
    monkeypatch.setattr(batch, "MAX_BYTES", whole.stat().st_size - 1)
    parts = batch.export_batch(tmp_path / "two", "m", tmp_path / "scans", schema=SCHEMA)
    assert [*parts.values()] == [2, 1] and b"".join(path.read_bytes() for path in parts) == whole.read_bytes()
