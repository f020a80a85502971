"""A user's own Python function in the place of a model. It may be plain or async."""

import asyncio
import inspect
import os
import re
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache
from typing import Any

from ..scoring.core.rows import Row
from ..scoring.core.wording import clip
from ..scoring.parse.responses import read_replies
from ..scoring.tasks.made_calls import whole_turn
from ..scoring.tasks.table import has_tools
from .completion import Completion
from .faults import ApiError

Function = Callable[[dict[str, Any]], object]

_SECRET = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
_STARTING = threading.Lock()


@cache
def _loop_of(process: int) -> asyncio.AbstractEventLoop:
    """It outlives a run, since an async client works only on the loop that it first ran on. A fork needs its own."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


async def _awaited(value: object) -> tuple[object, BaseException | None]:
    """The exception is returned, since SystemExit would stop the loop."""
    try:
        while inspect.isawaitable(value):
            value = await value
    except BaseException as error:
        return None, error
    return value, None


def _failure(error: BaseException) -> ApiError:
    """Its message is stored, so it must not quote a key from the environment."""
    said = f"{type(error).__name__}: {error}".removesuffix(": ")
    for secret in (value for name, value in os.environ.items() if _SECRET.search(name) and len(value) > 7):
        said = said.replace(secret, "[hidden]")
    failure = ApiError(clip(said, 1_000), "row")
    frames = (frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename != __file__)
    if frame := next(frames, None):
        failure.add_note(f"({os.path.basename(frame.filename)}, line {frame.lineno})")
    return failure


class Caller:
    """Safe to share between threads, if the function is."""

    def __init__(self, function: Function) -> None:
        self._function = function
        self._pending: set[Future[tuple[object, BaseException | None]]] = set()

    def _value(self, task: dict[str, Any]) -> object:
        if not inspect.isawaitable(value := self._function(task)):
            return value
        with _STARTING:
            self._pending.add(future := asyncio.run_coroutine_threadsafe(_awaited(value), _loop_of(os.getpid())))
        value, error = future.result()
        self._pending.discard(future)
        if error:
            raise error
        return value

    def answer(self, task: dict[str, Any], row: Row) -> Completion:
        """What the function returns for the row's task. Raises ApiError if it raises, or returns no reply."""
        start = time.monotonic()
        try:
            value = self._value(task)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            raise _failure(error) from None
        latency = round(time.monotonic() - start, 4)
        try:
            reply, *others = read_replies(value)
            reply = whole_turn(reply, row) if has_tools(row) and not reply.error else reply
        except (ValueError, TypeError, RecursionError) as error:
            raise ApiError(f"the function returned no reply: {error}", "row") from None
        if others:
            raise ApiError(f"the function returned {len(others) + 1} choices; return one, and use --samples", "row")
        if reply.error:
            raise ApiError(reply.error, "row")
        return Completion(reply._replace(usage=reply.usage._replace(latency=latency)))

    def close(self) -> None:
        """Ends the async calls that an interrupted run leaves behind."""
        for future in list(self._pending):
            future.cancel()
