"""Seeded property tests of the extractors, the key paths and the five parsers."""

import csv
import io
import json
import re

import pytest
import tomli_w
import xmltodict
import yaml
from hypothesis import given
from hypothesis import strategies as st

from structbench import score
from structbench.scoring.core.result import Failure
from structbench.scoring.core.values import equal, path_text, shape
from structbench.scoring.fields.keypaths import exists, split_path
from structbench.scoring.parse.code_blocks import strict_code
from structbench.scoring.parse.extract import find_json_strict
from structbench.scoring.parse.formats import parse_document
from structbench.scoring.parse.reasoning import without_reasoning
from structbench.scoring.schema.patterns import PYTHON
from tests.support.fuzzing import PIECES, ROWS, check_reply
from tests.support.rows import marked, row

names = st.from_regex(r"[a-z][a-z0-9_]{0,5}", fullmatch=True)
noise = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=14).map("".join)
scalars = st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.floats(allow_nan=False, allow_infinity=False)


def objects(leaves, keys=names):
    values = st.recursive(
        leaves, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3), max_leaves=8
    )
    return st.dictionaries(keys, values, min_size=1, max_size=4)


documents = objects(scalars | st.none() | noise, names | noise)
prose = st.text(st.sampled_from("abc .,:!\n'"), max_size=20)


@given(noise)
def test_any_reply_gets_a_sound_score(reply):
    for task in ROWS:
        check_reply(reply, task)


@given(documents, prose, prose, st.sampled_from(["{}", "```json\n{}\n```", "```\n{}\n```"]), st.sampled_from([None, 2]))
def test_json_is_found_whatever_its_strings_hold(document, before, after, wrapper, indent):
    reply = f"{before}\n{wrapper.format(json.dumps(document, indent=indent))}\n{after}"
    for reasoning in ("", '<think>{"draft": 1}</think>', '{"draft": 1}</think>'):
        assert equal(find_json_strict(without_reasoning(reasoning + reply))[0], document)


@given(documents, st.data())
def test_every_prefix_of_a_document_is_truncated(document, data):
    text = json.dumps(document)
    with pytest.raises(Failure) as raised:
        find_json_strict(text[: data.draw(st.integers(1, len(text) - 1))])
    assert raised.value.reason == "truncated"


@given(documents, prose)
def test_markers_give_back_the_code(document, words):
    code = json.dumps(document).replace("|", "")
    assert strict_code(words + marked(code) + words, "json") == code


@given(documents)
def test_gold_scores_one_against_itself(document):
    assert score(json.dumps(document), row("complex_json", gold=document), "strict").value == 1


@given(objects(scalars))
def test_a_documents_own_paths_exist_and_no_others(document):
    for path in shape(document).leaves:
        text = path_text(path)
        assert exists(document, split_path(text))
        assert exists(document, split_path(re.sub(r"\[\d+\]", ".*", text)))
        assert not exists(document, split_path(f"{text}.Absent"))
        assert not exists(document, split_path(f"{text}[0]"))


@pytest.mark.parametrize(
    ("language", "write"), [("json", json.dumps), ("yaml", yaml.safe_dump), ("toml", tomli_w.dumps)]
)
@given(document=objects(scalars | st.text(max_size=8)))
def test_typed_formats_round_trip(language, write, document):
    assert equal(parse_document(write(document), language), document)


cells = st.text(st.sampled_from('ab,"\n<&é'), min_size=1, max_size=5).map(lambda text: f"x{text}x")


@given(st.dictionaries(names, cells | st.lists(cells, min_size=2, max_size=3), min_size=1))
def test_xml_round_trips(children):
    assert parse_document(xmltodict.unparse({"root": children}), "xml") == {"root": children}


@given(st.lists(st.fixed_dictionaries({"a": cells, "b.c": cells}), min_size=1, max_size=4))
def test_csv_round_trips(records):
    writer = csv.DictWriter(text := io.StringIO(), ["a", "b.c"])
    writer.writeheader()
    writer.writerows(records)
    assert parse_document(text.getvalue(), "csv") == {"csv_headers": ["a", "b.c"], "csv_rows": records}


@pytest.mark.filterwarnings("ignore::FutureWarning")
@given(
    st.lists(
        st.sampled_from([*r"[ [^ ] - a z . * + { } {2} \w \W \s \S \d ^ $ | & ~ : \] \- ( )".split(), "[a-z]"]),
        max_size=7,
    ),
    st.text(st.sampled_from("az-]&|~[{}2 _é\n\x1c:"), max_size=4),
)
def test_rewritten_patterns_match_as_re_does(pieces, text):
    try:
        expected = re.search("".join(pieces), text)
    except re.error:
        return
    assert bool(PYTHON.search("".join(pieces), text)) == bool(expected)
