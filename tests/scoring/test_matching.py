"""What each matching rule takes as equal, as tables of two values and a verdict."""

import json

import pytest

import structbench
from structbench import score
from structbench.scoring.fields.comparison import agree
from tests.support.rows import row
from tests.support.shared import shared_lines

SIMILAR = {"similarity": 0.6}

EQUAL = {
    "text": [
        ("The Côte-d'Or", "cote d or"), ("two", "2"), ("two", 2), ("Twenty-One", "21"), ("first", "1st"),
        ("U.S.A.", "usa"), ("an apple", "Apple"), ("She bought a car.", "she bought the car"), ("Beatles, The", "Beatles"),
        ("Vitamin A deficiency", "vitamin a deficiency"), ("Straße", "STRASSE"), ("Łódź", "lodz"), ("İstanbul", "istanbul"),
        ("AT&T", "at and t"), ("5%", "5 percent"), ("1,200 people", "1200 people"), ("555-1234", "555 1234"),
        ("10–20", "10 - 20"), ("−4", "-4"), ("٤٢", "42"), ("ＡＢＣ１", "abc 1"), ("H₂O", "H2O"), ("1½", "1 1/2"),
        ("Ⅳ", "iv"), ("Αθήνα", "ΑΘΗΝΑ"), ("“quoted”", "quoted"), ("No.5", "no 5"), ("Acme®", "ACME"), ("...", "..."),
        ("Smith (1999)", "Smith, 1999"), ("COVID-19", "covid 19"), ("東京。", "東京"),
        ("INV-001", "inv 001"), ("Ту-154", "ТУ 154"), ("Top-10", "top 10"), ('"Apollo 13"', "Apollo 13"), ("1990's", "1990s"),
        ("5′10″", "5' 10\""), ("(555) 123-4567", "555-123-4567"), ("Milk (500 ml)", "milk 500ml"), ("-US$500", "−us$ 500"),
    ],
    "amount": [
        ("$1,200.50", "1.200,50 USD"), ("$1,200.50", 1200.5), ("1.200,50 USD", "1200.5"), ("$3.2 million", 3200000),
        ("$3.2 million", "3200000"), ("(40.00)", -40), ("($40)", "-$40.00"), ("$(40)", "40-"), ("$-5", "−5 dollars"),
        ("1,200", 1200), ("1 200,5 €", "EUR 1200.50"), ("CHF 1'200.00", 1200), ("₹12,34,567", 1234567), ("2 lakh", "200k"),
        ("3,5 Mio. €", 3500000), ("$1.125bn", 1125000000), ("1.125", 1.125), ("0,125", 0.125), ("1.200 €", "€1.200"),
        ("1.200.000", "1,200,000"), ("12,- €", 12), ("US$5", "5 US dollars"), ("$5", "CAD 5"), ("5 zł", "PLN 5"),
        ("12.5%", "12,50 percent"), ("5.250%", "5.25 %"), ("٤٢٫٥", 42.5), ("$0", 0), ("$.50", 0.5), ("5 kr", "SEK 5"),
        ("$9,007,199,254,740,993", 9007199254740993), ("£4.35m", 4350000), ("n/a", "n/a"),
        ("Rs.500", 500), ("kr.50", "50 kr."), ("Rs. 500/-", 500), ("$1,200", 1200), ("€1,200", 1200), ("1,200 USD", 1200),
        ("1,200 €", "€1,200"), ("1.200,- €", 1200), ("1 234,56 руб.", 1234.56), ("1 234 Kč", 1234), ("1.234,56 TL", 1234.56),
        ("5,000원", 5000), ("RM 12.50", 12.5), ("US $12", 12), ("1,5 млн руб.", 1500000), ("€2 billion", "2 Mrd. €"),
        ("KGS 5", 5), ("5 KGS", "5.00 kgs"),
    ],
    "date": [
        ("2024-03-05", "05-MAR-24"), ("2024-03-05", "5. März 2024"), ("2024-03-05", "Dienstag, den 5. März 2024"),
        ("2024-03-05", "5 de marzo de 2024"), ("2024-02-01", "1er février 2024"), ("2024-03-05", "5 марта 2024 г."),
        ("2024-03-05", "2024年3月5日"), ("2024-03-05", "5 marca 2024"), ("1999-12-31", "Dec 31, 99"), ("2024-03-05", "05MAR2024"),
        ("2024-03-14", "14.03.2024"), ("2024-03-05", "2024-03-05T10:30:00Z"), ("2024-03-05T15:30:00", "March 5, 2024 at 3:30 PM"),
        ("2024-03-05T10:30Z", "5 Mar 2024 10:30 +00:00"), ("2024-03-05T10:30Z", "2024-03-05T12:30+02:00"),
        ("2024-08-05", "5 Ağustos 2024"), ("2024-03-05", "5 मार्च 2024"), ("2024-03-05", "2024년 3월 5일"),
        ("2024-03-05T15:00", "March 5, 2024 3pm"), ("2024-03-05T10:00", "Tue Mar  5 10:00:00 2024"), ("2024-03-05", "Mar 5 '24"),
        ("2024-03-05T23:00-05:00", "2024-03-06T04:00Z"), ("2024-03-05 10:00:00-05:00", "5 Mar 2024 10:00 -0500"),
    ],
}  # fmt: skip
DIFFERENT = {
    "text": [
        ("1.5", "15"), ("-4", "4"), ("C++", "C"), ("C#", "C"), ("A", "The"), ("Vitamin A", "Vitamin"), ("A-", "A"),
        ("Vitamin A deficiency", "Vitamin deficiency"), ("1,5", "15"), ("1 5", "15"), ("1/2", "1-2"), (".5", "5"),
        ("1,200", "1.200"), ("1.10", "1.1"), ("007", 7), ("10²", "102"), ("1½", "11/2"), ("①②", "12"), ("1e-5", "1e5"),
        ("one two", "12"), ("twenty, one", "21"), ("first", "one"), ("Parts I, II", "Parts III"), ("(40.00)", "40.00"),
        ("-$5", "$5"), ("$5", "€5"), ("5%", "5"), ("<5", "5"), ("- 4", "4"), ("-four", "4"), ("...", "?"), ("a third", "third"),
        ("कम", "काम"), ("ข้าว", "ขาว"), ("かき", "かぎ"), ("мой", "мои"), ("=", "≠"), ("true", True), ("A 4", "4"),
        ("6 / 2", "6 * 2"), ("-US$500", "US$500"), ("-R$ 500,00", "R$ 500,00"), ("EUR-500.00", "EUR 500.00"), ("USD-5", "USD 5"),
        ("余额-500元", "余额500元"), ("最低気温-5℃", "最低気温5℃"), ("-P1D", "P1D"), ("5'", '5"'), ("5′", "5″"), ("UTC-5", "UTC 5"),
        ("Net result: (500)", "Net result: 500"), ("Net: (2000)", "Net: 2000"), ("10--5", "10-5"), ("T−5", "T 5"),
    ],
    "amount": [
        ("$5", "€5"), ("$917 billion", "$917 million"), ("USD 5", "CAD 5"), ("(40.00)", 40), ("-5", 5), ("1,200", 1.2),
        ("1.200", 1200), ("1.200", 1.2), ("1,200", "1.200"), ("1.234 €", 1.234), ("1.234 €", 1234), ("1,200 Mio", 1.2e9),
        ("5%", 5), ("5%", 0.05), ("5 to 10", 5), ("about 5", 5), ("5 kg", "5 lb"), ("10²", 102), ("1,2,3", 123),
        ("12,34", 1234), ("1 2", 12), ("$5 €", 5), ("--5", 5), ("$1", True), ("$9,007,199,254,740,993", 9007199254740992),
        ("Rs.500", "Rs.50"), ("Rs.500", 0.5), ("Rp.5000", "Rp.500"), ("USD.50", 50), ("1,799 €", 1799), ("1,799 €", 1.799),
        ("1,250 KWD", 1250), ("KWD 1,250", 1250), ("1,5 Billion €", "1,5 Mrd. €"), ("1 Billion €", 1e9), ("5 KGS", 5),
        ("5 units", "$5"), ("¥500-", -500), ("1,200 €", "$1,200"), ("1.250 mln zł", 1250000),
    ],
    "date": [
        ("2024-03-04", "03/04/2024"), ("2024-03-05", "05/03/24"), ("2024-03-05", "5. Mai 2024"), ("2024-03-05", "March 2024"),
        ("2024-03-05T10:30", "2024-03-05T11:30"), ("2024-03-05 3:30 am", "2024-03-05 3:30 pm"), ("1924-03-05", "05-MAR-24"),
        ("2024-03-05T10:30Z", "2024-03-05T10:30+02:00"), ("2024-03-05", "before 5 March 2024"),
        ("2024-03-05", "2024-03-05 10:00 to 2024-03-09 10:00"), ("2024-03-05", "5-6 March 2024"),
        ("2012-03-05", "5-12 March"), ("2012-03-05", "March 5-12"), ("5 March 2024 10:00-12:00", "5 March 2024 09:00-13:00"),
        ("2024-03-05T10:00Z", "2024-03-06T10:00Z"), ("March 5, 2024 3pm", "March 5, 2024 3am"),
    ],
}  # fmt: skip


