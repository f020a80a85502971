"""Ask for every reply that a run's file still lacks, and save each as soon as it is there."""

import asyncio
import contextvars
import logging
import queue
import threading
import time
import zlib
from collections.abc import Callable
from functools import partial
from itertools import product, takewhile
from typing import NoReturn

from tqdm import tqdm

from ..data.asked import as_given
from ..errors import InputError
from ..files.records import Record
from ..providers.completion import Completion
from ..providers.endpoint import Endpoint
from ..providers.faults import ApiError
from ..providers.function import Caller
from ..results.prices import Prices
from . import delivery
from .changed_rows import gold_hash
from .max_tokens import Lowering
from .notices import texts_of
from .plan import Plan
from .repair import complaint, turn_messages
from .requests import Body, Request
from .run_file import RunFile, is_reply, reply_of

log = logging.getLogger("structbench")

# A request and which of its samples this is.
Job = tuple[Request, int]
# Gets one reply, and says what was sent otherwise than the settings have it. Raises ApiError.
Ask = Callable[[Request, Body], tuple[Completion, Record]]
# No tokenizer gets this many characters into a token on the whole. A prompt that seems to was cut.
_MOST_PER_TOKEN, _LONG_PROMPT = 8, 1_000
# How long a run that must stop waits for the requests in flight, in seconds.
_GRACE = 5


def _was_cut(body: Body, tokens: int) -> bool:
    length = sum(len(" ".join(text.split())) for text in texts_of(body))
    at_a_usual_limit = any(0 <= limit - tokens <= 4 for limit in (2048, 4096))
    return length > max(_LONG_PROMPT, tokens * (4.5 if at_a_usual_limit else _MOST_PER_TOKEN))


def _ask_function(function: Caller, request: Request, _: Body) -> tuple[Completion, Record]:
    return function.answer(as_given(request.row), request.row), {}


def _is_in_event_loop() -> bool:
    try:
        return bool(asyncio.get_running_loop())
    except RuntimeError:
        return False


