"""A client for OpenAI-compatible chat endpoints, shared by `structbench run` and the visual judge."""

import email.utils
import os
import random
import re
import threading
import time
from typing import Any
from urllib.parse import urlsplit, urlunsplit

import requests

from ..errors import InputError
from ..scoring.core.messages import of_choice
from ..scoring.core.wording import clip
from .completion import Completion, Usage

OPENAI = "https://api.openai.com/v1"

_LONGEST_WAIT = 600.0
_NO_SUCH_MODEL = re.compile(
    r"model_not_found|model_not_supported|(?:invalid|unknown|no such) model|"
    r"\bmodel\b.{0,120}(?:not found|does not exist|not a valid|is not supported by any)|insufficient_quota|api.key",
    re.IGNORECASE,
)
_ADVICE = {
    401: "check the API key",
    402: "the account has no credit",
    403: "check that the API key may use this model",
    404: "check the model's name and the base URL, which usually ends in /v1",
    405: "check the base URL, which usually ends in /v1",
}


class ApiError(Exception):
    """One request failed for good. Others may still succeed."""

    def __init__(self, message: str, status: int | None = None, wait: float | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.wait = wait

    @property
    def transient(self) -> bool:
        return self.status is None or self.status in (408, 409, 425, 429) or self.status >= 500


class FatalApiError(InputError):
    """No request will succeed: the key, the model's name or the address is wrong."""


def read_completion(body: Any, index: int = 0) -> Completion:
    """Raises ApiError unless the body holds the model's reply. Null content is one only if the model chose it."""
    try:
        choice = body["choices"][index]
        message = choice["message"] if "message" in choice else {"content": choice["text"]}
        finish = choice.get("finish_reason")
        if (
            message.get("content") is None
            and finish != "length"
            and not (message.get("refusal") or message.get("tool_calls"))
        ):
            raise ApiError(f"the reply has no content (finish_reason {finish})")
        usage = body.get("usage") or {}
        return Completion(of_choice(choice), Usage(usage.get("prompt_tokens"), usage.get("completion_tokens")))
    except (LookupError, TypeError, AttributeError, ValueError):
        raise ApiError(f"the reply is not a chat completion: {clip(str(body), 200)}") from None


def _retry_after(response: requests.Response) -> float | None:
    value = response.headers.get("Retry-After", "")
    try:
        seconds = (
            float(value) if value[:1].isdigit() else email.utils.parsedate_to_datetime(value).timestamp() - time.time()
        )
    except ValueError:
        return None
    return min(max(seconds, 0.0), _LONGEST_WAIT)


class Endpoint:
    """Safe to share between threads. The key is read from the first of `key_variables` that is set."""

    def __init__(self, base_url: str | None, key_variables: tuple[str, ...], timeout: float, retries: int) -> None:
        url = base_url or os.environ.get("OPENAI_BASE_URL") or OPENAI
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise FatalApiError(f"the base URL {url!r} must look like http://localhost:8000/v1")
        path = parts.path.rstrip("/").removesuffix("/chat/completions")
        self._url = urlunsplit(parts._replace(path=f"{path}/chat/completions"))
        # Without a password or a query, so that it can be stored and shown.
        self.base_url = urlunsplit((parts.scheme, parts.netloc.rpartition("@")[2], path, "", ""))
        self._key = next((key for name in key_variables if (key := os.environ.get(name, "").strip())), "")
        self._variable = key_variables[0]
        if self.base_url == OPENAI and not self._key:
            raise FatalApiError(f"set {self._variable} to use OpenAI, or give the base URL of another server")
        self._secrets = [secret for secret in (self._key, parts.password, parts.query) if secret and len(secret) > 5]
        self._timeout, self._retries = timeout, retries
        self._local = threading.local()
        self._reached = False
        self._fatal: str | None = None
        self._stopped = threading.Event()

    def _public(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[hidden]")
        return clip(" ".join(text.split()), 300)

    def _stop(self, cause: str) -> FatalApiError:
        self._fatal = self._fatal or cause
        self._stopped.set()
        return FatalApiError(self._fatal)

    def _attempt(self, body: dict[str, Any]) -> Completion:
        if not hasattr(self._local, "session"):
            self._local.session = requests.Session()
            # Proxies and certificates are looked up once: doing it for each request costs more than the request.
            self._local.settings = self._local.session.merge_environment_settings(self._url, {}, None, None, None)
            self._local.session.trust_env = False
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        try:
            response = self._local.session.post(
                self._url, json=body, headers=headers, timeout=(10, self._timeout), **self._local.settings
            )
        except requests.RequestException as error:
            self._reached = self._reached or not re.search(
                "NewConnection|NameResolution|ConnectTimeout|SSL|Proxy", repr(error)
            )
            raise ApiError(self._public(f"{type(error).__name__}: {error}")) from None
        self._reached = True
        status = response.status_code
        if status == 200:
            try:
                return read_completion(response.json())
            except (ValueError, ApiError) as error:
                raise ApiError(self._public(str(error))) from None
        message = f"HTTP {status}: {self._public(response.text)}"
        rate_limited = status == 429 and "insufficient_quota" not in message
        if status in _ADVICE or (status < 500 and not rate_limited and _NO_SUCH_MODEL.search(message)):
            advice = _ADVICE.get(status, "check the model's name, the API key and the account's quota")
            raise self._stop(f"{self.base_url} answered {message}; {advice} (the key is read from {self._variable})")
        raise ApiError(message, status, _retry_after(response))

    def chat(self, body: dict[str, Any]) -> Completion:
        """One completion, with back-off between attempts. After a fatal error in any thread, nothing more is sent."""
        attempt = 0
        while self._fatal is None:
            try:
                return self._attempt(body)
            except ApiError as error:
                if not self._reached and attempt >= min(self._retries, 2):
                    raise self._stop(f"cannot connect to {self.base_url}; is the server running? ({error})") from None
                if not error.transient or attempt >= self._retries:
                    raise
                backoff = min(0.5 * 2**attempt, 30) * random.uniform(0.5, 1)
                self._stopped.wait(backoff if error.wait is None else error.wait)
            attempt += 1
        raise FatalApiError(self._fatal)
