"""Parse syslog and Apache access lines. A line that fits neither gives None, never a guess."""

import re
from dataclasses import dataclass
from datetime import datetime

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")

_MONTH = "|".join(MONTHS)
_CLOCK = r"(?:[01]\d|2[0-3]):[0-5]\d:(?:[0-5]\d|60)(?:[.,]\d+)?"
_DAY = r"(?:0?[1-9]|[12]\d|3[01])"
_SYSLOG = re.compile(
    rf"(?:<\d{{1,3}}>)?(?P<timestamp>(?:{_MONTH}) {{1,2}}{_DAY}(?: \d{{4}})? {_CLOCK}"
    rf"|\d{{4}}-(?:0[1-9]|1[0-2])-{_DAY}[T ]{_CLOCK}(?:Z|[+-]\d\d:?\d\d)?)"
    r" +(?P<host>\S*[^\s:]) +(?P<program>[^\s\[\]:]+(?::[^\s\[\]:]+)*?)(?:\[(?P<pid>\d{1,18})\])?:(?: (?P<message>.*))?",
    re.ASCII | re.DOTALL,
)
_RFC_5424 = re.compile(
    rf"<\d{{1,3}}>1 (?P<timestamp>-|\d{{4}}-(?:0[1-9]|1[0-2])-{_DAY}T{_CLOCK}(?:Z|[+-]\d\d:\d\d)) (?P<host>\S+) (?P<program>\S+) (?P<pid>\S+) \S+ "
    r'(?:-|(?:\[[^\s=\]"]+(?: [^\s=\]"]+="(?:[^"\\]++|\\.)*+")*+\])++)(?: \ufeff?(?P<message>.*))?',
    re.ASCII | re.DOTALL,
)
# Applications' own logs put a level where syslog has the host or the program.
_LEVEL = re.compile(
    r"\W*(?:TRACE|DEBUG|INFO|NOTICE|WARN(?:ING)?|ERR(?:OR)?|CRIT(?:ICAL)?|FATAL|SEVERE|ALERT|EMERG|FINE[RST]*)\W*",
    re.IGNORECASE,
)
_QUOTED = r'(?:[^"\\]++|\\.)*+'
_ACCESS = re.compile(
    rf'(?P<client>[\w.:%\[\]-]+) (?P<ident>\S+) (?P<user>[^\["\s]+|""|(?<= - )(?!- )[^\["]+?(?<! -)) \[(?P<timestamp>\d\d/(?:{_MONTH})/\d{{4}}:{_CLOCK} [+-]\d{{4}})\]'
    rf' "(?P<request>{_QUOTED})" (?P<status>\d{{3}}) (?P<bytes>\d{{1,18}}|-)'
    rf'(?: "(?P<referer>{_QUOTED})" "(?P<user_agent>{_QUOTED})"(?: .*)?)?\s*',
    re.ASCII,
)
# `%v:%p`, or `%v` alone if it is a name and no `%l` follows the client. Otherwise it could be a second client's address.
_VIRTUAL_HOST = re.compile(
    r"(?:(?P<host>[\w.*-]+|\[[\da-f:]+\]):(?P<port>\d{1,5})"
    r"|(?P<name>(?=[\d.*-]*[a-z_])[\w.*-]+)(?= \S+ - )) (?!- )(?P<rest>.*)",
    re.ASCII | re.IGNORECASE | re.DOTALL,
)
_REQUEST = re.compile(r"([A-Z][A-Z_-]*) (\S.*?)(?: (HTTP/\d(?:\.\d)?))?")


@dataclass(frozen=True)
class SyslogLine:
    timestamp: str
    host: str
    program: str
    pid: int | None
    message: str


@dataclass(frozen=True)
class Rfc5424Line:
    timestamp: str | None
    host: str | None
    program: str | None
    pid: int | None
    message: str


@dataclass(frozen=True)
class AccessLine:
    client: str
    ident: str | None
    user: str | None
    timestamp: str
    method: str | None
    path: str | None
    protocol: str | None
    status: int
    bytes: int | None
    referer: str | None
    user_agent: str | None

    @property
    def time(self) -> datetime:
        day, month, rest = self.timestamp.split("/")
        return datetime.strptime(f"{day} {MONTHS.index(month) + 1} {rest}", "%d %m %Y:%H:%M:%S %z")


@dataclass(frozen=True)
class VirtualHostLine(AccessLine):
    virtual_host: str
    port: int | None


def parse_syslog(line: str) -> SyslogLine | None:
    match = _SYSLOG.fullmatch(line)
    if match is None or "," in match["timestamp"] or not re.fullmatch(r"\(none\)|[\w.:%-]*\w", match["host"]):
        return None
    if _LEVEL.fullmatch(match["host"]) or (match["program"].isupper() and _LEVEL.fullmatch(match["program"])):
        return None
    pid = int(match["pid"]) if match["pid"] else None
    return SyslogLine(match["timestamp"], match["host"], match["program"], pid, match["message"] or "")


def parse_rfc5424(line: str) -> Rfc5424Line | None:
    match = _RFC_5424.fullmatch(line)
    if match is None:
        return None
    timestamp, host, program = (None if text == "-" else text for text in match.group("timestamp", "host", "program"))
    pid = int(match["pid"]) if re.fullmatch(r"[0-9]{1,18}", match["pid"]) else None
    return Rfc5424Line(timestamp, host, program, pid, match["message"] or "")


def _field(text: str | None) -> str | None:
    return None if text is None or text == "-" else re.sub(r'\\(["\\])', r"\1", text)


def parse_access(line: str) -> AccessLine | None:
    """The common or the combined format, with or without a virtual host in front."""
    if plain := _plain_access(line):
        return plain
    if (match := _VIRTUAL_HOST.fullmatch(line)) and (rest := _plain_access(match["rest"])):
        port = int(match["port"]) if match["port"] else None
        return VirtualHostLine(**vars(rest), virtual_host=match["host"] or match["name"], port=port)
    return None


def _plain_access(line: str) -> AccessLine | None:
    match = _ACCESS.fullmatch(line)
    if match is None:
        return None
    request = _REQUEST.fullmatch(_field(match["request"]) or "")
    method, path, protocol = request.groups() if request else (None, None, None)
    parsed = AccessLine(
        match["client"], _field(match["ident"]), _field(match["user"]), match["timestamp"], method, path, protocol,
        int(match["status"]), None if match["bytes"] == "-" else int(match["bytes"]),
        _field(match["referer"]), _field(match["user_agent"]),
    )  # fmt: skip
    try:
        return parsed if parsed.time else None
    except ValueError:
        return None
