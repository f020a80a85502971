"""Apache's access logs with a virtual host in front."""

import gzip
import json
import random

import pytest

from structbench_builders.logs import parse_access
from structbench_builders.synthetic.basic.access_lines import access_line
from tests.support.command import rows_of, run

REQUEST = '[10/Oct/2023:13:55:36 +0000] "GET /a?b=1 HTTP/1.1" 200 512'


@pytest.mark.parametrize(
    ("front", "host", "port"),
    [
        ("www.example.test:443", "www.example.test", 443),
        ("example.test", "example.test", None),
        ("127.0.1.1:80", "127.0.1.1", 80),
        ("_default_:443", "_default_", 443),
        ("*.example.test:8080", "*.example.test", 8080),
        ("[2001:db8::2]:80", "[2001:db8::2]", 80),
    ],
)
def test_the_rest_of_the_line_is_read_as_without_it(front, host, port):
    rng = random.Random(1)
    for line, fields in (access_line(rng) for _ in range(200)):
        if port or fields.ident is None:
            assert vars(parse_access(f"{front} {line}")) == vars(fields) | {"virtual_host": host, "port": port}


def test_two_addresses_are_not_taken_for_a_virtual_host():
    for start in ("192.0.2.1 192.0.2.2 - -", "2001:db8::1 192.0.2.2 - -", "a.test:80 b.test 192.0.2.1 - -"):
        assert parse_access(f"{start} {REQUEST}") is None, start


def test_debians_log_builds(tmp_path):
    lines = [f'shop.test:443 2001:db8::1 - ann {REQUEST} "-" "curl/8"', f"192.0.2.1 - - {REQUEST}"]
    (log := tmp_path / "other_vhosts_access.log.gz").write_bytes(gzip.compress("\n".join(lines).encode()))
    assert run("build", "--out", tmp_path / "d", "--only", "web", "--logs", f"web={log}").status == 0
    hosted, plain = (json.loads(row["gold"]) for row in rows_of(tmp_path / "d", "web", "test"))
    assert hosted == {
        "virtual_host": "shop.test",
        "port": 443,
        "client": "2001:db8::1",
        "ident": None,
        "user": "ann",
        "timestamp": "10/Oct/2023:13:55:36 +0000",
        "method": "GET",
        "path": "/a?b=1",
        "protocol": "HTTP/1.1",
        "status": 200,
        "bytes": 512,
        "referer": None,
        "user_agent": "curl/8",
    }
    assert plain["client"] == "192.0.2.1" and "virtual_host" not in plain
