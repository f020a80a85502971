"""CSV and xlsx as gold or answers, and results as xlsx."""

import datetime
import json
import random
import zipfile
from pathlib import Path

import datasets
import numpy
import openpyxl
import pandas
import pydantic
import pytest

import structbench
from structbench import InputError
from structbench.data.literals import parsed
from structbench.files import workbooks
from structbench.files.records import read_records
from structbench.scoring.core.values import ABSENT
from tests.support.command import run

NUMBER, INTEGER, TEXT, TRUTH = ({"type": name} for name in ("number", "integer", "string", "boolean"))
DATE, MOMENT = TEXT | {"format": "date"}, TEXT | {"format": "date-time"}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def book(*rows, name="g.xlsx", change=lambda sheet: None):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    change(workbook.active)
    workbook.save(name)
    return name


def sheet(*rows, name="g.csv"):
    pandas.DataFrame(rows).to_csv(name, header=False, index=False)
    return name


def gold_of(table, members=None, required=()):
    schema = members and {"type": "object", "properties": members, "required": list(required)}
    results = structbench.score_files([{"id": 1, "prediction": "{}"}], gold=table, schema=schema)
    return [json.loads(one.gold) for one in results.records()]


def column(cells, kind, write=sheet):
    return [gold.get("x") for gold in gold_of(write(["id", "x"], *enumerate(cells, 1)), {"x": kind})]


@pytest.mark.parametrize(
    ("cells", "kind", "expected"),
    [
        (["007", "1.50", "true", "[1]"], TEXT, ["007", "1.50", "true", "[1]"]),
        (["007", " 12 ", "3.0", "1,200", "-4", "9007199254740993"], INTEGER, [7, 12, 3, 1200, -4, 9007199254740993]),
        (["1.234", "$1,200.50", "(40.00)", "1.5E+3", "1,200", "n/a"], NUMBER, [1.234, 1200.5, -40, 1500, 1200, "n/a"]),
        (["12,5", "1.200,50 €", "1.234", "1 234,5", "1,234"], NUMBER, [12.5, 1200.5, 1234, 1234.5, 1.234]),
        (["3.25-", "１２．５"], NUMBER, [-3.25, 12.5]),
        (["TRUE", "False", "yes", "0", "WAHR"], TRUTH, [True, False, True, False, True]),
        (["13/02/2024", "01/02/2024", "5 Mar 2024"], DATE, ["2024-02-13", "2024-02-01", "2024-03-05"]),
        (["2/13/24", "1/2/24", "2024-03-05 00:00:00"], DATE, ["2024-02-13", "2024-01-02", "2024-03-05"]),
        (["01.02.2024", "March 5, 2024", "2024-02-31"], DATE, ["2024-02-01", "2024-03-05", "2024-02-31"]),
        (["2024-03-05 14:30", "2/13/2024 2:30 PM"], MOMENT, ["2024-03-05T14:30:00", "2024-02-13T14:30:00"]),
        (['["a"]', "['a', 'b']"], {"type": "array"}, [["a"], ["a", "b"]]),
        (["1", "", "null"], {"anyOf": [INTEGER, {"type": "null"}]}, [1, None, None]),
        (
            ["['x' 'y']", "[ 1.  -2.5]", "[{'a': 1}\n {'a': 2}]"],
            {"type": "array"},
            [["x", "y"], [1, -2.5], [{"a": 1}, {"a": 2}]],
        ),
        (["3/15/29", "3/15/69"], DATE, ["2029-03-15", "1969-03-15"]),
        (["1.200 €", "80,50 €"], NUMBER, [1200, 80.5]),
        (["$3.459", "$3.50"], NUMBER, [3.459, 3.5]),
        (["1.0", "2.0"], TEXT, ["1.0", "2.0"]),
        (["1", "low"], {"enum": [1, 2, "low"]}, [1, "low"]),
        (['{"x-any": ["a", "b"]}'], TEXT, [{"x-any": ["a", "b"]}]),
    ],
)
def test_the_schema_types_the_cells(cells, kind, expected):
    assert column(cells, kind) == expected


