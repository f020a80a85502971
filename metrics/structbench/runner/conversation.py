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
from ..providers.adapting import adapted
from ..providers.completion import Body, Completion
from ..providers.endpoint import Endpoint
from ..providers.faults import ApiError, part_types
from ..providers.function import Caller
from ..results.prices import Prices
from . import delivery
from .adapted_request import AdaptedRequest
from .changed_rows import gold_hash
from .max_tokens import Lowering
from .plan import Plan
from .repair import complaint, turn_messages
from .requests import Request
from .run_file import RunFile, is_accepted, is_reply, reply_of
from .signs import Signs

log = logging.getLogger("structbench")

# A request and which of its samples this is.
Job = tuple[Request, int]
# Gets one reply, and says what was sent otherwise than the settings have it. Raises ApiError.
Ask = Callable[[Request, Body], tuple[Completion, Record]]
# How long a run that must stop waits for the requests in flight, in seconds.
_GRACE = 5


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
        self._signs = Signs()
        # The jobs whose refusal may have been of their schema. They wait until the others have shown what the server takes.
        self._in_doubt: list[tuple[Job, ApiError]] = []
        # The schemas that the server took before they were asked again. None until then.
        self._taken: set[str] | None = None

    def _later_messages(self, job: Job) -> list[Body] | None:
        """The job's repair turns so far, or None if it is done."""
        (request, sample), later = job, []
        turns = self._file.turns.get((request.row["id"], sample), [])
        if len(turns) > self._settings.repair or not all(map(is_reply, turns)):
            return None
        for turn in turns:
            if (feedback := complaint(reply_of(turn), request.row)) is None:
                return None
            later += turn_messages(turn, feedback)
        return later

    def next_body(self, job: Job) -> Body:
        """What to send for the job's next turn. It is empty if the job is done."""
        if (later := self._later_messages(job)) is None:
            return {}
        body = AdaptedRequest(job[0]).body
        return body | {"messages": body["messages"] + later} if later else body

    def waiting(self) -> list[Job]:
        return [job for job in self._jobs if self._later_messages(job) is not None]

    def _save(self, job: Job, outcome: Completion | ApiError, how: Record) -> None:
        name = job[0].row["id"]
        if isinstance(outcome, ApiError):
            self._errors.append(" ".join([f"{name}: {outcome}", *getattr(outcome, "__notes__", ())]))
            outcome.usage = self._price.applied(outcome.usage)
        else:
            usage = self._price.applied(outcome.reply.usage)
            outcome = outcome._replace(reply=outcome.reply._replace(usage=usage))
        self._file.append(*job, outcome, how | gold_hash(job[0].row, self._plan.dataset))

    def _ask_server(self, endpoint: Endpoint, request: Request, body: Body) -> tuple[Completion, Record]:
        send = partial(delivery.chat, endpoint)
        completion, cap = self._lowering.chat(send, body) if self._plan.may_lower else (send(body), None)
        self._signs.look_at(request.row["id"], adapted(body, endpoint.adapted), completion.reply)
        lowered = None if cap == self._settings.max_tokens else cap
        return completion, {"adapted": list(endpoint.adapted) or None, "max_tokens": lowered}

    def _take_turn(self, ask: Ask, job: Job, body: Body) -> bool:
        """Whether the job may go on."""
        try:
            self._save(job, *ask(job[0], body))
        except ApiError as error:
            # With a document in the request, that is as likely a cause.
            if error.blame == "maybe schema" and job[0].constrained and part_types(body["messages"]) <= {"text"}:
                if self._taken is None:
                    self._in_doubt.append((job, error))
                    return False
                error.blame = "row" if job[0].row["schema"] in self._taken else "schema"
            self._save(job, error, {})
        return True

    def _with_server(self, endpoint: Endpoint, jobs: list[Job], concurrency: int, bar: "tqdm[NoReturn]") -> None:
        """A refusal that does not name the schema is final only if it comes again, after other schemas were taken."""
        ask = partial(self._ask_server, endpoint)
        self._in_threads(ask, jobs, concurrency, bar)
        lines = (line for line in self._file.records if is_accepted(line) and line["id"] in self._plan.requests)
        self._taken = {self._plan.requests[line["id"]].row["schema"] for line in lines}
        if self._taken:
            self._in_threads(ask, [job for job, _ in self._in_doubt], concurrency, bar)
        for job, error in () if self._taken else self._in_doubt:
            self._save(job, error, {})
            bar.update()

    def _in_threads(self, ask: Ask, jobs: list[Job], concurrency: int, bar: "tqdm[NoReturn]") -> None:
        """The threads are daemons, so that Ctrl-C or a wrong key need not wait for requests in flight."""
        pending, stop = iter(jobs), threading.Event()
        ended: queue.SimpleQueue[BaseException | None] = queue.SimpleQueue()

        def work() -> None:
            try:
                for job in takewhile(lambda _: not stop.is_set(), pending):
                    is_going = True
                    while is_going and not stop.is_set() and (body := self.next_body(job)):
                        is_going = self._take_turn(ask, job, body)
                    bar.update(is_going)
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
        model = delivery.local_model(self._settings.model, [request.body for request, _ in self.waiting()])
        while waiting := self.waiting():
            seeds = [zlib.crc32(f"{request.row['id']}/{sample}".encode()) for request, sample in waiting]
            for number, outcome in model.generate(list(map(self.next_body, waiting)), seeds, batch_size):
                self._save(waiting[number], outcome, {})
                bar.update(self._later_messages(waiting[number]) is None)

    def hold(self, source: Endpoint | Caller | None, concurrency: int, progress: bool) -> None:
        """With no source, the model is loaded into this process."""
        jobs, total = self.waiting(), len(self._jobs)
        if done := total - len(jobs):
            log.info("Resuming %s: %s of %s replies are there.", self._file.path, f"{done:,}", f"{total:,}")
        bar = tqdm(total=total, initial=done, desc="Generating", unit=" replies", disable=None if progress else True)
        try:
            with bar, self._file.appending(self._plan.remembered(self._file)):
                if isinstance(source, Endpoint):
                    self._with_server(source, jobs, concurrency, bar)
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
        self._signs.log()