def cases(table):
    return [(rule, *pair) for rule, pairs in table.items() for pair in pairs]


@pytest.mark.parametrize(("rule", "one", "other"), cases(EQUAL))
def test_equal(rule, one, other):
    assert agree(one, other, rule) and agree({"v": other}, {"v": one}, rule)


@pytest.mark.parametrize(("rule", "one", "other"), cases(DIFFERENT))
def test_different(rule, one, other):
    assert not agree(one, other, rule) and not agree({"v": other}, {"v": one}, rule)


@pytest.mark.parametrize("rule", [SIMILAR, ["text", SIMILAR]])
@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("$4,100", "$9,100"), ("-4", "4"), ("1.5", "15"), ("1.5", "1,5"), ("six", "ten"), ("sixty", "sixteen"),
        ("4 million", "4 billion"), ("4 Millionen", "4 Milliarden"), ("$4M", "$4B"), ("Henry VII", "Henry VIII"),
        ("Part X", "Part V"), ("MCMXC", "MCMXL"), ("fifth", "sixth"), ("½", "¼"), ("10²", "10³"), ("٤", "٥"), ("三", "五"),
        ("4 June", "4 July"), ("4 and 5", "5 and 4"), ("minus 4", "4"), ("a hundred", "a thousand"),
        ("5 млн", "5 млрд"), ("5 mln zł", "5 mld zł"), ("(500)", "500"), ("500-", "500"), ("5 TEUR", "5 MEUR"), ("5 mg", "5 g"),
        ("5. Juni", "5. Juli"), ("5만", "5억"), ("$5", "€5"), ("USD 5", "CAD 5"), ("5 Tsd", "5"),
    ],
)  # fmt: skip
def test_similarity_passes_no_other_number(rule, one, other):
    sentence = "The rent for the flat above the bakery is {} a month".format
    assert not agree(sentence(one), sentence(other), rule)
    assert agree(sentence(one), sentence(one).replace("bakery", "bakeri"), rule)


