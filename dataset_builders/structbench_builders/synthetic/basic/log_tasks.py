"""ifparse tasks with gold. Each field's description says all that is needed to read it off the line."""

import re
from collections.abc import Callable, Sequence
from random import Random
from typing import Generic, TypeVar

from structbench.data.rows import Task, to_json
from structbench.scoring.core.values import Json

from ...logs import MONTHS, AccessLine, Rfc5424Line, SyslogLine, VirtualHostLine
from ..objects import Object, closed_object, described

Line = TypeVar("Line", contravariant=True)


class _Field(Generic[Line]):
    """Without `read`, its value is the parsed line's attribute of the same name."""

    def __init__(
        self, types: str, description: str, read: Callable[[Line], Json] | None = None, enum: Sequence[str] = ()
    ) -> None:
        self.schema, self.read = described(types, description, enum), read


def _date(line: SyslogLine) -> tuple[int, int]:
    if line.timestamp[0].isdigit():
        return int(line.timestamp[5:7]), int(line.timestamp[8:10])
    month, day = line.timestamp.split()[:2]
    return MONTHS.index(month) + 1, int(day)


def _clock(line: SyslogLine | AccessLine) -> str:
    return str(re.findall(r"(?<!\d)\d\d:\d\d:\d\d", line.timestamp)[0])


def _uptime(line: SyslogLine) -> float | None:
    match = re.match(r"\[ *(\d+\.\d+)\]", line.message)
    return float(match[1]) if match else None


def _source(line: SyslogLine) -> str:
    return "kernel" if line.program == "kernel" else "userspace"


def _target(line: AccessLine) -> tuple[str, str | None]:
    resource, _, query = (line.path or "").partition("?")
    return resource, query or None


def _status_class(line: AccessLine) -> str:
    return _CLASSES[line.status // 100 - 1]


_TIME_OF_DAY: dict[str, _Field[SyslogLine | AccessLine]] = {
    "time": _Field("string", "The time of day as HH:MM:SS, as written, without fractions or zone", _clock),
    "hour": _Field("integer", "The hour as written", lambda line: int(_clock(line)[:2])),
    "minute": _Field("integer", "The minute", lambda line: int(_clock(line)[3:5])),
}
_SYSLOG: dict[str, _Field[SyslogLine]] = {
    "timestamp": _Field("string", "The date and time exactly as written, padding included"),
    "host": _Field("string", "The host name, which follows the time"),
    "program": _Field("string", "The name after the host, less any [pid] and the colon"),
    "pid": _Field("integer|null", "The number in brackets joined to the program's name, or null"),
    "message": _Field("string", "All that follows the program's colon and one space, exactly as written"),
    "month": _Field("string", "The month's short name", lambda line: MONTHS[_date(line)[0] - 1], MONTHS),
    "month_number": _Field("integer", "The month, from 1 to 12", lambda line: _date(line)[0]),
    "day": _Field("integer", "The day of the month", lambda line: _date(line)[1]),
    **_TIME_OF_DAY,
    "has_pid": _Field(
        "boolean", "Whether a number in brackets is joined to the program's name", lambda line: line.pid is not None
    ),
    "source": _Field(
        "string", "kernel if the program is named kernel, else userspace", _source, ["kernel", "userspace"]
    ),
    "uptime_seconds": _Field("number|null", "The decimal number in brackets that begins the message, or null", _uptime),
}
_RFC_5424: dict[str, _Field[Rfc5424Line]] = {
    "timestamp": _Field("string|null", "The field after the version, as written; null if it is -"),
    "host": _Field("string|null", "The host name, which follows the time; null if it is -"),
    "program": _Field("string|null", "The application's name, which follows the host; null if it is -"),
    "pid": _Field("integer|null", "The field after the application's name, if it is a number, or null"),
    "message": _Field(
        "string",
        "All that follows the message id, the structured data (- or in brackets) and one space, less a byte-order mark",
    ),
}
_CLASSES = ["informational", "success", "redirect", "client_error", "server_error"]
_METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]
_UNESCAPED = 'with \\" read as " and \\\\ as \\; null if it is - or absent'
_NO_REQUEST = "null if the request is not a method followed by a target"
_ACCESS: dict[str, _Field[AccessLine]] = {
    "client": _Field("string", "The client's address or name: the first field"),
    "ident": _Field("string|null", "The second field; null if it is -"),
    "user": _Field("string|null", "The user name: the third field; null if it is -"),
    "timestamp": _Field("string", "What stands between the square brackets, as written"),
    "method": _Field("string|null", f"The request's method; {_NO_REQUEST}"),
    "path": _Field("string|null", f'The request\'s target with its query, \\" read as "; {_NO_REQUEST}'),
    "protocol": _Field("string|null", "The request's protocol, such as HTTP/1.1, or null"),
    "status": _Field("integer", "The status code"),
    "bytes": _Field("integer|null", "The size after the status; null if it is -"),
    "referer": _Field("string|null", f"The second quoted field, {_UNESCAPED}"),
    "user_agent": _Field("string|null", f"The third quoted field, {_UNESCAPED}"),
    **_TIME_OF_DAY,
    "time_iso": _Field(
        "string", "The time as YYYY-MM-DDTHH:MM:SS+HH:MM, in its own zone", lambda line: line.time.isoformat()
    ),
    "date": _Field("string", "The date as YYYY-MM-DD", lambda line: line.time.date().isoformat()),
    "verb": _Field("string", "The request's method", lambda line: line.method, _METHODS),
    "resource": _Field("string", "The request's target up to any ?", lambda line: _target(line)[0]),
    "query": _Field("string|null", "What follows the target's first ?, or null", lambda line: _target(line)[1]),
    "http_version": _Field("number", "The number after HTTP/", lambda line: line.protocol and float(line.protocol[5:])),
    "status_text": _Field("string", "The status code, as a string", lambda line: str(line.status)),
    "status_class": _Field(
        "string", "By the status code's first digit, 1 to 5 in the order listed", _status_class, _CLASSES
    ),
    "is_error": _Field("boolean", "Whether the status code is 400 or more", lambda line: line.status >= 400),
    "size": _Field("integer", "The size after the status; 0 if it is -", lambda line: line.bytes or 0),
    "has_referer": _Field(
        "boolean", "Whether a second quoted field is there and is not -", lambda line: line.referer is not None
    ),
}
_VIRTUAL_HOST: dict[str, _Field[VirtualHostLine]] = {
    **_ACCESS,
    "virtual_host": _Field("string", "The server's name: the first field, less any colon and port at its end"),
    "port": _Field("integer|null", "The port at the end of the first field, or null"),
    "client": _Field("string", "The client's address or name: the second field"),
    "ident": _Field("string|null", "The third field; null if it is -"),
    "user": _Field("string|null", "The user name: the fourth field; null if it is -"),
}

