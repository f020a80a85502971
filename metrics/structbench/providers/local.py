"""A transformers model in this process, which takes the same requests as an endpoint."""

import io
import json
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import jinja2

from ..errors import InputError, require_extra
from ..scoring.core.reply import Reply, Usage
from .completion import Completion
from .faults import ApiError

if TYPE_CHECKING:
    from PIL.Image import Image


# A chat message. A picture in it is a part of the type `image`, with a PNG file's bytes.
Message = dict[str, Any]


def _pretrained(kind: str, name: str, **options: object) -> Any:
    """By the name of its `Auto` class."""
    for module in ("torch", "transformers"):
        require_extra(module, "local")
    import transformers

    if not sys.stderr.isatty():
        transformers.logging.disable_progress_bar()
    try:
        return getattr(transformers, kind).from_pretrained(name, **options)
    except ImportError as error:
        cause = " ".join(str(error).split()).partition(". ")[0]
        remedy = "Install the package that it lacks. Most vision models need the torchvision that matches your torch."
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        remedy = "Check the name; for a model behind an API, give its base URL."
    raise InputError(f"cannot load {name} with transformers: {cause}", remedy)


def _weights(kind: str, name: str) -> Any:
    import torch

    on_gpu = torch.cuda.is_available()
    return _pretrained(kind, name, dtype="auto" if on_gpu else torch.float32).to("cuda" if on_gpu else "cpu").eval()


def load_vision(name: str) -> tuple[Any, Any]:
    """A vision model's processor, and the model."""
    return _pretrained("AutoProcessor", name), _weights("AutoModelForImageTextToText", name)


def processed(processor: Any, prompt: str, images: Sequence["Image"]) -> Any:
    """A model's inputs for the text of its chat template, which may have written the first token already."""
    has_start = prompt.startswith(processor.tokenizer.bos_token or "\0")
    return processor(text=prompt, images=list(images) or None, add_special_tokens=not has_start, return_tensors="pt")


def stop_tokens(tokenizer: Any, model: Any) -> set[int]:
    own = model.generation_config.eos_token_id
    return {tokenizer.eos_token_id, *(own if isinstance(own, list) else [own])} - {None}


def _for_template(message: Message, as_parts: bool) -> Message:
    """A processor's template takes content as parts, and a tokenizer's as text. Both take arguments as an object."""
    given = message.get("content") or ""
    parts = given if isinstance(given, list) else [{"type": "text", "text": given}]
    content = parts if as_parts else "\n\n".join(part["text"] for part in parts)
    message = message | {"role": "system" if message["role"] == "developer" else message["role"], "content": content}
    try:
        calls = [
            call | {"function": call["function"] | {"arguments": json.loads(call["function"]["arguments"])}}
            for call in message.get("tool_calls", ())
        ]
    except (ValueError, TypeError):
        return message
    return message | {"tool_calls": calls} if calls else message


def _loads_as(name: str, mapping: str) -> bool:
    kind = type(_pretrained("AutoConfig", name))
    import transformers

    return kind in getattr(transformers, mapping)


def takes_pictures(name: str) -> bool:
    """By the model's config alone. Raises InputError if there is no such model."""
    return _loads_as(name, "MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING")


def _is_only_for_vision(name: str) -> bool:
    """An adapter has no config of its own, and still loads as a language model."""
    with suppress(InputError):
        return takes_pictures(name) and not _loads_as(name, "MODEL_FOR_CAUSAL_LM_MAPPING")
    return False


