"""What a class reads as the same value scores 1, and nothing else does. Pydantic itself is the oracle."""

import dataclasses
import enum
import itertools
import json
import random
import subprocess
import sys
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from ipaddress import IPv4Network, IPv6Address
from pathlib import Path
from typing import Annotated, Literal
from uuid import UUID

import pydantic
import pytest
from pydantic import AliasChoices, AliasPath, BaseModel, ConfigDict, Field, HttpUrl, SecretStr, TypeAdapter
from pydantic.alias_generators import to_camel
from typing_extensions import TypedDict

import structbench
from structbench import score
from structbench.data.schemas import for_model, schema_text
from structbench.scoring.schema.readers import read

ID = "6fa459ea-ee8a-4ca4-894e-db77e160355e"
MOMENTS = [
    *("2024-03-05T10:00:00", "2024-03-05 10:00", "2024-03-05T10:00:00.000", "2024-03-05T10:00:00Z", "2024-03-05"),
    *("2024-03-05t11:00:00+01:00", "2024-03-05T10:00:00+0100", "2024-03-05T00:00:00", "2024-03-06", "5 March 2024"),
    *("2024-02-30", "2024-W10-2", 1709632800),
]
URLS = [
    *("https://a.org", "https://a.org/", "HTTPS://A.org:443", "https://a.org:8443", "http://a.org", "https://a.org/x"),
    *("https://a.org/X", "https://a.org/x/", "https://a.org/y/../x", "https://a.org/a b", "https://a.org/a%20b"),
    *("https://a.org?q=é", "https://a.org/?q=%C3%A9", "https://münchen.de", "https://xn--mnchen-3ya.de/", "a.org"),
]


class Colour(enum.Enum):
    RED = "red"
    BLUE = "blue"


class Cat(BaseModel):
    kind: Literal["cat"] = "cat"
    seen: date = Field(validation_alias=AliasChoices("seen", "on"))


class Dog(BaseModel):
    kind: Literal["dog"] = "dog"
    seen: str


PETS = [{"kind": kind, key: day} for kind in ("cat", "dog") for key in ("seen", "on") for day in ("2024-03-05", "2024-03-05T00:00")]  # fmt: skip
SPELLINGS = {
    "url": (HttpUrl, URLS),
    "any url": (pydantic.AnyUrl, [*URLS[:4], "ftp://A.org:21", "ftp://a.org/", "s3://Bucket/key", "s3://bucket/key"]),
    "url or text": (HttpUrl | str, URLS[:3]),
    "uuid": (UUID, [ID, ID.upper(), ID.replace("-", ""), f"urn:uuid:{ID}", f"{{{ID}}}", ID[:-1] + "f", ID[:-1]]),
    "uuid4": (pydantic.UUID4 | None, [ID, ID.upper(), None]),
    "duration": (timedelta, ["PT2H", "PT120M", "PT7200.0S", "02:00:00", 7200, "-PT2H", "P1D", "PT24H", "1 day, 0:00:00", "P1W", "P7D", "P1Y", "P365D", "PT1.5H", "PT1H30M", "P", "two hours"]),
    "datetime": (datetime, MOMENTS),
    "naive": (pydantic.NaiveDatetime, MOMENTS[:-1]),
    "aware": (pydantic.AwareDatetime, MOMENTS),
    "date": (date, MOMENTS[:-1]),
    "time": (time, ["10:00", "10:00:00", "10:00:00.0", "10:00:00Z", "11:00+01:00", "10:01", "25:00"]),
    "decimal": (Decimal | None, ["12.50", "12.5", 12.5, "1.25E+1", "+12.5", "012.5", "12.51", "1E+3", 1000, "1,000", "0.10000000000000000001", "0.1", None]),
    "price": (Annotated[Decimal, Field(max_digits=6, decimal_places=2, gt=0)], ["12.50", 12.5, "12.49", -1]),
    "set": (set[int], [[1, 2], [2, 1], [1, 2, 2], [1], [1, 3]]),
    "set of ids": (frozenset[UUID], [[ID], [ID, ID.upper()], [ID[:-1] + "f"]]),
    "tuple": (tuple[int, timedelta], [[1, "PT1H"], [1, "PT60M"], [2, "PT1H"], [1]]),
    "enum": (Colour, ["red", "blue", "RED"]),
    "literal or date": (Literal["unknown"] | date, ["unknown", "2024-03-05", "2024-03-05T00:00"]),
    "union": (Annotated[Cat | Dog, Field(discriminator="kind")], PETS),
    "address": (IPv6Address, ["2001:db8::1", "2001:DB8:0:0:0:0:0:1", "2001:db8::2", "1.2.3.4"]),
    "any address": (pydantic.IPvAnyAddress, ["::1", "0::1", "1.2.3.4", "1.2.3"]),
    "network": (IPv4Network, ["10.0.0.0/8", "10.0.0.0/255.0.0.0", "10.0.0.0/9"]),
    "path": (Path, ["a/b", "a//b/", "./a/b", "/a/b", "a/B"]),
    "bytes": (bytes, ["abc", "abd"]),
    "base64": (pydantic.Base64Str, ["YWJj", "YWJk"]),
    "secret": (SecretStr, ["one", "two", "**********"]),
    "lower": (Annotated[str, pydantic.StringConstraints(to_lower=True)], ["EUR", "eur", "usd"]),
    "number or text": (float | str | None, ["1.10", "1.1", 1.1, None]),
    "root": (pydantic.RootModel[list[HttpUrl]], [URLS[:1], URLS[1:2], URLS[3:4]]),
}  # fmt: skip


