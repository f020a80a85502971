"""A client for OpenAI-compatible chat endpoints, shared by `run` and the visual judge."""

import logging
import os
import random
import re
import threading
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime as parsedate
from urllib.parse import SplitResult, urlsplit, urlunsplit

import requests
import urllib3
from requests.exceptions import ConnectTimeout, ProxyError, SSLError

from ..scoring.core.wording import clip
from ..scoring.parse.lookup import fields, word
from ..scoring.parse.responses import read_response
from .completion import Completion
from .faults import ApiError, FatalApiError, adapted, blamed, parsed, part_types

log = logging.getLogger("structbench")

OPENAI = "https://api.openai.com/v1"

# After decompression. The longest reply that is scored fits, however its text is escaped.
MAX_RESPONSE_BYTES = 50_000_000

_UNREACHED = (ConnectTimeout, SSLError, ProxyError, urllib3.exceptions.NewConnectionError)
_LONGEST_WAIT = 600.0
# A refusal that gives no cause may be about one input. So many in a row, and no success before them, are about all.
_FORBIDDEN_IN_A_ROW = 5


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 1000), ("retry-after", 1)):
        value = headers.get(name, "")
        try:
            seconds = float(value) / unit if value[:1].isdigit() else parsedate(value).timestamp() - time.time()
        except ValueError:
            continue
        return min(max(seconds, 0.0), _LONGEST_WAIT)
    return None


def _drop_redirects_body(response: requests.Response, **_: object) -> None:
    """requests would read all of it, at any size."""
    if response.is_redirect:
        response.close()


def _url_parts(base_url: str | None) -> SplitResult:
    url = base_url or os.environ.get("OPENAI_BASE_URL") or OPENAI
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise FatalApiError(f"the base URL {url!r} must look like http://localhost:8000/v1")
    return parts._replace(path=parts.path.rstrip("/").removesuffix("/chat/completions"))


def public_base_url(base_url: str | None) -> str:
    """The URL that will be asked, without a password or a query, so that it can be stored and shown."""
    parts = _url_parts(base_url)
    return urlunsplit((parts.scheme, parts.netloc.rpartition("@")[2], parts.path, "", ""))


