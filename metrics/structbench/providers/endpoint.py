"""The one client for every API, with the one loop of retries. `run` and the judges share it."""

import base64
import json
import logging
import os
import random
import re
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit, urlunsplit

from ..errors import require_extra
from ..scoring.core.reply import Reply
from ..scoring.core.wording import clip
from ..scoring.parse.lookup import fields, word
from ..scoring.parse.responses import read_response
from .adapting import ADAPTATIONS, adapted
from .apis.api import Api
from .completion import Body, Completion
from .faults import ApiError, FatalApiError, blamed, parsed, part_types
from .secrets import Secrets
from .wire import Refused, Wire

log = logging.getLogger("structbench")

_LONGEST_WAIT = 600.0
# A refusal that gives no cause may be about one input. So many in a row, and no success before them, are about all.
_FORBIDDEN_IN_A_ROW = 5
_MOST_PAUSES = 10


def _url_parts(api: Api, base_url: str | None) -> SplitResult:
    parts = urlsplit(base_url or os.environ.get(api.url_variable) or api.url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        # It is not shown, since it may hold a password.
        given = "the base URL" if base_url else api.url_variable
        raise FatalApiError(f"{given} must look like http://localhost:8000{urlsplit(api.url).path}")
    return parts._replace(path=parts.path.rstrip("/").removesuffix(api.route))


def public_base_url(api: Api, base_url: str | None) -> str:
    """The URL that will be asked, without a password or a query, so that it can be stored and shown."""
    parts = _url_parts(api, base_url)
    return urlunsplit((parts.scheme, parts.netloc.rpartition("@")[2], parts.path, "", ""))


def _secrets_in(url: SplitResult) -> list[str]:
    login = f"{unquote(url.username or '')}:{unquote(url.password or '')}"
    sent = [unquote(url.password), base64.b64encode(login.encode()).decode()] if url.password else []
    return sent + [value or name for name, value in parse_qsl(url.query, keep_blank_values=True)]


def _respelt(text: str) -> str:
    """Without the needless escapes that would keep a secret from being found."""
    try:
        return json.dumps(json.loads(text), ensure_ascii=False)
    except (ValueError, RecursionError):
        return text


def _joined(first: Completion, then: Completion) -> Completion:
    """The two parts of a reply that was paused."""
    before, after = first.reply, then.reply
    reply = after._replace(
        text=before.text + after.text,
        calls=before.calls + after.calls,
        reasoning=before.reasoning + after.reasoning,
        usage=before.usage.plus(after.usage),
    )
    return then._replace(reply=reply)


class Endpoint:
    """Safe to share between threads. The key is read from the first of `key_variables` that is set."""

    def __init__(
        self,
        api: Api,
        base_url: str | None,
        key_variables: Sequence[str],
        *,
        timeout: float,
        retries: int,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        self.api, self.base_url, self._retries = api, public_base_url(api, base_url), retries
        if api.sdk:
            require_extra(*api.sdk)
        variable = next((name for name in key_variables if os.environ.get(name, "").strip()), key_variables[-1])
        key, own = os.environ.get(variable, "").strip(), dict(headers or {})
        # Users give the key itself in place of its variable's name.
        self._variable = variable if key or variable.isupper() else "the variable that --api-key-env names"
        if self.base_url == api.url and not key and not own:
            raise FatalApiError(f"set {self._variable} to use {api.maker}, or name another provider or base URL")
        if not re.fullmatch("[ -~]*", key):
            raise FatalApiError(f"the key in {self._variable} cannot be sent; use plain ASCII on one line")
        self._wire = Wire(_url_parts(api, base_url), own, timeout)
        self._send = api.connect(self._wire, self.base_url, key)
        self._secrets = Secrets([key, *own.values(), *_secrets_in(self._wire.url)])
        self._lock = threading.Lock()
        self.has_answered = False
        self._forbidden = 0
        # The types of the parts of requests that were answered, and the warnings that were given.
        self._taken: set[str] = set()
        self._said: set[str] = set()
        self._fatal: str | None = None
        self._stopped = threading.Event()
        # The settings that the model turned out not to take as they were.
        self.adapted: tuple[str, ...] = ()

    def _stop(self, cause: str) -> FatalApiError:
        self._fatal = self._fatal or cause
        self._stopped.set()
        return FatalApiError(self._fatal)

    def _exchange(self, body: Body, request: Body) -> tuple[Completion, Body | None]:
        """Sends `request`, which is `body` in the API's form. Gives its reply, and the next request if that is paused."""
        status, wait, start = 200, None, time.monotonic()
        try:
            text = self._send(request)
        except Refused as refused:
            status, text, wait = refused.status, refused.text, refused.wait
        except ValueError as error:
            raise ApiError(f"the request cannot be written: {error}", "row") from None
        text = self._secrets.out_of_reply(as_given := _respelt(text), body)
        content = parsed(text)
        reply, record = read_response(content)[0], fields(content)
        is_refusal = status != 200 or (record.get("error") and not record.get("choices"))
        if is_refusal and (reply.error or not record.get("error")):
            fault = blamed(status, content, body, part_types(body["messages"]) - self._taken)
            raise replace(fault, message=f"HTTP {status}: {text}", wait=fault.wait if wait is None else wait)
        response = content if isinstance(content, dict) else {}
        following = self.api.continued(request, response)
        if reply.error and not following:
            # The reader cuts what it quotes, so it must not see a secret.
            cause = read_response(parsed(self._secrets.out_of_error(text)))[0].error or "the response cannot be read"
            raise ApiError(cause, "row" if reply.finish == "content_filter" else "retry", usage=reply.usage)
        if text != as_given:
            self.warn_once(
                "A reply holds part of the key or of a header's value, which is stored and scored as [hidden]."
            )
        reply = reply._replace(finish="length") if self.api.is_cut_off(request, reply) else reply
        usage = reply.usage._replace(latency=round(time.monotonic() - start, 4))
        model = word(record, "model", "model_version")
        return Completion(reply._replace(usage=usage), model, self.api.send_back(response)), following

    def _attempt(self, body: Body) -> Completion:
        completion, following = self._exchange(body, self.api.translated(body))
        for _ in range(_MOST_PAUSES):
            if following:
                rest, following = self._exchange(body, following)
                completion = _joined(completion, rest)
        if following:
            raise ApiError(f"the server paused the reply more than {_MOST_PAUSES} times", "row")
        self.has_answered = True
        self._taken.update(part_types(body["messages"]))
        return completion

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

    def chat(self, body: Body) -> Completion:
        """One completion, with back-off between attempts. After a fatal error in any thread, nothing more is sent."""
        attempt = unparsed = 0
        # A setting counts as refused only once the request has been answered without it.
        suspects: list[str] = []
        while self._fatal is None:
            sent = adapted(body, without := [*self.adapted, *suspects])
            try:
                completion = self._attempt(sent)
            except ApiError as raised:
                error = replace(raised, message=clip(" ".join(self._secrets.out_of_error(str(raised)).split()), 300))
            else:
                for setting in suspects:
                    self.adapt(setting, f"{body.get('model')} {ADAPTATIONS[setting].warning}.")
                return completion
            self._forbidden += error.blame == "forbidden"
            if error.blame == "stop" or (self._forbidden >= _FORBIDDEN_IN_A_ROW and not self.has_answered):
                advice = error.about.format(variable=self._variable, ending=self.api.url_ending)
                raise self._stop(f"{self.base_url} answered {error}; {advice}")
            if error.blame == "adapt" and ADAPTATIONS[error.about].may_help(sent, without):
                suspects.append(error.about)
                continue
            if error.blame == "model":
                if (unparsed := unparsed + 1) > 1:
                    return Completion(Reply(finish="malformed_call"))
                continue
            if not self._wire.reached and error.blame == "retry" and attempt >= min(self._retries, 2):
                raise self._stop(f"cannot connect to {self.base_url}; is the server running? ({error})")
            if error.blame != "retry" or attempt >= self._retries:
                raise error
            back_off = min(0.5 * 2**attempt, 30) * random.uniform(0.5, 1)
            self._stopped.wait(back_off if error.wait is None else min(max(error.wait, 0.0), _LONGEST_WAIT))
            attempt += 1
        raise FatalApiError(self._fatal)