def stored(schema, gold):
    return json.loads(json.dumps(structbench.task("?", schema, gold)))


def reading(model, data):
    try:
        return TypeAdapter(model).validate_json(json.dumps(data))
    except pydantic.ValidationError:
        return None


def agrees_with_pydantic(model, spellings):
    values = [reading(model, data) for data in spellings]
    assert any(values)
    for gold, value in zip(spellings, values, strict=True):
        for form in (value, gold, json.dumps(gold)) if value else ():
            row = stored(model, form)
            for reply, other in zip(spellings, values, strict=True):
                for said in (json.dumps(reply), other) if other else (json.dumps(reply),):
                    found = score(said, row)
                    assert (found.value == 1) == (other == value), (form, said, found)
                    assert (found.reason == "schema") == (other is None) and not found.gold_faults, (form, said, found)


@pytest.mark.parametrize("name", SPELLINGS)
def test_a_type_is_read_as_pydantic_reads_it(name):
    kind, spellings = SPELLINGS[name]
    agrees_with_pydantic(model := pydantic.create_model("M", v=(kind, ...)), [{"v": one} for one in spellings])
    assert for_model(json.loads(schema_text(model))) == model.model_json_schema()


@pytest.mark.parametrize("option", ["str_to_lower", "str_to_upper", "str_strip_whitespace"])
def test_a_classs_options_for_text_reach_its_own_fields(option):
    inner = pydantic.create_model("Inner", w=(str, ...))
    code = Annotated[str, Field(max_length=3)]
    fields = {"v": (code, ...), "inner": (inner, ...), "more": (dict[str, int], {})}
    model = pydantic.create_model("M", __config__=ConfigDict(**{option: True}), **fields)
    spellings = [("usd", "a"), ("USD", "a"), ("usd", "A"), (" usd ", "a")]
    agrees_with_pydantic(model, [{"v": v, "inner": {"w": w}} for v, w in spellings])
    assert for_model(json.loads(schema_text(model))) == model.model_json_schema()


@pytest.mark.parametrize("schema", [pydantic.create_model("M", v=(Decimal, ...)), None])
def test_a_decimal_in_a_dict_keeps_its_digits(schema):
    values = [
        "99999999999999.99",
        "99999999999999.98",
        "12345678901234567",
        "12345678901234567.89",
        "1.123456789012345678",
    ]
    for gold, reply in itertools.product(map(Decimal, values), repeat=2):
        assert score({"v": reply}, stored(schema, {"v": gold})).value == (gold == reply), (gold, reply)


def test_a_dict_may_have_dates_and_enums_as_keys():
    model = pydantic.create_model("M", days=(dict[date, int], ...), colours=(list[dict[Colour, int]], ...))
    gold = model(days={"2025-03-05": 1}, colours=[{"red": 2}])
    assert score(gold.model_dump(), stored(model, gold)).value == 1


def test_a_durations_tolerance_is_in_seconds():
    task = stored(pydantic.create_model("M", v=(timedelta, ...)), {"v": "PT1M"})
    replies = ["PT60S", "PT65S", 56, "PT66S", "-PT1M"]
    assert [score({"v": one}, task, match={"v": {"tolerance": 5}}).value for one in replies] == [1, 1, 1, 0, 0]