def test_a_workbooks_own_types_are_kept_or_made_text():
    day = datetime.datetime(2024, 1, 2)
    assert column([1.234, "12,5", 1200], NUMBER, book) == [1.234, 12.5, 1200]
    assert column([10115, 7.0, day], TEXT, book) == ["10115", "7", "2024-01-02"]
    assert column([day, day.replace(hour=9)], MOMENT, book) == ["2024-01-02T00:00:00", "2024-01-02T09:00:00"]
    padded = book(["id", "x"], [1, 7], change=lambda sheet: setattr(sheet["B2"], "number_format", "000"))
    assert gold_of(padded, {"x": TEXT}) == [{"x": "007"}]


@pytest.mark.parametrize(
    ("cell", "kind", "said"),
    [
        ("1,234", NUMBER, "1.234 or 1234"),
        ("1.000", INTEGER, "1 or 1000"),
        ("01/02/2024", DATE, "2024-01-02 or 2024-02-01"),
        ("45366", DATE, "a count of days"),
        ("3/15/55", DATE, "1955-03-15 or 2055-03-15"),
        ("15.03.30", DATE, "1930-03-15 or 2030-03-15"),
        ("1.200 €", NUMBER, "1.2 or 1200"),
        ("19%", NUMBER, "percentage"),
        ("a; b", {"type": "array"}, "as JSON"),
    ],
)
def test_an_ambiguous_cell_is_named(cell, kind, said):
    with pytest.raises(InputError, match=f"g.csv, line 2: the cell .*{cell}.* 'x' .*{said}"):
        column([cell], kind)


def scores(answers, gold, kind):
    records, schema = [{"id": 1, "x": one} for one in answers], kind and {"properties": {"x": kind}}
    return [one.value for one in structbench.score_files(records, gold=gold, schema=schema).records()]


@pytest.mark.parametrize(
    ("value", "form", "kind", "right", "wrong"),
    [
        (datetime.time(9, 30), "hh:mm", TEXT, "09:30", "09:31"),
        (datetime.time(9, 30), "hh:mm", TEXT | {"format": "time"}, "09:30:00", "09:31:00"),
        (0.19, "0%", TEXT, "19%", "0.19%"),
        (0.19, "0%", None, 0.19, 1.9),
        (19, '0"%"', NUMBER, 19, 0.19),
        (1.1, "0.00", TEXT, "1.10", "1.11"),
        (1.125, "0.00", NUMBER, 1.125, 1.13),
        (12345678, "00000\\-0000", TEXT, "01234-5678", "12345678"),
    ],
)
def test_a_workbooks_cell_is_read_as_it_is_shown(value, form, kind, right, wrong):
    gold = book(["id", "x"], [1, value], change=lambda sheet: setattr(sheet["B2"], "number_format", form))
    assert scores([right, wrong], gold, kind) == [1, 0]


def test_what_a_spreadsheet_or_pandas_made_of_a_number_is_undone_or_named():
    with pytest.raises(InputError, match=r'row 2: the cell "19%".*percentage'):
        scores([19], book(["id", "x"], [1, 0.19], change=lambda one: setattr(one["B2"], "number_format", "0%")), NUMBER)
    with pytest.raises(InputError, match=r"line 2: the cell 4.00638E\+12 .* has lost digits"):
        column(["4.00638E+12"], TEXT)
    floated = sheet(["id", "x"], [1, "10115.0"])
    assert scores(["10115", "10116"], floated, TEXT) == [1, 0]
    results = structbench.score_files(floated, gold={1: {"x": "10115"}}, schema={"properties": {"x": TEXT}})
    assert results.summary()["score"] == 1


def test_any_list_comes_back_from_numpys_text():
    rng = random.Random(0)
    for _ in range(200):
        words = ["".join(rng.choices("ab '\",[]\\\n:é", k=rng.randrange(9))) for _ in range(rng.randrange(30))]
        assert parsed(str(numpy.array(words, dtype=object)), python=True) == words == parsed(repr(words), python=True)
        assert parsed(repr({"a": numpy.array(words, dtype=object)}), python=True) == {"a": words}
    for text in ("['a' 'b', 'c']", "{'a': 'b' 'c'}", "'a' 'b'", "1,200.50", str(numpy.arange(2000)), "['a'", "]"):
        assert parsed(text, python=True) is ABSENT