# Each layout lists fields; `name(a b)` nests them in an object.
_SYSLOG_LAYOUTS = {
    "basic": "timestamp host program pid message",
    "calendar": "month day time host program has_pid",
    "numeric": "month_number day hour minute pid program",
    "origin": "source host program uptime_seconds time",
    "nested": "when(month_number day time) process(program pid) host message",
    "digest": "host source message hour",
}
_ACCESS_LAYOUTS = {
    "basic": "client ident user timestamp method path protocol status bytes referer user_agent",
    "traffic": "client time_iso verb resource status size",
    "health": "status_class is_error status_text date hour resource",
    "request": "verb resource query http_version has_referer client",
    "nested": "visitor(client user user_agent) request(verb path) response(status bytes status_class)",
    "referral": "date time referer resource status",
}


def _fill(layout: str, fields: dict[str, _Field[Line]], parsed: Line) -> tuple[Object, Object]:
    members: Object = {}
    gold: Object = {}
    for name, inner in re.findall(r"(\w+)(?:\((.*?)\))?", layout):
        if inner:
            members[name], gold[name] = _fill(inner, fields, parsed)
        else:
            field = fields[name]
            members[name], gold[name] = field.schema, field.read(parsed) if field.read else getattr(parsed, name)
    return closed_object(members), gold


def _task(line: str, parsed: SyslogLine | Rfc5424Line | AccessLine, layout: str, **meta: Json) -> Task:
    if isinstance(parsed, Rfc5424Line):
        kind, (schema, gold) = "syslog", _fill(_SYSLOG_LAYOUTS[layout], _RFC_5424, parsed)
    elif isinstance(parsed, SyslogLine):
        kind = "kernel" if parsed.program == "kernel" else "syslog"
        schema, gold = _fill(_SYSLOG_LAYOUTS[layout], _SYSLOG, parsed)
    elif isinstance(parsed, VirtualHostLine):
        kind, (schema, gold) = "apache", _fill(f"virtual_host port {_ACCESS_LAYOUTS[layout]}", _VIRTUAL_HOST, parsed)
    else:
        kind, (schema, gold) = "apache", _fill(_ACCESS_LAYOUTS[layout], _ACCESS, parsed)
    prompt = (
        f"Parse this {'Apache access log' if kind == 'apache' else 'syslog'} line into one JSON object that follows the "
        f"schema. Each field's description says what it holds.\n\nLine:\n{line}\n\nSchema:\n{to_json(schema)}\n\n"
        "Reply with the JSON object only: no Markdown fence, and no text before or after it."
    )
    meta = {"source_type": kind, "layout": layout, "raw_log": line, **meta}
    return Task("ifparse", prompt, to_json(schema), to_json(gold), meta)


def varied_task(rng: Random, line: str, parsed: SyslogLine | AccessLine) -> Task:
    return _task(line, parsed, rng.choice(list(_SYSLOG_LAYOUTS if isinstance(parsed, SyslogLine) else _ACCESS_LAYOUTS)))


def whole_line_task(line: str, parsed: SyslogLine | Rfc5424Line | AccessLine, number: int) -> Task:
    """Asks for every field of the line, as written."""
    return _task(line, parsed, "basic", line_number=number)
