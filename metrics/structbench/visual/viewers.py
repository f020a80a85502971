"""A vision model that looks at a picture: behind an endpoint, or in this process.

`answers` asks each question alone. `verdicts` sends a text that asks for true, false or null for so many numbers.
`place` tells a model from the same one elsewhere.
"""

import base64
import copy
import inspect
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..providers.endpoint import Endpoint
from ..providers.faults import ApiError
from ..providers.local import load_vision, processed, stop_tokens
from ..scoring.parse.delivery import spoken
from .pictures import as_image

if TYPE_CHECKING:
    from PIL.Image import Image

_VERDICTS = {" true": True, " false": False, " null": None}
_SHORT_ANSWER = 16
_TILES_ACROSS = 2


class EndpointViewer:
    def __init__(self, model: str, endpoint: Endpoint) -> None:
        self.model, self._endpoint, self.place = model, endpoint, endpoint.base_url
        self._takes_schemas = True

    def _ask(self, png: bytes, text: str, **fields: object) -> str:
        picture = {"url": "data:image/png;base64," + base64.b64encode(png).decode()}
        content = [{"type": "text", "text": text}, {"type": "image_url", "image_url": picture}]
        body = {"model": self.model, "temperature": 0, "messages": [{"role": "user", "content": content}]}
        return spoken(self._endpoint.chat(body | fields).reply)

    def answers(self, png: bytes, questions: Sequence[str]) -> list[str]:
        return [self._ask(png, question) for question in questions]

    def verdicts(self, png: bytes, text: str, count: int) -> str:
        if not self._takes_schemas:
            return self._ask(png, text)
        members = {str(number + 1): {"type": ["boolean", "null"]} for number in range(count)}
        schema = {"type": "object", "properties": members, "required": list(members), "additionalProperties": False}
        form = {"type": "json_schema", "json_schema": {"name": "verdicts", "strict": True, "schema": schema}}
        try:
            return self._ask(png, text, response_format=form)
        except ApiError as error:
            if error.blame not in ("schema", "maybe schema"):
                raise
        reply = self._ask(png, text)
        # Only now is it clear that the schema was at fault, and not the picture.
        self._takes_schemas = False
        return reply


class LocalViewer:
    """Decodes greedily. A picture is encoded once for all its questions."""

    place = f"local, {_TILES_ACROSS} tiles across"

    def __init__(self, model: str) -> None:
        self.model = model
        self._processor, self._model = load_vision(model)
        self._tokenizer, self._lock = self._processor.tokenizer, threading.Lock()
        # The name differs between releases of transformers.
        self._cache = "cache" if "cache" in inspect.signature(self._model.forward).parameters else "past_key_values"
        self._stops = stop_tokens(self._tokenizer, self._model)
        # SmolVLM and its kin would cut each picture into 16 tiles, which takes minutes on a CPU. With a single one, they
        # miss the colour of text.
        if tile := getattr(self._processor.image_processor, "max_image_size", None):
            self._processor.image_processor.size = {"longest_edge": _TILES_ACROSS * tile["longest_edge"]}

    def _inputs(self, image: "Image", text: str) -> Any:
        chat = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": text}]}]
        prompt = self._processor.apply_chat_template(chat, add_generation_prompt=True)
        return processed(self._processor, prompt, [image]).to(self._model.device, self._model.dtype)

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer(text, add_special_tokens=False)["input_ids"])

    def _next(self, tokens: list[int], cache: object) -> Any:
        """The logits after these tokens, which join the cache."""
        import torch

        given = torch.tensor([tokens], device=self._model.device)
        return self._model(input_ids=given, use_cache=True, **{self._cache: cache}).logits[0, -1]

    def answers(self, png: bytes, questions: Sequence[str]) -> list[str]:
        import torch

        with self._lock, torch.inference_mode():
            image = as_image(png, square=True)
            inputs = [self._inputs(image, question) for question in questions]
            prompts = [one["input_ids"][0].tolist() for one in inputs]
            columns = list(zip(*prompts, strict=False))
            shared = next((at for at, tokens in enumerate(columns) if len(set(tokens)) > 1), len(columns) - 1)
            whole = inputs[0]["input_ids"].shape
            start = {name: value[:, :shared] if value.shape == whole else value for name, value in inputs[0].items()}
            seen = self._model(**start, use_cache=True)[self._cache]
            return [self._finish(prompt[shared:], copy.deepcopy(seen)) for prompt in prompts]

    def _finish(self, tokens: list[int], cache: object) -> str:
        said: list[int] = []
        while len(said) < _SHORT_ANSWER:
            if (token := int(self._next(said[-1:] or tokens, cache).argmax())) in self._stops:
                break
            said.append(token)
        return str(self._tokenizer.decode(said, skip_special_tokens=True)).strip()

    def verdicts(self, png: bytes, text: str, count: int) -> list[bool | None]:
        """We write the JSON object, and the model only chooses each value."""
        import torch

        with self._lock, torch.inference_mode():
            cache = self._model(**self._inputs(as_image(png, square=True), text), use_cache=True)[self._cache]
            words: list[str] = []
            for number in range(1, count + 1):
                before = f"{words[-1]}, " if words else " {"
                logits = self._next(self._encode(f'{before}"{number}":'), cache)
                words.append(max(_VERDICTS, key=lambda word: float(logits[self._encode(word)[0]])))
            return [_VERDICTS[word] for word in words]
