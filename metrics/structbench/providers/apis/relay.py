"""An HTTP client for the makers' SDKs, which hands their requests to our wire. Both SDKs bring httpx2."""

import httpx2

from ..wire import Wire

# The SDKs insist on a key. This one stands in where a server needs none, and is not sent.
NO_KEY = "structbench-has-no-key"
_OF_THE_CONNECTION = ("host", "connection", "content-length", "accept-encoding")


class _Relay(httpx2.BaseTransport):
    def __init__(self, wire: Wire) -> None:
        self._wire = wire

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        given = request.headers.items()
        headers = {name: value for name, value in given if name not in _OF_THE_CONNECTION and NO_KEY not in value}
        return httpx2.Response(200, text=self._wire.post(request.url.path, headers, request.read()))


def http_client(wire: Wire) -> httpx2.Client:
    return httpx2.Client(transport=_Relay(wire))
