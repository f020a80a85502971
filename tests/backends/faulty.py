"""A backend that lets everything through, and misbehaves as its schema's `title` says."""

import ctypes
import json
import os
import re
import sys
import time
from pathlib import Path

from structbench.backends.engines import Answer
from structbench.backends.table import Backend


class Panic(BaseException):
    """As the one that a Rust panic raises."""


def _panic():
    print("thread '<unnamed>' panicked at src/lib.rs:1:1", file=sys.stderr)
    raise Panic("index out of bounds")


def _noise():
    os.write(1, b"\x80\x04 not a reply\n" * 10_000)
    os.write(2, b"\xff warning\n" * 10_000)


FAULTS = {
    "segfault": lambda: ctypes.string_at(0),
    "abort": os.abort,
    "exit": lambda: os._exit(0),
    "memory": lambda: bytearray(5 << 30),
    "panic": _panic,
    # In native code, which holds the interpreter's lock.
    "spin": lambda: re.fullmatch("(a*)*b", "a" * 60),
    "deadlock": lambda: time.sleep(600),
    "noise": _noise,
}


def load():
    def compiled(schema, alphabet):
        schema = json.loads(schema)
        fault, _, when = schema.get("title", "").partition(" on ")
        if "description" in schema:
            Path(schema["description"]).write_text(str(os.getpid()))
        if when == "compiling":
            FAULTS[fault]()

        def ask(text, locate):
            if text == when:
                FAULTS[fault]()
            return Answer(True)

        return ask

    return compiled


def slow_to_load():
    started = time.process_time()
    while time.process_time() < started + 0.3:
        pass
    return load()


def broken():
    raise ImportError("libtorch.so: cannot open shared object file")


def entry(loader=load):
    return Backend(load=loader, package="pytest")
