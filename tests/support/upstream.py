"""Small datasets in the layout and columns of the four Hub sources."""

import io
import json

import pandas
import yaml

SCHEMA = json.dumps({"type": "object", "properties": {"a": {"type": "integer"}}, "required": ["a"]})


def _parquet(records):
    pandas.DataFrame(records).to_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


def _lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def _dataset(configs, licence, write=_parquet, suffix="parquet"):
    files = {
        f"{config}/{split}.{suffix}": write(rows)
        for config, splits in configs.items()
        for split, rows in splits.items()
    }
    listed = [
        {
            "config_name": config,
            "data_files": [{"split": split, "path": f"{config}/{split}.{suffix}"} for split in splits],
        }
        for config, splits in configs.items()
    ]
    card = yaml.safe_dump({"configs": listed} | ({"license": licence} if licence else {}))
    return files | {"README.md": f"---\n{card}---\n".encode()}


def structeval_record(task_id, output_type="JSON", checks=("a",), **fields):
    return {
        "task_id": task_id,
        "query": "Write it.",
        "task_name": f"Text to {output_type}",
        "input_type": "Text",
        "output_type": output_type,
        "VQA": [],
        "raw_output_metric": list(checks),
        "rendering": output_type not in ("JSON", "YAML"),
    } | fields


def upstream_files():
    """Each source's files, by benchmark."""
    easy = {split: [{"json_schema": SCHEMA, "unique_id": f"o.{split}"}] for split in ("train", "val", "test")}
    objects = [{"prompt": f"Make {n}", "verification_info": json.dumps({"ground_truth": {"n": n}})} for n in range(6)]
    tasks = [
        structeval_record("000500"),
        structeval_record("051800", "YAML", input_type="JSON", query='Convert.\\n\\n<code>{"a": "007"}</code>'),
        structeval_record("00XX01", "Latex", ["\\frac"], VQA=[{"question": "A fraction?", "answer": "Yes"}]),
    ]
    logs = {
        kind: [
            {
                "id": n,
                "source_type": kind,
                "raw_log": "x",
                "prompt": f"Parse {kind} {n}",
                "schema": {"properties": {f"k{n}": {}}},
            }
            for n in range(2)
        ]
        for kind in ("syslog", "weblog")
    }
    ifparse = {
        f"ifparse-{kind}": {"test": rows} for kind, rows in (logs | {"all": logs["syslog"] + logs["weblog"]}).items()
    }
    return {
        "jsonschemabench": _dataset({"default": easy, "Github_easy": easy}, "mit"),
        "complex-json": _dataset({"default": {"train": objects}}, None),
        "structeval": _dataset({"default": {"train": tasks}}, "mit"),
        "ifparse": _dataset(ifparse, "mit", _lines, "jsonl"),
    }


def write_upstream(folder, name):
    for path, data in upstream_files()[name].items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)
    return folder
