"""What `--schema` names: a class in a user's file, or a schema in YAML."""

import json
import sys
import types

import pytest

import structbench
from structbench.data.importing import imported, siblings_of, source_file
from structbench.data.schemas import named_schema
from tests.support.command import run

HEAD = "from __future__ import annotations\nimport dataclasses, enum\nfrom pydantic import BaseModel\n"


@pytest.fixture(autouse=True)
def forgets_the_users_modules(tmp_path):
    path = list(sys.path)
    yield
    assert sys.path == path
    for name, module in list(sys.modules.items()):
        if str(tmp_path) in str(getattr(module, "__dict__", {}).get("__file__")):
            del sys.modules[name]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(HEAD + text)
    return path


def members(name):
    return list(json.loads(named_schema(name))["properties"])


@pytest.mark.parametrize(
    "source",
    [
        "class Order(BaseModel):\n lines: list[Line] | None\nclass Line(BaseModel):\n n: int",
        "class Base(BaseModel):\n pass\nclass Kind(enum.Enum):\n A = 1\nclass Order(Base):\n lines: Kind\nOther = Order",
        "@dataclasses.dataclass\nclass Line:\n n: int\n@dataclasses.dataclass\nclass Order:\n lines: list[Line]",
        "from typing_extensions import TypedDict\nclass Line(TypedDict):\n n: int\nclass Order(TypedDict):\n lines: Line",
        "from parts import Line, Unused\nclass Order(BaseModel):\n lines: list[Line]",
    ],
)
def test_the_class_that_no_other_uses_is_the_schema(tmp_path, source):
    write(tmp_path / "parts.py", "class Line(BaseModel):\n n: int\nclass Unused(BaseModel):\n n: int")
    assert members(write(tmp_path / "schema.py", source)) == ["lines"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("class L(BaseModel):\n n: int\nclass A(BaseModel):\n l: L\nclass B(BaseModel):\n l: L", "could be A, B; .*s.py:A$"),
        ("class A(BaseModel):\n b: B | None\nclass B(BaseModel):\n a: A | None", "could be A, B;"),
        ("x = 1", "defines no Pydantic model"),
        ("import absent_module", "No module named 'absent_module'"),
        ("raise SystemExit(3)", "SystemExit"),
        ("class :", "SyntaxError"),
    ],
)  # fmt: skip
def test_a_file_without_one_such_class_is_refused(tmp_path, source, message):
    with pytest.raises(structbench.InputError, match=message):
        named_schema(write(tmp_path / "s.py", source))


@pytest.mark.parametrize("stem", ["types", "json", "pytest", "my-schema", "schema.v2"])
def test_a_name_that_is_taken_or_no_identifier(tmp_path, monkeypatch, stem):
    file = write(tmp_path / f"{stem}.py", "class A(BaseModel):\n b: B\nclass B(BaseModel):\n n: int")
    monkeypatch.chdir(tmp_path)
    assert members(file) == members(f"{file}:A") == ["b"]
    assert "." in stem or members(f"{stem}:B") == ["n"]
    assert (sys.modules["types"], sys.modules["json"], sys.modules["pytest"]) == (types, json, pytest)


def test_two_folders_files_of_one_name_do_not_meet(tmp_path):
    for team in "ab":
        write(tmp_path / team / "parts.py", f"class Base(BaseModel):\n {team}: int")
        write(tmp_path / team / "schema.py", f"from parts import Base\nclass M(Base):\n {team * 2}: int")
    assert [members(tmp_path / team / "schema.py") for team in "aba"] == [["a", "aa"], ["b", "bb"], ["a", "aa"]]


def test_a_function_and_its_schema_share_their_class(tmp_path):
    write(tmp_path / "schema.py", "class M(BaseModel):\n n: int")
    name = str(write(tmp_path / "work.py", "def made():\n from schema import M\n return M")) + ":made"
    model, function = imported(f"{tmp_path / 'schema.py'}:M"), imported(name)
    with siblings_of(name):
        assert function() is model


def test_a_file_in_a_package(tmp_path, monkeypatch):
    write(tmp_path / "shop/__init__.py", "")
    write(tmp_path / "shop/parts.py", "class Base(BaseModel):\n a: int")
    write(tmp_path / "shop/more.py", "class More(BaseModel):\n b: int")
    file = write(
        tmp_path / "shop/schema.py", "from .parts import Base\nfrom more import More\nclass M(More, Base):\n c: int"
    )
    assert members(file) == ["a", "b", "c"]
    monkeypatch.chdir(tmp_path)
    assert members("shop.schema:M") == ["a", "b", "c"]
    assert source_file("shop.schema:M").resolve() == source_file(f"{file}:M") == file


@pytest.mark.parametrize("name", ["schema.py", "schema.py:M", "schema:M"])
def test_no_output_replaces_the_file(tmp_path, monkeypatch, name):
    from structbench.data.dataset import Dataset
    from structbench.data.inputs import TaskInputs

    file = write(tmp_path / "schema.py", "class M(BaseModel):\n n: int")
    (tmp_path / "t.jsonl").write_text('{"id": "1", "prompt": "?", "gold": {"n": 1}}')
    (tmp_path / "r.jsonl").write_text('{"id": "1", "prediction": "{}"}')
    monkeypatch.chdir(tmp_path)
    assert file in [path.resolve() for path in Dataset("t.jsonl", TaskInputs.among({"schema": name})).inputs]
    assert run("report", "r.jsonl", "--dataset", "t.jsonl", "--schema", name, "--out", file).refused("schema.py")
    assert file.read_text().startswith(HEAD)


def test_a_schema_in_yaml(tmp_path):
    (file := tmp_path / "schema.yml").write_text("properties:\n  country:\n    enum: [NO, SE, 2024-03-05]\n")
    assert json.loads(named_schema(file)) == {"properties": {"country": {"enum": ["NO", "SE", "2024-03-05"]}}}
    file.write_text('{"type": "array"}')
    assert json.loads(named_schema(file)) == {"type": "array"}
    file.write_text("properties: [")
    with pytest.raises(structbench.InputError, match=r"schema\.yml: YAML"):
        named_schema(file)
