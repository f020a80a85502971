"""The packages that the metric needs where structbench itself is not installed."""

from importlib import metadata

# What the modules import, and the requirement that provides it. `evaluate.load` names any that is absent.
IMPORTS = {
    "babel": "babel",
    "datasets": "datasets",
    "numpy": "datasets",
    "pandas": "datasets",
    "evaluate": "evaluate",
    "jiter": "jiter",
    "jsonschema": "jsonschema[format]",
    "rfc3339_validator": "jsonschema[format]",
    "rfc3987": "jsonschema[format]",
    "jsonschema_rs": "jsonschema-rs",
    "rapidfuzz": "rapidfuzz",
    "scipy": "scipy",
    "referencing": "referencing",
    "regex": "regex",
    "toml": "toml",
    "xmltodict": "xmltodict",
    "yaml": "pyyaml",
}
PACKAGES = list(dict.fromkeys(IMPORTS.values()))


def requirement(name: str) -> str:
    """With the same version bounds as this package has."""
    bounds = (line.removeprefix(name) for line in metadata.requires("structbench") or () if line.startswith(name))
    return name + next((bound for bound in bounds if bound[:1] in "<>=" and ";" not in bound), "")