@pytest.mark.parametrize(
    ("rule", "gold", "same", "other"),
    [
        (["text", {"similarity": 0.9}], "The Jonathan Smith Co.", "JONATHON SMITH CO", "Jonas Smith Co."),
        (["amount", {"tolerance": 0.01}], "$1,200.50", "1200.51 USD", "€1200.51"),
        ([{"tolerance": 0.01}, "amount"], 1200.5, "$1,200.49", "$1,200.48"),
        (
            ["date", "amount", "text"],
            ["5 March 2024", "$5", "Acme"],
            ["ACME", 5, "2024-03-05"],
            ["ACME", 6, "2024-03-05"],
        ),
        (["ordered", "text"], ["a b", "C"], ["A B", "c"], ["C", "a b"]),
    ],
)
def test_lists_of_rules(rule, gold, same, other):
    assert [agree(gold, value, rule) for value in (same, other)] == [True, False]


@pytest.mark.parametrize(
    ("one", "other"),
    [("221 Baker Street", "221 Bakker Street"), ("$4,100 a month", "$4,100 per month"), ("Invoice INV-2024", "Invoice INV 2024")],
)  # fmt: skip
def test_similarity_forgives_other_words_beside_a_number(one, other):
    assert agree(one, other, {"similarity": 0.8})