class LocalModel:
    def __init__(self, name: str, with_pictures: Callable[[list[Message]], list[Message]] | None = None) -> None:
        """`with_pictures` puts the pictures into a request's messages, if any request has some."""
        self._name, self._with_pictures, self._processor = name, with_pictures or list, None
        if with_pictures and not takes_pictures(name):
            raise InputError(f"{name} reads only text, and the tasks hold pictures or PDFs; choose a vision model")
        if with_pictures or _is_only_for_vision(name):
            self._processor, self._model = load_vision(name)
            self._tokenizer = self._processor.tokenizer
        else:
            self._tokenizer = _pretrained("AutoTokenizer", name, padding_side="left")
            self._model = _weights("AutoModelForCausalLM", name)
        self._tokenizer.pad_token = self._tokenizer.pad_token or self._tokenizer.eos_token
        self._context = getattr(self._model.config.get_text_config(), "max_position_embeddings", None) or 10**9
        self._stops = stop_tokens(self._tokenizer, self._model)

    def _text(self, messages: list[Message], tools: list[Message] | None = None) -> str:
        messages = [_for_template(message, self._processor is not None) for message in messages]
        try:
            if self._processor or self._tokenizer.chat_template:
                apply = (self._processor or self._tokenizer).apply_chat_template
                text = str(apply(messages, tools=tools, add_generation_prompt=True, tokenize=False))
            else:
                text = "".join(f"{message['content']}\n\n" for message in messages)
        except (jinja2.TemplateError, ValueError) as error:
            raise InputError(f"the chat template of {self._name} cannot take these messages: {error}") from None
        if tools and not all(tool["function"]["name"] in text for tool in tools):
            raise InputError(f"the chat template of {self._name} has no place for tools; use --tools prompt")
        return text

    def _tokens(self, body: dict[str, Any]) -> list[int]:
        text = self._text(body["messages"], body.get("tools"))
        return list(self._tokenizer(text, add_special_tokens=not self._tokenizer.chat_template)["input_ids"])

    def _too_long(self, length: int, about: str = "") -> ApiError:
        return ApiError(f"the prompt has {about}{length:,} tokens, and the model takes {self._context:,}", "row")

    def _inputs(self, messages: list[Message], tools: list[Message] | None = None) -> Any:
        from PIL import Image

        parts = (part for one in messages if isinstance(one.get("content"), list) for part in one["content"])
        images = [Image.open(io.BytesIO(part["image"])).convert("RGB") for part in parts if part["type"] == "image"]
        try:
            return processed(self._processor, self._text(messages, tools), images)
        except ValueError as error:
            raise InputError(f"the processor of {self._name} cannot take these messages: {error}") from None

    def _look(self, body: dict[str, Any], seed: int) -> Completion | ApiError:
        messages = self._with_pictures(body["messages"])
        parts = (part for one in messages if isinstance(one.get("content"), list) for part in one["content"])
        pictures = [part for part in parts if part["type"] == "image"]
        # The pages of a long document take gigabytes once processed, so first see whether they can fit.
        alone = (self._inputs([{"role": "user", "content": [part]}])["input_ids"].shape[1] for part in pictures[1:])
        if length := next((total for total in accumulate(alone) if total >= self._context), 0):
            return self._too_long(length, "more than ")
        inputs = self._inputs(messages, body.get("tools"))
        if (length := inputs["input_ids"].shape[1]) >= self._context:
            return self._too_long(length)
        return next(self._generate(inputs.to(self._model.device, self._model.dtype), body, seed))

    def generate(
        self, bodies: Sequence[dict[str, Any]], seeds: Sequence[int], batch_size: int
    ) -> Iterator[tuple[int, Completion | ApiError]]:
        """Each request's position and its outcome, as soon as its batch is done. A vision model takes one at a time."""
        if self._processor:
            yield from enumerate(map(self._look, bodies, seeds))
            return
        batches: list[list[int]] = []
        prompts = list(map(self._tokens, bodies))
        # Prompts of like length waste the least on padding.
        for number in sorted(range(len(prompts)), key=lambda number: len(prompts[number])):
            # A batch has only the room that its longest prompt leaves.
            length, room = len(prompts[number]), min(bodies[number]["max_tokens"], self._context // 2)
            if length >= self._context:
                yield number, self._too_long(length)
            elif batches and len(batches[-1]) < batch_size and length + room <= self._context:
                batches[-1].append(number)
            else:
                batches.append([number])
        for batch in batches:
            inputs = self._tokenizer.pad({"input_ids": [prompts[number] for number in batch]}, return_tensors="pt")
            made = self._generate(inputs.to(self._model.device), bodies[batch[0]], seeds[batch[0]])
            yield from zip(batch, made, strict=True)

    def _generate(self, inputs: Any, body: dict[str, Any], seed: int) -> Iterator[Completion]:
        import torch

        width, temperature, start = inputs["input_ids"].shape[1], body["temperature"], time.monotonic()
        sampling = {"temperature": temperature, "top_k": 0} if temperature else {}
        torch.manual_seed(seed)
        with torch.inference_mode():
            output = self._model.generate(
                **inputs,
                **sampling,
                do_sample=bool(temperature),
                max_new_tokens=min(body["max_tokens"], self._context - width),
                pad_token_id=self._tokenizer.pad_token_id,
                eos_token_id=sorted(self._stops) or None,
            )
        latency = round(time.monotonic() - start, 4)
        for length, tokens in zip(inputs["attention_mask"].sum(1).tolist(), output[:, width:].tolist(), strict=True):
            end = next((index for index, token in enumerate(tokens) if token in self._stops), None)
            # Special tokens stay, since some families mark their reasoning and their tool calls with them.
            text = self._tokenizer.decode(tokens[:end], skip_special_tokens=False)
            usage = Usage(length, len(tokens[:end]), latency)
            yield Completion(Reply(text, finish="length" if end is None else "stop", usage=usage))