def test_an_email_address_ignores_the_case_of_its_domain():
    pytest.importorskip("email_validator")
    spellings = ["Ann@a.org", "Ann@A.ORG", "ann@a.org", "Ann Lee <Ann@a.org>", "Ann"]
    agrees_with_pydantic(pydantic.create_model("M", v=(pydantic.EmailStr, ...)), [{"v": one} for one in spellings])


def drawn_url(pick):
    path = "".join(
        pick("/a", "/B", "/", "/.", "/..", "/a b", "/é", "/%2f", "/{x}", "/a'[]|") for _ in range(pick(0, 1, 3))
    )
    host = pick("a.org", "A.Org", "bücher.de", "straße.de", "[::0:1]", "10.0.0.1")
    start = f"{pick('http', 'HTTPS', 'ftp')}://{pick('', '', 'me@', 'me:pw@')}{host}{pick('', ':80', ':443', ':')}"
    return start + path + pick("", "?", "?a=b c", "?q='é'&r={}") + pick("", "#", "#Top", "#a b`")


def drawn_duration(pick):
    days = "".join(f"{pick(0, 1, 13)}{unit}" for unit in "YMWD" if pick(0, 0, 1))
    clock = "".join(f"{pick(0, 2, 90)}{unit}" for unit in "HM" if pick(0, 1))
    return f"{pick('', '-', '+')}P{days}T{clock}{pick('0', '5', '1.25', '0,000001')}S"


def drawn_moment(pick):
    clock = f"{pick('T', 't', ' ')}{pick('00', '23', '24')}:{pick('00', '59')}{pick('', ':00', ':07.5', ':07,1234567')}"
    return f"{pick(1999, 2024)}-02-{pick('01', '29')}" + pick("", clock + pick("", "Z", "z", "+05:30", "-0100", "+01"))


@pytest.mark.parametrize(
    ("kind", "type_", "draw"),
    [("uri", pydantic.AnyUrl, drawn_url), ("duration", timedelta, drawn_duration), ("date-time", datetime, drawn_moment), ("date", date, drawn_moment)],
)  # fmt: skip
def test_drawn_spellings_share_a_form_only_where_pydantic_reads_one_value(kind, type_, draw):
    rng, adapter, forms = random.Random(0), TypeAdapter(type_), {}
    for text in (draw(lambda *options: rng.choice(options)) for _ in range(3000)):
        try:
            dumped = adapter.dump_python(value := adapter.validate_json(json.dumps(text)), mode="json")
        except pydantic.ValidationError:
            assert read(kind, text) is None, text
        else:
            assert read(kind, text) == read(kind, dumped) is not None, text
            assert forms.setdefault(read(kind, text), value) == value, text
    assert len(forms) > 1


class Aliased(BaseModel):
    a: int = Field(alias="A")
    b: int = Field(validation_alias="bee", serialization_alias="B")
    c: int = Field(validation_alias=AliasChoices("sea", "see", AliasPath("deep", 0)))
    hidden: int = Field(exclude=True)

    @pydantic.computed_field
    @property
    def total(self) -> int:
        return self.a + self.b


class Camel(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)
    first_name: str
    inner_parts: list[Aliased] = []


def test_a_member_is_read_under_the_names_that_the_class_reads():
    members = itertools.product(
        [{"A": 1}, {"a": 1}], [{"bee": 2}, {"B": 2}], [{"sea": 3}, {"see": 3}, {"deep": [3]}, {"see": 4}]
    )
    spellings = [a | b | c | {"hidden": 0} for a, b, c in members]
    agrees_with_pydantic(Aliased, [*spellings, spellings[0] | {"hidden": 1}, spellings[0] | {"total": 3}])
    agrees_with_pydantic(Camel, [{"firstName": "A", "inner_parts": spellings[1:2]}, {"first_name": "A", "innerParts": spellings[:1]}, {"firstName": "A"}])  # fmt: skip


@pytest.mark.parametrize("by_alias", [False, True])
def test_gold_may_be_as_the_class_dumps_it(by_alias):
    class Dumped(Aliased):
        hidden: int = 0

    reply = '{"A": 1, "bee": 2, "sea": 3}'
    gold = Dumped.model_validate_json(reply)
    for form in (gold.model_dump(by_alias=by_alias), gold.model_dump_json(by_alias=by_alias)):
        row = stored(Dumped, form)
        assert score(reply, row).value == score(row["gold"], row).value == 1


