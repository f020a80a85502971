"""Fill the card templates."""

import html
import json
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2
import pyarrow.parquet
import yaml

from structbench import __version__
from structbench.data.manifest import Manifest, data_files
from structbench.data.rows import COLUMNS
from structbench.scoring.core.reasons import SCORED_REASONS, UNSCORED_REASONS
from structbench.scoring.core.version import signature
from structbench_builders.builder import GENERATED
from structbench_builders.catalog import ALL, BUILDERS

# A build does not know where it will be pushed. `push` puts the real name in its place.
PLACEHOLDER = "NAMESPACE/structbench"

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.globals.update(
    version=__version__,
    benchmarks={name: builder.about for name, builder in BUILDERS.items()},
    scored_reasons=SCORED_REASONS,
    unscored_reasons=UNSCORED_REASONS,
    signature=signature("strict"),
)
_TAGS = ["structured-output", "json-schema", "benchmark"]
_SIZES = ((10**3, "n<1K"), (10**4, "1K<n<10K"), (10**5, "10K<n<100K"), (10**6, "100K<n<1M"))


def _card(metadata: dict[str, Any], template: str, **values: Any) -> str:
    # Through JSON, so that YAML writes no aliases for objects that occur twice.
    head = yaml.safe_dump(json.loads(json.dumps(metadata)), sort_keys=False, width=200)
    return f"---\n{head}---\n\n{_TEMPLATES.get_template(template).render(values)}"


def _licence(manifest: Manifest) -> str:
    read = [source for source in manifest["sources"].values() if source["origin"] != "none"]
    return "mit" if all(source["licence"] == "mit" for source in read) else "other"


def _example(manifest: Manifest, folder: Path) -> dict[str, Any]:
    """A short row: a generated one where there is any."""
    configs = manifest["configs"]
    config = "ifparse-syslog" if "ifparse-syslog" in configs else next(name for name in configs if name != ALL)
    split = GENERATED if GENERATED in configs[config] else next(iter(configs[config]))
    with pyarrow.parquet.ParquetFile(folder / configs[config][split]["files"][0]["path"]) as file:
        row = min(next(file.iter_batches(20)).to_pylist(), key=lambda row: len(row["prompt"]))
    shortened = {name: text if text is None or len(text) <= 1500 else text[:1500] + "..." for name, text in row.items()}
    return {"config": config, "split": split, "json": json.dumps(shortened, indent=2)}


def dataset_card(manifest: Manifest, folder: Path) -> str:
    configs = manifest["configs"]
    total = sum(file["rows"] for file in data_files(manifest).values())
    metadata = {
        "pretty_name": "structbench",
        "license": _licence(manifest),
        "language": ["en"],
        "task_categories": ["text-generation"],
        "tags": _TAGS,
        "size_categories": [next((label for bound, label in _SIZES if total < bound), "1M<n<10M")],
        "configs": [
            {
                "config_name": name,
                **({"default": True} if name == next(iter(configs)) else {}),
                "data_files": [
                    {"split": split, "path": [file["path"] for file in content["files"]]}
                    for split, content in splits.items()
                ],
            }
            for name, splits in configs.items()
        ],
        "dataset_info": [
            {
                "config_name": name,
                "features": [{"name": column, "dtype": "string"} for column in COLUMNS],
                "splits": [
                    {"name": split, "num_bytes": content["bytes"], "num_examples": content["rows"]}
                    for split, content in splits.items()
                ],
            }
            for name, splits in configs.items()
        ],
    }
    example = _example(manifest, folder)
    return _card(metadata, "dataset.md.jinja", manifest=manifest, repo=PLACEHOLDER, columns=COLUMNS, example=example)


def metric_card(repo: str) -> str:
    metadata = {
        "title": "structbench",
        "emoji": "🧱",
        "colorFrom": "blue",
        "colorTo": "gray",
        "sdk": "static",
        "pinned": False,
        "license": "mit",
        "short_description": "Score a language model's structured output",
        "tags": ["evaluate", "metric", *_TAGS],
        "datasets": [repo],
    }
    return _card(metadata, "metric.md.jinja", repo=repo)


def metric_page(repo: str) -> str:
    """The static Space's front page."""
    page = resources.files(__package__).joinpath("templates/index.html").read_text(encoding="utf-8")
    return page.replace(PLACEHOLDER, html.escape(repo))