class Endpoint:
    """Safe to share between threads. The key is read from the first of `key_variables` that is set."""

    def __init__(
        self,
        base_url: str | None,
        key_variables: tuple[str, ...],
        timeout: float,
        retries: int,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        parts = _url_parts(base_url)
        self._url = urlunsplit(parts._replace(path=f"{parts.path}/chat/completions"))
        self.base_url = public_base_url(base_url)
        key = next((key for name in key_variables if (key := os.environ.get(name, "").strip())), "")
        own = dict(headers or {})
        self._variable = key_variables[0]
        if self.base_url == OPENAI and not key and not own:
            raise FatalApiError(f"set {self._variable} to use OpenAI, or give the base URL of another server")
        self._headers = ({"Authorization": f"Bearer {key}"} if key else {}) | own
        for name, value in self._headers.items():
            if not re.fullmatch(r"[\w-]+: [ -~]*", f"{name}: {value}", re.ASCII):
                raise FatalApiError(f"the header {name!r} cannot be sent; use plain ASCII on one line")
        secrets = (key, parts.password, parts.query, *(value.rpartition(" ")[2] for value in own.values()))
        self._secrets = [secret for secret in secrets if secret and len(secret) > 5]
        self._timeout, self._retries = timeout, retries
        self._local, self._lock = threading.local(), threading.Lock()
        self._reached = self.has_answered = False
        self._forbidden = 0
        # The types of the parts of requests that were answered, and the warnings that were given.
        self._taken: set[str] = set()
        self._said: set[str] = set()
        self._fatal: str | None = None
        self._stopped = threading.Event()
        # The settings that the model turned out not to take as they were.
        self.adapted: tuple[str, ...] = ()

    def _public(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[hidden]")
        return clip(" ".join(text.split()), 300)

    def _stop(self, cause: str) -> FatalApiError:
        self._fatal = self._fatal or cause
        self._stopped.set()
        return FatalApiError(self._fatal)

    def _post(self, body: Mapping[str, object]) -> tuple[requests.Response, str]:
        """The timeout is for the whole response, since some servers send blanks to keep a connection alive."""
        if not hasattr(self._local, "session"):
            self._local.session = requests.Session()
            # Proxies and certificates are looked up once: doing it for each request costs more than the request.
            self._local.settings = self._local.session.merge_environment_settings(self._url, {}, True, None, None)
            self._local.session.trust_env = False
            self._local.session.hooks["response"].append(_drop_redirects_body)
        due, content = time.monotonic() + self._timeout, bytearray()
        try:
            with self._local.session.post(
                self._url, json=body, headers=self._headers, timeout=(10, self._timeout), **self._local.settings
            ) as response:
                self._reached = True
                while piece := response.raw.read1(1 << 16, decode_content=True):
                    content += piece
                    if time.monotonic() > due:
                        raise ApiError(f"the request timed out after {self._timeout:g} s")
                    if len(content) > MAX_RESPONSE_BYTES:
                        raise ApiError(f"the response is larger than {MAX_RESPONSE_BYTES // 10**6} MB", "row")
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            cause = getattr(error.args[0], "reason", None) if error.args else None
            self._reached = self._reached or not (isinstance(error, _UNREACHED) or isinstance(cause, _UNREACHED))
            raise ApiError(f"{type(error).__name__}: {error}") from None
        return response, content.decode("utf-8", "replace")

    def _attempt(self, body: Mapping[str, object]) -> Completion:
        start = time.monotonic()
        response, text = self._post(body)
        content, status = parsed(text), response.status_code
        reply, record = read_response(content)[0], fields(content)
        parts = part_types(body.get("messages"))
        is_refusal = status != 200 or (record.get("error") and not record.get("choices"))
        if is_refusal and (reply.error or not record.get("error")):
            error = blamed(status, content, "response_format" in body or "tool_choice" in body, parts - self._taken)
            error.wait = _retry_after(response.headers)
            raise error
        if reply.error:
            raise ApiError(reply.error, "row" if reply.finish == "content_filter" else "retry")
        self.has_answered = True
        self._taken.update(parts)
        usage = reply.usage._replace(latency=round(time.monotonic() - start, 4))
        return Completion(reply._replace(usage=usage), word(record, "model", "model_version"))

    def warn_once(self, warning: str) -> None:
        with self._lock:
            if warning not in self._said:
                self._said.add(warning)
                log.warning("%s", warning)

    def adapt(self, setting: str, warning: str) -> None:
        """Note that the model does not take this as it was given, and say so the first time."""
        with self._lock:
            if setting not in self.adapted:
                self.adapted += (setting,)
                log.warning("%s", warning)

    def _can_adapt(self, setting: str, already: tuple[str, ...], sent: Mapping[str, object]) -> bool:
        """Whether it is worth asking again without this setting."""
        other_name = adapted({setting: 0}, [setting])
        if setting not in sent or any(name in already for name in (setting, *other_name)):
            return False
        instead = "".join(f", and {name} is sent instead" for name in other_name)
        self.adapt(setting, f"{sent.get('model')} does not take {setting} as it was given, so it is left out{instead}.")
        return True

    def chat(self, body: Mapping[str, object]) -> Completion:
        """One completion, with back-off between attempts. After a fatal error in any thread, nothing more is sent."""
        attempt = 0
        while self._fatal is None:
            sent = adapted(body, already := self.adapted)
            try:
                return self._attempt(sent)
            except ApiError as raised:
                error = ApiError(self._public(str(raised)), raised.blame, raised.status, raised.about)
                wait = min(0.5 * 2**attempt, 30) * random.uniform(0.5, 1) if raised.wait is None else raised.wait
            self._forbidden += error.blame == "forbidden"
            if error.blame == "stop" or (self._forbidden >= _FORBIDDEN_IN_A_ROW and not self.has_answered):
                advice = error.about.format(variable=self._variable)
                raise self._stop(f"{self.base_url} answered {error}; {advice}")
            if error.blame == "adapt" and self._can_adapt(error.about, already, sent):
                continue
            if not self._reached and attempt >= min(self._retries, 2):
                raise self._stop(f"cannot connect to {self.base_url}; is the server running? ({error})")
            if error.blame != "retry" or attempt >= self._retries:
                raise error
            self._stopped.wait(wait)
            attempt += 1
        raise FatalApiError(self._fatal)