def test_a_default_counts_in_any_spelling_and_from_a_factory():
    class Site(BaseModel):
        name: str
        home: HttpUrl = HttpUrl("https://a.org")
        tags: list[str] = Field(default_factory=lambda: ["new"])
        made: datetime = Field(default_factory=datetime.now)

    spellings = [{}, {"home": "https://A.org"}, {"tags": ["new"]}, {"tags": ["old"]}]
    agrees_with_pydantic(Site, [{"name": "a", "made": "2024-03-05"} | more for more in spellings])
    assert "default" not in json.dumps(json.loads(schema_text(Site))["properties"]["made"])


@dataclasses.dataclass
class Trip:
    start: datetime
    length: timedelta
    stops: set[str]


class TripDict(TypedDict):
    start: datetime
    length: timedelta
    stops: set[str]


@pytest.mark.parametrize("model", [Trip, TripDict, pydantic.dataclasses.dataclass(Trip)])
def test_dataclasses_and_typed_dicts(model):
    spellings = itertools.product(MOMENTS[:4:3], ["-PT1.5S", -1.5, "P1D"], [["a", "b"], ["b", "a", "b"]])
    agrees_with_pydantic(model, [dict(zip(("start", "length", "stops"), one, strict=True)) for one in spellings])


def test_a_class_reads_a_tools_arguments_too():
    class Book(BaseModel):
        site: HttpUrl = Field(validation_alias=AliasChoices("site", "url"))
        days: set[date]

    gold = {"site": "https://a.org/", "days": ["2024-03-05", "2024-03-06"]}
    row = structbench.task("?", gold=[{"name": "Book", "arguments": gold}], tools=[Book])
    for days, value in ((gold["days"][::-1], 1), (gold["days"][:1], 0)):
        call = {"name": "Book", "arguments": {"url": "https://a.org", "days": days}}
        assert score(json.dumps([call]), row).value == value
    assert "x-pydantic" not in row["prompt"]


def test_a_plain_schema_stays_exact():
    schema = pydantic.create_model("M", at=(datetime, ...), site=(HttpUrl, ...)).model_json_schema()
    row = stored(schema, gold := {"at": "2024-03-05T10:00:00Z", "site": "https://a.org/"})
    assert score(json.dumps(gold | {"at": "2024-03-05T10:00:00"}), row).reason == "schema"
    assert score(json.dumps(gold | {"site": "https://a.org"}), row).value == 0.5


def test_a_datetime_in_gold_is_refused_where_the_class_does_not_read_one():
    model = pydantic.create_model("M", at=(datetime, ...), aware=(pydantic.AwareDatetime, None), note=(str, ""))
    moment = datetime(2024, 3, 5, 10)
    row = stored(model, {"at": moment, "aware": moment.replace(tzinfo=UTC)})
    assert score('{"at": "2024-03-05 10:00", "aware": "2024-03-05T11:00+01:00"}', row).value == 1
    for key in ("note", "aware"):
        with pytest.raises(structbench.InputError, match="how it was spelt is not known"):
            stored(model, {"at": moment, key: moment})


def test_a_damaged_mark_is_refused():
    with pytest.raises(structbench.InputError, match="from its class again"):
        stored({"properties": {"a": {}}, "x-pydantic": {"aliases": {"a": "b"}}}, {"a": 1})


def test_a_secret_in_meta_stays_hidden():
    from structbench.scoring.core.rows import column_text

    settings = pydantic.create_model("Settings", key=(SecretStr, ...))(key="hunter2")
    assert "hunter2" not in column_text({"meta": {"settings": settings, "key": settings.key}}, "meta")


def test_a_stored_task_needs_no_pydantic():
    row = stored(pydantic.create_model("M", v=(HttpUrl, ...)), {"v": "https://a.org/"})
    code = "import sys, json; sys.modules['pydantic'] = sys.modules['pydantic_core'] = None; import structbench; "
    code += """print(structbench.score('{"v": "https://A.org"}', json.loads(sys.argv[1])).value)"""
    assert subprocess.check_output([sys.executable, "-c", code, json.dumps(row)], text=True) == "1.0\n"
