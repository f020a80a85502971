"""The table of benchmarks. A new one adds a line here."""

from .benchmarks.bfcl import Bfcl
from .benchmarks.complex_json import ComplexJson
from .benchmarks.generated_only import Extraction, ToolCalls
from .benchmarks.ifparse import Ifparse
from .benchmarks.jsonschemabench import JsonSchemaBench
from .benchmarks.schema_repair import SchemaRepair
from .benchmarks.sob import Sob
from .benchmarks.structeval import StructEval
from .builder import Builder

_BUILDERS: tuple[type[Builder], ...] = (
    JsonSchemaBench,
    ComplexJson,
    StructEval,
    SchemaRepair,
    Ifparse,
    Sob,
    Bfcl,
    Extraction,
    ToolCalls,
)

BUILDERS = {builder.about.name: builder for builder in _BUILDERS}
ALL = "all"
UNIONS = {name: members for builder in _BUILDERS for name, members in builder.about.unions.items()}
CONFIGS = tuple(config for builder in _BUILDERS for config in builder.about.configs)
