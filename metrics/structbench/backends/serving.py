"""The child process. It calls the generators that its parent names, and sends back what they yield.

It ends itself when one step takes too long, so that it never outlives a parent that was killed.
"""

import faulthandler
import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress

from .engines import Ask, Compiler
from .spellings import Verdict, verdict

# What the child prints ahead of its replies. All before it is the noise of Python's start-up.
GREETING = b"structbench serves\n"
MOST_BYTES = 4 << 30
# Where processor time can be capped, a step may wait this many times as long on a busy machine.
_PATIENCE = 10

_compiler: Compiler
_ask: Ask


def load(loader: Callable[[], Compiler], hidden: tuple[str, ...]) -> Iterator[None]:
    global _compiler
    # Importing a module that is None here fails at once.
    vars(sys)["modules"].update(dict.fromkeys(hidden))
    _compiler = loader()
    yield None


def refusal(schema: str, alphabet: str) -> Iterator[str | None]:
    """Compiles the schema that the next texts are asked under."""
    global _ask
    try:
        _ask = _compiler(schema, alphabet)
    except MemoryError:
        raise
    except Exception as error:
        yield str(error).strip() or type(error).__name__
    else:
        yield None


def verdicts(cases: list[tuple[tuple[str, ...], bool]]) -> Iterator[Verdict]:
    return (verdict(_ask, texts, valid) for texts, valid in cases)


def _allow(seconds: float) -> None:
    """Both timers end the process even while it is in native code. Zero stops them."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)
        seconds *= _PATIENCE
    if seconds:
        faulthandler.dump_traceback_later(seconds, exit=True)
    else:
        faulthandler.cancel_dump_traceback_later()


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # The user's own limit is lower, or the system has none.
            resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    requests, replies = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    replies.write(GREETING)
    while requests.peek(1):
        seconds, function, arguments = pickle.load(requests)
        _allow(seconds)
        for reply in function(*arguments):
            replies.write(pickle.dumps([reply]))
            replies.flush()
            _allow(seconds)
        _allow(0)
        replies.write(pickle.dumps([]))
        replies.flush()
