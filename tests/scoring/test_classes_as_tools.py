"""A Pydantic class stands for a tool of its name."""

import pytest

import structbench


def test_a_class_as_a_tool():
    pydantic = pytest.importorskip("pydantic")

    class GetWeather(pydantic.BaseModel):
        city: str

    call = {"name": "GetWeather", "arguments": {"city": "Oslo"}}
    row = structbench.task("Is it cold in Oslo?", gold=[call], tools=[GetWeather])
    assert structbench.score(call, row).value == 1
    assert structbench.score(call | {"arguments": {"city": "Rome"}}, row).value == 0
