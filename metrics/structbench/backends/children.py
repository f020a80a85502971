"""Child processes, so that a backend that hangs or crashes takes only itself down."""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from typing import Literal, TypeVar, TypeVarTuple

from ..errors import InputError
from ..scoring.core.wording import clip
from . import serving
from .table import Backend

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

# Importing torch from a cold disk can take minutes, and is no hang.
_SECONDS_TO_START = 600
_SETTINGS = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONHASHSEED": "0", "RUST_BACKTRACE": "0"}


class Died(Exception):
    def __init__(self, kind: Literal["hang", "crash"], message: str) -> None:
        super().__init__(message)
        self.kind = kind


class Child:
    """It starts at once, and again when it is next used after it died. One thread uses it at a time."""

    def __init__(self, backend: Backend | None = None) -> None:
        self._backend, self._lock, self._is_closed = backend, threading.Lock(), False
        self._start()

    def _start(self) -> None:
        command = [sys.executable, "-P", "-c", f"from {serving.__name__} import serve; serve()"]
        environment = os.environ | _SETTINGS | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        with ExitStack() as stack:
            self._noise = stack.enter_context(tempfile.TemporaryFile("a+b", buffering=0))
            pipe = subprocess.PIPE
            process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=self._noise, env=environment)
            self._process, self._is_ready = stack.enter_context(process), False
            stack.callback(process.kill)
            self._stack = stack.pop_all()
        assert process.stdin and process.stdout
        self._requests, self._replies = process.stdin, process.stdout
        loading = (serving.load, (self._backend.load, self._backend.hidden)) if self._backend else (tuple, ())
        self._send(_SECONDS_TO_START, *loading)

    def _send(self, *request: object) -> None:
        with suppress(OSError):  # It has died, as reading its reply will show.
            self._requests.write(pickle.dumps(request))
            self._requests.flush()

    def _received(self, seconds: float) -> Iterator[T]:
        try:
            while reply := pickle.load(self._replies):
                yield reply[0]
        except (EOFError, pickle.UnpicklingError):
            raise self._death(seconds) from None

    def _death(self, seconds: float) -> Died:
        status = self._process.wait()
        self._noise.seek(max(0, self._noise.seek(0, os.SEEK_END) - 50_000))
        said = self._noise.read().decode(errors="replace")
        if (sys.platform != "win32" and status == -signal.SIGPROF) or (status == 1 and "Timeout (" in said):
            return Died("hang", f"no answer in {seconds:g} seconds")
        lines = [line.strip() for line in said.splitlines() if line.strip() and not line.startswith("note: ")]
        ending = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return Died("crash", f"{ending}: {clip(lines[-1], 200)}" if lines else str(ending))

    def run(self, seconds: float, function: Callable[[*Arguments], Iterator[T]], *arguments: *Arguments) -> Iterator[T]:
        """What the function yields there, each within that many seconds. Read it to its end. Raises Died."""
        with self._lock:
            if self._is_closed:
                raise InterruptedError
            if self._is_ready and self._process.poll() is not None:
                self._end()
                self._start()
        if not self._is_ready:
            any(line.endswith(serving.GREETING) for line in self._replies)
            try:
                list(self._received(_SECONDS_TO_START))
            except Died as died:
                name = (self._backend and self._backend.package) or "structbench"
                raise InputError(f"{name} does not start ({died}); install it again") from None
            self._is_ready = True
        self._noise.truncate(0)
        self._send(seconds, function, arguments)
        return self._received(seconds)

    def _end(self) -> None:
        with suppress(OSError):
            self._stack.close()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._end()


@contextmanager
def workers(threads: int) -> Iterator[tuple[ThreadPoolExecutor, Callable[[Backend | None], Child]]]:
    """Threads, and a way to start children for them. The children are ended first, which frees the threads."""
    with ThreadPoolExecutor(threads) as pool, ExitStack() as stack:
        lock, is_over = threading.Lock(), threading.Event()

        def started(backend: Backend | None) -> Child:
            with lock:
                if is_over.is_set():
                    raise InterruptedError
                stack.callback((child := Child(backend)).close)
            return child

        try:
            yield pool, started
        finally:
            with lock:
                is_over.set()