@pytest.mark.parametrize("is_saved", [False, True])
def test_a_class_label_is_its_name_unless_the_field_is_a_number(is_saved):
    label = datasets.ClassLabel(names=["invoice", "receipt"])
    for feature, cell, kind, right, wrong in (
        (label, 1, TEXT, "receipt", "1"),
        (label, 1, INTEGER, 1, 0),
        ([{"k": label}], [{"k": 1}], None, [{"k": "receipt"}], [{"k": "invoice"}]),
    ):
        features = datasets.Features({"id": datasets.Value("int64"), "x": feature})
        gold = datasets.Dataset.from_list([{"id": 1, "x": cell}], features=features)
        gold.to_parquet("g.parquet")
        assert scores([right, wrong], "g.parquet" if is_saved else gold, kind) == [1, 0]


def test_headers_differ_by_their_vowel_signs_and_may_be_a_classs_own_names():
    assert gold_of(sheet(["id", "दान", "Cafe\u0301"], [1, "a", "b"]), {"दिन": TEXT, "café": TEXT}) == [
        {"दान": "a", "café": "b"}
    ]

    class Bill(pydantic.BaseModel):
        total: float = pydantic.Field(alias="totalAmount")

    gold = sheet(["id", "total"], [1, "1,200.50"])
    assert structbench.score_files([{"id": 1, "totalAmount": 1200.5}], gold=gold, schema=Bill).summary()["score"] == 1


def test_a_point_before_three_digits_is_in_doubt_between_semicolons():
    Path("g.csv").write_text("id;x\n1;1.200\n")
    with pytest.raises(InputError, match=r"1\.2 or 1200"):
        gold_of("g.csv", {"x": NUMBER})


def test_headers_nest_and_meet_the_schemas_names():
    vendor = {"type": "object", "properties": {"zip_code": TEXT}}
    lines = {"type": "array", "items": {"type": "object", "properties": {"n": INTEGER}}}
    members = {"vendor": vendor, "No.": TEXT, "v1.2": TEXT, "lines": lines, "dueDate": TEXT}
    header = ["ID", "Vendor.Zip Code", "No.", "v1.2", "lines[0].n", "lines.1.n", "lines.2.n", " Due date"]
    assert gold_of(sheet(["Invoices of March"], [], header, [1, "01", "a", "b", "1", "2", "", "c"]), members) == [
        {"vendor": {"zip_code": "01"}, "No.": "a", "v1.2": "b", "lines": [{"n": 1}, {"n": 2}], "dueDate": "c"}
    ]


def test_an_empty_cell_is_nothing_in_the_form_that_the_schema_needs():
    inner = {"type": "object", "properties": {"a": {"type": ["string", "null"]}}, "required": ["a"]}
    members = {"n": INTEGER, "maybe": {"type": ["integer", "null"]}, "free": TEXT, "sure": inner, "optional": inner}
    table = sheet(["id", "n", "maybe", "free", "sure.a", "optional.a"], [1, 1, "", " ", "", ""])
    assert gold_of(table, members, ["n", "maybe", "sure"]) == [{"n": 1, "maybe": None, "sure": {"a": None}}]


def test_without_a_schema_a_right_answer_scores_1_and_another_number_does_not():
    gold = sheet(["id", "zip", "n", "code", "paid", "tags"], [1, "007", "12.50", "123", "TRUE", '["a"]'])
    right = {"id": 1, "zip": "007", "n": 12.5, "code": "123", "paid": True, "tags": ["a"]}
    answers = [right, right | {"zip": 7}, right | {"n": 125}]
    assert [one.value for one in structbench.score_files(answers, gold=gold).records()] == pytest.approx([1, 0.8, 0.8])


def test_a_number_reads_back_from_each_way_to_write_it():
    rng = random.Random(0)
    numbers = [rng.randrange(-(10**9), 10**9) / 100 for _ in range(40)]
    for marks in (",.", ".,", " ,", "'.", "\xa0,"):
        assert column([f"{n:,.2f}".translate(str.maketrans(",.", marks)) for n in numbers], NUMBER) == numbers


def test_titles_merged_cells_and_other_sheets():
    def change(sheet):
        for cells in ("A1:D1", "A3:A4", "B3:C3", "D3:D4", "D5:D6"):
            sheet.merge_cells(cells)
        sheet.parent.create_sheet("Notes").append(["Ask Kim"])

    rows = [["Labels"], [], ["id", "to", None, "unit"], [None, "city", "zip"], [1, "A", "01", "kg"], [2, "B", "02"]]
    assert gold_of(book(*rows, [], change=change)) == [
        {"to": {"city": "A", "zip": "01"}, "unit": "kg"},
        {"to": {"city": "B", "zip": "02"}, "unit": "kg"},
    ]


