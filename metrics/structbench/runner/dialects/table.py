"""What each provider takes of JSON Schema. docs/constrained.md gives the sources."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import inf
from typing import Literal
from urllib.parse import urlsplit

from ...scoring.schema.formats import FORMATS
from ...scoring.schema.subschema import ALL_TYPES


@dataclass(frozen=True, kw_only=True)
class Subset:
    """A part of JSON Schema. Each has types, titles, descriptions, members, items, `enum`, `anyOf` and `$ref` too."""

    keywords: tuple[str, ...]
    formats: tuple[str, ...]
    # Regular expressions that find what it refuses: in a pattern, a key or an option, and a key of the root.
    bad_pattern: str = "(?!)"
    bad_literal: str = "(?!)"
    bad_parameter: str = "(?!)"
    enum_types: frozenset[str] = ALL_TYPES
    most_min_items: float = inf
    # How many options all enums together may have, and how many characters the options of one.
    most_options: float = inf
    longest_enum: float = inf
    # Whether every object must list all its keys, and every value have a type.
    closed: bool = False
    all_required: bool = False
    object_root: bool = False
    cycles: Literal["any", "through optional members", "none"] = "any"
    text_beside_references: bool = True
    # The most that a schema may have of each thing that `measures` counts.
    limits: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Dialect:
    takes_schema: bool = True
    # Without one, an answer's schema is sent as it is.
    answers: Subset | None = None
    # Whether a schema that is not enforced can still be sent as the response format.
    takes_hints: bool = False
    # The first that can express a tool's parameters is used. Without any, only what OpenAI refuses is mended.
    tools: tuple[Subset, ...] = ()


_BOUNDS = ("minimum", "maximum", "minItems", "maxItems")
_LOOKAROUND_OR_BACKREFERENCE = r"\(\?<?[=!]|\\[1-9k]"
_OPENAI = Subset(
    keywords=(*_BOUNDS, "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "pattern", "format"),
    formats=("date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"),
    bad_pattern=_LOOKAROUND_OR_BACKREFERENCE,
    bad_literal='["\n]',
    enum_types=ALL_TYPES - {"array", "object"},
    closed=True,
    all_required=True,
    object_root=True,
    text_beside_references=False,
    most_options=1000,
    longest_enum=15_000,
    limits={"levels": 10, "members": 5000, "characters in names and options": 120_000},
)
_ANTHROPIC = Subset(
    keywords=("minItems", "pattern", "format"),
    formats=(*_OPENAI.formats, "uri"),
    bad_pattern=_LOOKAROUND_OR_BACKREFERENCE + r"|\\[bBpP]|\{(\d*,)?\d{3}",
    enum_types=_OPENAI.enum_types,
    most_min_items=1,
    closed=True,
    cycles="none",
    limits={"optional members": 24, "unions": 16},
)
_ANTHROPIC_TOOL = replace(_ANTHROPIC, object_root=True, bad_parameter=r"[^a-zA-Z0-9_.-]|.{65}|^$", limits={})
_GEMINI = Subset(
    keywords=(*_BOUNDS, "prefixItems", "format"),
    formats=("date-time", "date", "time"),
    enum_types=frozenset({"string", "number", "integer"}),
    cycles="through optional members",
    text_beside_references=False,
)
# For a tool of a chat-completions server whose root must be rewritten.
CHAT_TOOL = Subset(
    keywords=(*_OPENAI.keywords, "minLength", "maxLength", "uniqueItems"), formats=FORMATS, object_root=True
)

DIALECTS = {
    "as-is": Dialect(),
    "json-object": Dialect(takes_schema=False),
    "openai-strict": Dialect(answers=_OPENAI, takes_hints=True),
    "anthropic": Dialect(
        answers=_ANTHROPIC, tools=(_ANTHROPIC_TOOL, replace(_ANTHROPIC_TOOL, closed=False, cycles="any"))
    ),
    "gemini": Dialect(answers=_GEMINI, tools=(replace(_GEMINI, object_root=True),)),
}
_MODES_BY_HOST = {
    **dict.fromkeys(("openai.com", "azure.com", "groq.com", "cerebras.ai"), "openai-strict"),
    "deepseek.com": "json-object",
    "generativelanguage.googleapis.com": "gemini",
}


def mode_for(base_url: str) -> str:
    host = f".{urlsplit(base_url).hostname}"
    return next((mode for domain, mode in _MODES_BY_HOST.items() if host.endswith(f".{domain}")), "as-is")
