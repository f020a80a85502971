"""All that is wrong with a user's tasks is said at once, and rewording a schema changes no hash."""

import json

import pytest

from structbench import InputError
from structbench.data.checks import check_task
from structbench.data.problems import Problems
from structbench.data.rows import Task
from structbench.scoring.schema.hashes import hashes_of, row_hash
from tests.support.shared import shared


def notices(schema, *golds):
    problems = Problems()
    for number, gold in enumerate(golds, 1):
        assert check_task(Task("extraction", "?", json.dumps(schema), json.dumps(gold)), f"line {number}", problems)
    problems.raise_refusals()
    return problems.notices()


def test_refusals_come_at_once_and_by_cause():
    problems = Problems()
    problems.refuse("the gold is not JSON", "line 1", "Mend it")
    for line in range(2, 2002):
        problems.refuse("the prompt is empty", f"line {line}", "Write one")
    with pytest.raises(InputError) as raised:
        problems.raise_refusals()
    assert raised.value.args == (
        "the prompt is empty (2,000 times: line 2; line 3; line 4; ...). Write one",
        "line 1: the gold is not JSON. Mend it",
    )


def test_the_list_stays_short():
    problems = Problems()
    for number in range(500):
        problems.notice("a field is odd", "line 1", case=str(number))
        problems.notice(f"problem {number}", "line 1")
    lines = problems.notices()
    assert (len(lines), lines[9], lines[-1]) == (20, "  - and 492 more", "Problems of 491 more kinds are not shown.")


def test_every_violation_and_every_field_that_the_schema_lacks():
    item = {"properties": {"n": {"type": "integer"}}, "additionalProperties": False}
    schema = {"properties": {"items": {"items": item}}}
    found = notices(schema, {"items": [{"n": "a"}, {"n": "b", "m": 1}], "note": {"a": 1}}, {"items": [{"n": None}]})
    assert found[0].startswith("the gold breaks its schema (4 times). Mend")
    assert found[1:3] == [
        '  - items[].n breaks "type": "integer" (3 times: line 1; line 2)',
        '  - items[].m breaks "additionalProperties" (line 1)',
    ]
    assert len(found) == 4 and found[3].startswith("line 1: the gold has fields that the schema lacks: note. ")


def test_keywords_and_formats_that_are_ignored():
    odd = {"x-macth": "casefold", "format": "datetime", "evaluation_config": {"metrics": []}}
    (found,) = notices({"requried": ["a"], "properties": {"a": {"$ref": "#/$defs/a"}}, "$defs": {"a": odd}}, {}, {})
    named = (
        '"requried" (is "required" meant?), "x-macth" (is "x-match" meant?), "evaluation_config", the format "datetime"'
    )
    assert named in found and "metrics" not in found


def test_a_sound_task_has_no_notice():
    member = {"title": "T", "description": "d", "examples": [{"odd": 1}], "default": {"odd": 1}, "x-weight": 2}
    schema = {"$comment": "c", "discriminator": {"propertyName": "a"}, "properties": {"requried": member}}
    assert notices(schema, {"requried": {"x-any": [{"free": 1}, 2]}}) == []


def test_the_two_filings():
    folder = shared("sources/own-work/filings")
    golds = [json.loads(file.read_text()) for file in sorted(folder.glob("documents/*.gold.json"))]
    found = "\n".join(notices(json.loads((folder / "schema.json").read_text()), *golds))
    assert 'shares_repurchased[].unit breaks "type": "string" (8 times' in found and '"evaluation_config"' in found
    assert 'shares_issued[].unit breaks "type": "string" (4 times' in found
    assert "the gold breaks its schema (13 times)" in found


def hashed(schema, gold='{"title": "a", "n": 1}'):
    return row_hash({"schema": json.dumps(schema), "gold": gold})


def test_a_hash_ignores_wording_and_layout_and_nothing_else():
    members = {"title": {"type": "string"}, "description": {"default": {"title": "x"}}}
    schema = {"title": "A", "properties": members, "required": ["title", "n"]}
    worded = members | {"title": {"description": "The title", "type": "string"}}
    assert hashed(schema) == hashed({"required": ["n", "title"], "properties": worded}, '{"n":1,"title":"\\u0061"}')
    changed = [{"title": {"type": "integer"}}, {"description": {"default": {"title": "y"}}}]
    others = [hashed(schema | {"properties": members | change}) for change in changed]
    others += [hashed(schema | {"x-weight": 2}), hashed(schema, '{"title": "b", "n": 1}')]
    assert len({hashed(schema), *others}) == 5


def test_a_tools_description_is_wording_too():
    one, other = ([{"name": "f", "description": text, "parameters": {"title": text}}] for text in "ab")
    assert hashed(one, "[]") == hashed(other, "[]")


def test_the_hash_that_the_last_release_stored_is_still_known():
    schema = '{"type": "object", "properties": {"total": {"type": "integer"}}, "required": ["total"]}'
    assert "2f910b653dff14c7" in hashes_of({"schema": schema, "gold": '{"total": 11}'})
