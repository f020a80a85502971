"""HTTP for every API, with one limit on time and size. The makers' SDKs send through it too."""

import re
import threading
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime as parsedate
from typing import TYPE_CHECKING
from urllib.parse import SplitResult, urlunsplit

from .faults import ApiError, FatalApiError

if TYPE_CHECKING:
    import requests

# After decompression. The longest reply that is scored fits, however its text is escaped.
MAX_RESPONSE_BYTES = 50_000_000


class Refused(Exception):
    """A response with another status than 200. It may echo a key, so it is no part of the exception's message."""

    def __init__(self, status: int, text: str, wait: float | None) -> None:
        super().__init__(status)
        self.status, self.text, self.wait = status, text, wait


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 1000), ("retry-after", 1)):
        value = headers.get(name, "")
        try:
            return float(value) / unit if value[:1].isdigit() else parsedate(value).timestamp() - time.time()
        except ValueError:
            continue
    return None


def _drop_redirects_body(response: "requests.Response", **_: object) -> None:
    """requests would read all of it, at any size."""
    if response.is_redirect:
        response.close()


class Wire:
    """To one server. Its URL's password and query, and the user's headers, go with every request."""

    def __init__(self, url: SplitResult, headers: Mapping[str, str], timeout: float) -> None:
        for name, value in headers.items():
            # What stands where a name should be may be a key, and so is not shown.
            if not re.fullmatch(r"[\w-]+", name, re.ASCII):
                raise FatalApiError("--header must have the form 'Name: value'")
            if not re.fullmatch("[ -~]*", value):
                raise FatalApiError(f"the header {name!r} cannot be sent; use plain ASCII on one line")
        self.url, self._headers, self._timeout = url, headers, timeout
        self._local = threading.local()
        # Whether any request has got as far as the server.
        self.reached = False

    def _session(self) -> "requests.Session":
        import requests

        if not hasattr(self._local, "session"):
            self._local.session = requests.Session()
            # Proxies and certificates are looked up once: doing it for each request costs more than the request.
            self._local.settings = self._local.session.merge_environment_settings(
                urlunsplit(self.url), {}, True, None, None
            )
            self._local.session.trust_env = False
            self._local.session.hooks["response"].append(_drop_redirects_body)
        session: requests.Session = self._local.session
        return session

    def post(self, path: str, headers: Mapping[str, str], data: bytes) -> str:
        """The response's text. Raises Refused or ApiError.

        The timeout is for the whole response, since some servers send blanks to keep a connection alive.
        """
        from requests.exceptions import ConnectTimeout, ProxyError, RequestException, SSLError
        from urllib3.exceptions import HTTPError, NewConnectionError

        session, url = self._session(), urlunsplit(self.url._replace(path=path))
        due, content = time.monotonic() + self._timeout, bytearray()
        try:
            with session.post(
                url, data, headers={**headers, **self._headers}, timeout=(10, self._timeout), **self._local.settings
            ) as response:
                self.reached = True
                while piece := response.raw.read1(1 << 16, decode_content=True):
                    content += piece
                    if time.monotonic() > due:
                        raise ApiError(f"the request timed out after {self._timeout:g} s")
                    if len(content) > MAX_RESPONSE_BYTES:
                        raise ApiError(f"the response is larger than {MAX_RESPONSE_BYTES // 10**6} MB", "row")
        except (RequestException, HTTPError) as error:
            cause = getattr(error.args[0], "reason", None) if error.args else None
            unreached = (ConnectTimeout, SSLError, ProxyError, NewConnectionError)
            self.reached = self.reached or not (isinstance(error, unreached) or isinstance(cause, unreached))
            raise ApiError(f"{type(error).__name__}: {error}") from None
        text = content.decode("utf-8", "replace")
        if response.status_code != 200:
            raise Refused(response.status_code, text, _retry_after(response.headers))
        return text
