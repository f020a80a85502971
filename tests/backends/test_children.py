"""A backend that hangs or crashes is a finding, and takes nothing else down."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest

import structbench
from structbench.backends.table import BACKENDS
from tests.backends import faulty
from tests.support.command import run, spawn
from tests.support.shared import ROOT

psutil = pytest.importorskip("psutil")


@pytest.fixture(autouse=True)
def backend(monkeypatch):
    monkeypatch.setitem(BACKENDS, "faulty", faulty.entry())
    before = set(psutil.Process().children())
    yield
    assert set(psutil.Process().children()) <= before


def digit(title=""):
    return {"type": "integer", "minimum": 1, "maximum": 5, "title": title}


CRASHES = {"segfault": "Segmentation", "abort": "Abort", "exit": "exit status 0", "panic": "index out of bounds"}
CRASHES |= {"memory": "MemoryError"} if sys.platform == "linux" else {}


def test_crashes_are_findings_and_the_next_schema_is_checked():
    *crashed, last = structbench.check([*(digit(f"{fault} on compiling") for fault in CRASHES), digit()], "faulty")
    for found, message in zip(crashed, CRASHES.values(), strict=True):
        assert (found.breakdown.kind, found.breakdown.text, found.refused) == ("crash", None, None)
        assert message in found.breakdown.message and not found.clean
    assert last.breakdown is None and last.leaks


@pytest.mark.parametrize(("fault", "kind"), [("spin", "hang"), ("deadlock", "hang"), ("segfault", "crash")])
def test_what_was_found_before_is_kept(fault, kind):
    found, after = structbench.check([digit(f"{fault} on 5"), digit()], "faulty", ["0", "5"], timeout=0.1)
    assert (found.breakdown.kind, found.breakdown.text) == (kind, "5")
    assert "minimum" in [leak.keyword for leak in found.leaks]
    assert after.breakdown is None and 0 < found.probes < after.probes


def test_noise_changes_nothing_and_one_child_serves_all_schemas(tmp_path, capfd):
    schemas = [digit(title) | {"description": str(tmp_path / title)} for title in ("noise on 1", "quiet")]
    noisy, quiet = structbench.check(schemas, "faulty", ["1"])
    assert noisy.breakdown is None and noisy.leaks == quiet.leaks
    assert len({file.read_text() for file in tmp_path.iterdir()}) == 1
    assert capfd.readouterr() == ("", "")


def test_a_slow_start_is_no_hang(monkeypatch):
    monkeypatch.setitem(BACKENDS, "faulty", faulty.entry(faulty.slow_to_load))
    assert structbench.check(digit(), "faulty", timeout=0.1)[0].breakdown is None


def test_a_broken_install_is_an_error_and_no_finding(monkeypatch):
    monkeypatch.setitem(BACKENDS, "faulty", faulty.entry(faulty.broken))
    assert run("check", json.dumps(digit()), "--backend", "faulty").refused("does not start", "libtorch.so")


def test_the_command_says_what_hung():
    done = run("check", json.dumps(digit("spin on compiling")), "--backend", "faulty", "--timeout", 0.1)
    assert done.status == 1 and "a hang on the schema (no answer in 0.1 seconds)" in done.out


SCRIPT = """
import sys, structbench
from structbench.backends.table import BACKENDS
from tests.backends import faulty
BACKENDS["faulty"] = faulty.entry()
print(structbench.check({"type": "null", "title": sys.argv[1], "description": sys.argv[2]}, "faulty", timeout=60)[0].backend)
"""


def test_a_script_needs_no_guard_and_python_may_talk_as_it_starts(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    (tmp_path / "sitecustomize.py").write_text("print('hello', end='', flush=True)")
    path = os.pathsep.join(map(str, (tmp_path, ROOT, *sys.path)))
    done = spawn(sys.executable, tmp_path / "script.py", "", tmp_path / "pid", env={"PYTHONPATH": path})
    assert done == (0, "hellofaulty\n", "")


def test_no_child_is_left_after_an_interruption(tmp_path):
    file = tmp_path / "pid"
    script = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler){SCRIPT}"
    command = [sys.executable, "-c", script, "spin on compiling", file]
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE) as parent:
        while parent.poll() is None and not (file.exists() and file.read_text()):
            time.sleep(0.02)
        parent.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in parent.communicate(timeout=30)[1]
    assert not psutil.pid_exists(int(file.read_text()))