class Conversations:
    def __init__(self, plan: Plan, file: RunFile, price: Prices) -> None:
        self._plan, self._settings, self._file, self._price = plan, plan.settings, file, price
        self._lowering = Lowering()
        self._jobs = list(product(plan.requests.values(), range(plan.settings.samples)))
        self._errors: list[str] = []
        self._cut: list[str] = []

    def _next_body(self, job: Job) -> Body | None:
        """What to send for the job's next turn, or None if it is done."""
        (request, sample), later = job, []
        turns = self._file.turns.get((request.row["id"], sample), [])
        if len(turns) > self._settings.repair or not all(map(is_reply, turns)):
            return None
        for reply in map(reply_of, turns):
            if (feedback := complaint(reply, request.row)) is None:
                return None
            later += turn_messages(reply, feedback)
        return request.body | {"messages": request.body["messages"] + later} if later else request.body

    def waiting(self) -> list[tuple[Job, Body]]:
        """The jobs that are not done, each with what it sends next."""
        return [(job, body) for job in self._jobs if (body := self._next_body(job))]

    def _save(self, job: Job, body: Body, outcome: Completion | ApiError, how: Record) -> None:
        name = job[0].row["id"]
        if isinstance(outcome, ApiError):
            self._errors.append(" ".join([f"{name}: {outcome}", *getattr(outcome, "__notes__", ())]))
        else:
            usage = self._price.applied(outcome.reply.usage)
            outcome = outcome._replace(reply=outcome.reply._replace(usage=usage))
            if usage.prompt_tokens and _was_cut(body, usage.prompt_tokens):
                self._cut.append(name)
        self._file.append(*job, outcome, how | gold_hash(job[0].row, self._plan.dataset))

    def _ask_server(self, endpoint: Endpoint, _: Request, body: Body) -> tuple[Completion, Record]:
        send = partial(delivery.chat, endpoint)
        completion, cap = self._lowering.chat(send, body) if self._plan.may_lower else (send(body), None)
        lowered = None if cap == self._settings.max_tokens else cap
        return completion, {"adapted": list(endpoint.adapted) or None, "max_tokens": lowered}

    def _in_threads(self, ask: Ask, jobs: list[Job], concurrency: int, bar: "tqdm[NoReturn]") -> None:
        """The threads are daemons, so that Ctrl-C or a wrong key need not wait for requests in flight."""
        pending, stop = iter(jobs), threading.Event()
        ended: queue.SimpleQueue[BaseException | None] = queue.SimpleQueue()

        def work() -> None:
            try:
                for job in takewhile(lambda _: not stop.is_set(), pending):
                    while not stop.is_set() and (body := self._next_body(job)):
                        try:
                            self._save(job, body, *ask(job[0], body))
                        except ApiError as error:
                            self._save(job, body, error, {})
                    bar.update()
                ended.put(None)
            except BaseException as error:
                ended.put(error)

        # A function may hold what only its own thread can use, such as an SQLite connection. Or it may start an event
        # loop, which it cannot in a notebook's thread.
        is_inline = concurrency == 1 and not _is_in_event_loop()
        contexts = [contextvars.copy_context() for _ in range(0 if is_inline else min(concurrency, len(jobs)))]
        threads = [threading.Thread(target=context.run, args=[work], daemon=True) for context in contexts]
        try:
            for start in [work] if is_inline else [thread.start for thread in threads]:
                start()
            for _ in range(len(threads) + is_inline):
                if failure := ended.get():
                    raise failure
        except InputError:
            stop.set()
            # Replies that are on their way are paid for.
            due = time.monotonic() + _GRACE
            for thread in threads:
                thread.join(max(due - time.monotonic(), 0))
            raise
        finally:
            stop.set()

    def _with_local_model(self, batch_size: int, bar: "tqdm[NoReturn]") -> None:
        model = delivery.local_model(self._settings.model, [body for _, body in self.waiting()])
        while waiting := self.waiting():
            seeds = [zlib.crc32(f"{request.row['id']}/{sample}".encode()) for (request, sample), _ in waiting]
            for number, outcome in model.generate([body for _, body in waiting], seeds, batch_size):
                self._save(*waiting[number], outcome, {})
                bar.update(self._next_body(waiting[number][0]) is None)

    def hold(self, source: Endpoint | Caller | None, concurrency: int, progress: bool) -> None:
        """With no source, the model is loaded into this process."""
        jobs, total = [job for job, _ in self.waiting()], len(self._jobs)
        if done := total - len(jobs):
            log.info("Resuming %s: %s of %s replies are there.", self._file.path, f"{done:,}", f"{total:,}")
        bar = tqdm(total=total, initial=done, desc="Generating", unit=" replies", disable=None if progress else True)
        try:
            with bar, self._file.appending(self._plan.remembered(self._file)):
                if isinstance(source, Endpoint):
                    self._in_threads(partial(self._ask_server, source), jobs, concurrency, bar)
                elif source:
                    self._in_threads(partial(_ask_function, source), jobs, concurrency, bar)
                elif jobs:
                    self._with_local_model(concurrency, bar)
        except KeyboardInterrupt:
            count = sum(map(len, self._file.turns.values()))
            log.warning("%s replies are saved in %s. Run the same command to go on.", f"{count:,}", self._file.path)
            raise
        self._log_totals()

    def _log_totals(self) -> None:
        saved = [record for turns in self._file.turns.values() for record in turns]
        if lowered := [record["max_tokens"] for record in saved if "max_tokens" in record]:
            log.warning(
                f"The server refused a max_tokens of {self._settings.max_tokens:,}, which the longest gold may need. "
                f"{len(lowered):,} requests were sent with less, down to {min(lowered):,}."
            )
        if self._errors:
            log.warning("%s requests failed. The first was %s", f"{len(self._errors):,}", self._errors[0])
        if self._cut:
            log.warning(
                "The server seems to have cut %s prompts, such as that of %s: it counts too few prompt tokens for them. "
                "Raise its context length (for Ollama, OLLAMA_CONTEXT_LENGTH), and run again into another file.",
                f"{len(self._cut):,}",
                self._cut[0],
            )
