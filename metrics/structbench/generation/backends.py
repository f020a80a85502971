"""The two sources of replies: an endpoint, and a local transformers model. Each saves a reply as soon as it has it."""

import queue
import re
import threading
import zlib
from collections.abc import Callable, Sequence
from typing import Any

from ..errors import InputError
from ..models.completion import Completion, Usage
from ..models.endpoint import ApiError, Endpoint
from ..scoring.core.reply import Reply
from .requests import Request

# A request and which of its samples this is.
Job = tuple[Request, int]
Save = Callable[[Job, Completion | ApiError], None]

_ABOUT_SCHEMA = re.compile(r"schema|grammar|response_format", re.IGNORECASE)
# Where a message begins to quote JSON, which may be the model's own reply and mention a schema.
_QUOTED_JSON = re.compile(r'[\[{](?:\s|\\n)*\\"')
_ABOUT_LENGTH = re.compile(r"context.(length|size|window)|too long|max_tokens", re.IGNORECASE)


def refuses_schema(error: ApiError) -> bool:
    """Whether the server turned a constrained request down because of its schema."""
    cause = _QUOTED_JSON.split(str(error))[0]
    if error.status in (400, 422):
        return not _ABOUT_LENGTH.search(cause)
    return error.status in (500, 501) and bool(_ABOUT_SCHEMA.search(cause))


def from_endpoint(endpoint: Endpoint, jobs: Sequence[Job], concurrency: int, save: Save) -> None:
    """The threads are daemons, so that Ctrl-C or a wrong key need not wait for requests in flight."""
    pending: queue.SimpleQueue[Job] = queue.SimpleQueue()
    for job in jobs:
        pending.put(job)
    ended: queue.SimpleQueue[BaseException | None] = queue.SimpleQueue()
    stop = threading.Event()

    def work() -> None:
        try:
            while not stop.is_set():
                job = pending.get_nowait()
                try:
                    save(job, endpoint.chat(job[0].body))
                except ApiError as error:
                    save(job, error)
        except BaseException as error:
            ended.put(None if isinstance(error, queue.Empty) else error)

    threads = [threading.Thread(target=work, daemon=True) for _ in range(min(concurrency, len(jobs)))]
    try:
        for thread in threads:
            thread.start()
        for _ in threads:
            if failure := ended.get():
                raise failure
    finally:
        stop.set()


class LocalModel:
    def __init__(self, name: str) -> None:
        import torch
        import transformers

        try:
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(name, padding_side="left")
            on_gpu = torch.cuda.is_available()
            model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype="auto" if on_gpu else torch.float32)
        except (OSError, ValueError) as error:
            raise InputError(
                f"cannot load {name} with transformers: {str(error).splitlines()[0]}\n"
                "Check the name; for a model behind an API, give --base-url."
            ) from None
        self._model = model.to("cuda" if on_gpu else "cpu").eval()
        self._tokenizer.pad_token = self._tokenizer.pad_token or self._tokenizer.eos_token
        self._context = getattr(model.config, "max_position_embeddings", None) or 10**9
        stops = model.generation_config.eos_token_id
        self._stops = {self._tokenizer.eos_token_id, *(stops if isinstance(stops, list) else [stops])} - {None}

    def _tokens(self, messages: list[dict[str, str]]) -> list[int]:
        if not self._tokenizer.chat_template:
            return list(self._tokenizer("\n\n".join(message["content"] for message in messages) + "\n\n")["input_ids"])
        text = self._tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
        return list(self._tokenizer(text, add_special_tokens=False)["input_ids"])

    def generate(self, jobs: Sequence[Job], batch_size: int, save: Save) -> None:
        batches: list[list[tuple[Job, list[int]]]] = []
        # Prompts of like length waste the least on padding.
        for job, tokens in sorted(
            ((job, self._tokens(job[0].body["messages"])) for job in jobs), key=lambda pair: len(pair[1])
        ):
            if len(tokens) >= self._context:
                save(
                    job, ApiError(f"the prompt has {len(tokens):,} tokens, and the model takes {self._context:,}", 413)
                )
            elif batches and len(batches[-1]) < batch_size and len(tokens) + job[0].body["max_tokens"] <= self._context:
                batches[-1].append((job, tokens))
            else:
                batches.append([(job, tokens)])
        for batch in batches:
            self._generate(batch, save)

    def _generate(self, batch: list[tuple[Job, list[int]]], save: Save) -> None:
        import torch

        (request, sample), _ = batch[0]
        inputs = self._tokenizer.pad({"input_ids": [tokens for _, tokens in batch]}, return_tensors="pt").to(
            self._model.device
        )
        width, temperature = inputs["input_ids"].shape[1], request.body["temperature"]
        sampling: dict[str, Any] = (
            {"do_sample": True, "temperature": temperature, "top_k": 0} if temperature else {"do_sample": False}
        )
        torch.manual_seed(zlib.crc32(f"{request.row['id']}/{sample}".encode()))
        with torch.inference_mode():
            output = self._model.generate(
                **inputs,
                **sampling,
                max_new_tokens=min(request.body["max_tokens"], self._context - width),
                pad_token_id=self._tokenizer.pad_token_id,
                eos_token_id=sorted(self._stops) or None,
            )
        for (job, prompt), tokens in zip(batch, output[:, width:].tolist(), strict=True):
            end = next((index for index, token in enumerate(tokens) if token in self._stops), None)
            # Special tokens stay, since some families mark their reasoning and their tool calls with them.
            text = self._tokenizer.decode(tokens[:end], skip_special_tokens=False)
            save(
                job,
                Completion(
                    Reply(text, finish="length" if end is None else "stop"), Usage(len(prompt), len(tokens[:end]))
                ),
            )