@pytest.mark.parametrize(
    ("rule", "one", "other"),
    [
        (["text", "date"], "March fifth 2024", "March 5th 2024"),
        (["text", "amount", "date"], "1,200.50", "1,200.50!"),
        ("date", "2024-03-05T23:00-05:00", "2024-03-06T04:00Z"),
    ],
)
@pytest.mark.parametrize("more", [0, 40])
def test_what_only_one_rule_finds_equal_is_paired_in_lists(rule, one, other, more):
    gold = [one, *(f"{1900 + n}-01-01T10:00" for n in range(more))]
    assert agree(gold, [*(f"1 Jan {1900 + n}" for n in range(more)), other], rule)


def test_a_missing_currency_agrees_with_any_in_a_list():
    assert agree(["5", "$5"], ["€5", "5"], "amount")
    assert not agree(["$5", "$5"], ["€5", "5"], "amount")


@pytest.mark.parametrize(
    ("rule", "written"),
    [
        ("text", lambda n: f"Item {n}!"),
        ("amount", lambda n: f"${n * 1000:,}.00"),
        ("date", lambda n: f"5 March {1900 + n}"),
    ],
)
def test_long_lists_pair_by_their_rule(rule, written):
    plain = {"text": "item {}".format, "amount": lambda n: n * 1000, "date": lambda n: f"{1900 + n}-03-05T10:00"}[rule]
    gold, answer = [plain(n) for n in range(100)], [written(n) for n in range(100, 0, -1)]
    assert score(answer, row("extraction", {"x-match": rule}, gold), "strict").value == pytest.approx(0.99)


def test_the_schema_still_decides_what_is_valid():
    schema = {"properties": {"total": {"type": "number", "x-match": "amount"}}}
    result = score({"total": "$5"}, row("extraction", schema, {"total": 5}), "strict")
    assert (result.value, result.reason, result.metrics["field_f1"]) == (0, "schema", 0)


def test_date_reads_the_day_as_written_and_keeps_equal_moments_equal():
    task = row("extraction", {"items": {"format": "date-time", "x-match": "date"}}, ["2024-03-05T23:00:00-05:00"])
    answers = ("2024-03-06T04:00:00Z", "5 March 2024", "6 March 2024")
    assert [score([one], task, "strict").reason for one in answers] == ["ok", "schema", "schema"]
    task["schema"] = json.dumps({"items": {"x-match": "date"}})
    assert [score([one], task, "strict").value for one in answers] == [1, 1, 0]


@pytest.mark.parametrize(
    "rule",
    [[], "wording", ["exact", "text"], [{"tolerance": 1}, {"tolerance": 2}], {"judge": ""}, {"text": 1}, "judge"],
)
def test_a_rule_that_is_not_understood_is_refused(rule):
    with pytest.raises(structbench.InputError, match="x-match"):
        structbench.task("p", {"x-match": rule}, [1])


def test_text_agrees_with_people_on_short_answers():
    lines = shared_lines("oracles/evouna-nq.jsonl.gz")
    rows = [row("extraction", gold={"answer": {"x-any": line["gold"]}}) for line in lines]
    scores = structbench.score_many([{"answer": line["answer"]} for line in lines], rows, match={"*": "text"})
    verdicts = [(found.value == 1, line["right"]) for found, line in zip(scores, lines, strict=True)]
    assert sum(ours == theirs for ours, theirs in verdicts) >= 0.865 * len(lines)
    assert verdicts.count((True, False)) <= 6