def test_formulas_give_their_saved_values():
    xlsxwriter = pytest.importorskip("xlsxwriter")
    with xlsxwriter.Workbook("g.xlsx") as workbook:
        cells = workbook.add_worksheet()
        cells.write_row(0, 0, ["id", "x"]), cells.write(1, 0, 1), cells.write_formula(1, 1, "=0.1+0.2", None, 0.1 + 0.2)
    assert gold_of("g.xlsx", {"x": NUMBER}) == [{"x": 0.3}]


def test_workbooks_that_cannot_be_read_are_refused_by_name(monkeypatch):
    def lines(sheet):
        other = sheet.parent.create_sheet("Lines")
        other.append(["id", "sku"])

    Path("old.xls").write_bytes(b"\xd0\xcf\x11\xe0" + bytes(99))
    with zipfile.ZipFile("open.ods", "w") as archive, zipfile.ZipFile("broken.xlsx", "w") as broken:
        archive.writestr("content.xml", ""), broken.writestr("xl/workbook.xml", "<")
    for name, said in {
        book(["id", "x"], [1, "=1+1"], name="a.xlsx"): "cell B2 holds a formula that was never calculated",
        book(["id", "x"], [1, "#DIV/0!"], name="b.xlsx"): "cell B2 holds the error #DIV/0!",
        book(["id", "x"], [1, 2, "check"], name="c.xlsx"): "row 2: 'check' is in a column without a name",
        book(["id", "x"], [1, 2], name="d.xlsx", change=lines): "Sheet, Lines have different columns",
        "old.xls": r"\.xls\)",
        "open.ods": r"such as \.ods",
        "broken.xlsx": "damaged",
    }.items():
        with pytest.raises(InputError, match=f"{name}.*{said}"):
            gold_of(name)
    monkeypatch.setattr(workbooks, "MOST_UNPACKED", 999)
    with pytest.raises(InputError, match="the limit is 999"):
        gold_of("a.xlsx")
    with pytest.raises(InputError, match="may hold 999 bytes"):
        structbench.score_files([{"gold": "[1]", "prediction": "x"}], out="r.xlsx")
    assert not Path("r.xlsx").exists()


def test_results_as_xlsx_keep_text_as_text_and_open_whole():
    texts = [
        "=1+1",
        "'=x",
        "@a",
        "#N/A",
        "007",
        " a\r\nb ",
        "\0\x1b\ud800",
        "_x0041_",
        "😀\x01" * 20_000,
        '{"a": 1, "b": 2}',
    ]
    replies = [{"id": f"00{n}", "gold": {"a": 1, "c": 1, "d": 1}, "prediction": text} for n, text in enumerate(texts)]
    scored = structbench.score_files(replies, out="r.xlsx")
    cells = [cell for row in openpyxl.load_workbook("r.xlsx").active for cell in row if cell.value is not None]
    assert {cell.data_type for cell in cells} <= {"s", "n", "b"}
    assert max(len(str(cell.value).encode("utf-16-le")) // 2 for cell in cells) <= 32_767
    assert list(structbench.load_results("r.xlsx").records()) == list(scored.records())
    assert run("score", "r.xlsx", "--json").json()["strict"] == scored.summary()
    assert structbench.score_files(scored.to_dataframe()).summary() == scored.summary()


def test_any_text_comes_back_from_a_workbook():
    rng = random.Random(0)
    texts = ["a" + "".join(rng.choices(["_", "x", "005F", "_x000D_", *"\r\n\t\0 <&é"], k=12)) for _ in range(300)]
    workbooks.write_workbook(Path("t.xlsx"), ["n", "text"], enumerate(texts))
    assert [record["text"] for _, record in read_records(Path("t.xlsx"), lambda names: "n" in names)] == texts


def test_a_frame_of_replies_is_read_as_its_file_is():
    frame = pandas.DataFrame(
        {
            "id": numpy.array([1.0, 2.0, 3.0]),
            "gold": [{"a": numpy.array([1, 2])}, '{"a": 1}', "{'a': None, 'b': 2}"],
            "output": [{"a": [numpy.int64(1), 2]}, numpy.nan, '{"b": 2}'],
        }
    )
    assert [(one.id, one.value) for one in structbench.score_files(frame).records()] == [("1", 1), ("2", 0), ("3", 1)]
