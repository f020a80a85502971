"""What must hold for any reply. The property tests use it, and so does a coverage-guided fuzzer:

pip install atheris && python -m tests.support.fuzzing -max_total_time=600
"""

import json
import sys

from tests.support.rows import row, text_row, visual_row

PIECES = [
    *'{ } [ ] " \\ : , ` ``` ```json <think> </think> <|BEGIN_CODE|> <|END_CODE|> <repaired_json> </repaired_json>'.split(),
    *"<a> </a> &lt; &a; <!DOCTYPE <![CDATA[ a = 1 1e999 NaN null - *a &a !!set !!binary !!timestamp ? << | ''' \\u \\N{".split(),
    *"[THINK] [/THINK] <|channel|>analysis <|channel|>final<|message|> <|channel|>commentary <|call|> <eos> </s> <answer>".split(),
    *'<tool_call> </tool_call> [TOOL_CALLS] [ARGS] to=functions.f {"name":"f","arguments": xmlns:a="b" a:b 0o7 ~'.split(),
    "\n", "\r", " ", "\0", "\ud800", '{"a": 1}', "a: ", "2024-01-01",
]  # fmt: skip
_SCHEMA = {
    "properties": {
        "a": {"type": "number", "multipleOf": 0.1},
        "b": {"anyOf": [{"format": name} for name in ("uri", "regex", "date-time", "duration", "idn-hostname")]},
        "c": {"items": {"$ref": "#"}, "uniqueItems": True},
    },
    "patternProperties": {"^x": {"pattern": r"^\w+$"}},
    "required": ["a"],
}
_DATA = {"a": 1, "c": [{"a": 2}]}
_TOOLS = [{"name": "f", "parameters": {"type": "object", "properties": {"a": {"type": "integer"}, "c": {}}}}]
_CALLS = [{"name": "f", "arguments": {"a": 1, "c": [{"a": 2}]}}]
ROWS = [
    row("jsonschema", _SCHEMA),
    row("complex_json", gold=_DATA),
    row("schema_repair", _SCHEMA, _DATA),
    row("ifparse", _SCHEMA, _DATA),
    *(text_row(language, "a.*.b", "a[0].@c", value=_DATA) for language in ("json", "yaml", "toml", "xml")),
    text_row("csv", "csv::a", value=[{"a": 1}]),
    row("extraction", _SCHEMA, _DATA),
    row(
        "extraction",
        {"properties": {"a": {"x-match": "date"}, "c": {"x-match": "ordered"}}},
        _DATA | {"a": "1 May 2024"},
    ),
    row("tool_call", _TOOLS, _CALLS),
    row("tool_call", _TOOLS, []),
    row("ifparse", {"properties": {"a": {}}}) | {"meta": json.dumps({"raw_log": 'May  1 10:00:00 a b[1]: "c\\x41" -'})},
    *(text_row(target, input="json", source=json.dumps({"r": _DATA})) for target in ("yaml", "toml", "xml", "csv")),
    *(visual_row(language) for language in ("markdown", "latex")),
]


def check_reply(reply, given):
    from structbench import score
    from structbench.scoring.core.reasons import SCORED_REASONS

    for rules in ("published", "strict"):
        result = score(reply, given, rules)
        assert result.detail.encode() or result.reason == "ok"
        assert all(0 <= number <= 1 for number in result.metrics.values())
        if given["task_type"] != "structeval_visual":
            assert result.reason in SCORED_REASONS, result
            assert 0 <= result.value <= 1 and (result.value == 1) == (result.reason == "ok")


def _fuzz(data):
    """The first byte picks the row. Bytes from 0x80 up stand for whole pieces, so that markers are within reach."""
    from structbench.scoring.core.result import BadTask
    from structbench.scoring.fields.keypaths import exists, split_path

    reply = "".join(chr(byte) if byte < 128 else PIECES[byte % len(PIECES)] for byte in data[1:])
    check_reply(reply, ROWS[data[0] % len(ROWS) if data else 0])
    try:
        assert exists(_DATA, split_path(reply)) in (True, False)
    except BadTask:
        assert "[" in reply


if __name__ == "__main__":
    import atheris

    with atheris.instrument_imports(include=["structbench", "toml", "tomllib", "yaml", "xmltodict"]):
        check_reply("", ROWS[0])
        check_reply("a", ROWS[5])
    atheris.Setup(sys.argv, _fuzz)
    atheris.Fuzz()
