"""What holds for every rule, on seeded random values."""

import itertools
import json
import unicodedata
from random import Random

import pytest

from structbench import score
from structbench.scoring.fields.comparison import agree
from tests.support.faults import random_faults, random_object, with_faults
from tests.support.rows import row

RULES = [
    "text", "amount", "date", "casefold", {"tolerance": 0}, {"similarity": 0.5}, ["text", {"similarity": 0.5}],
    ["amount", {"tolerance": 0.001}], ["date", "amount", "text"],
]  # fmt: skip
WORDS = ["the", "a", "A", "Côte", "rent", "of", "and", "per", "Smith", "(net)", "कम", "東京", "e.g.", "—"]
# Each is a schema, and spellings of one value that are equal with no rule.
SPELLINGS = [
    ({}, [0.3, 0.1 + 0.2]),
    ({}, [10**15, 1e15]),
    ({}, ["é  1,200", unicodedata.normalize("NFD", " é 1,200\n")]),
    ({}, ["5  March 2024", "5 March 2024 "]),
    ({}, ["", " ", None, []]),
    ({"format": "date-time"}, ["2024-03-05T23:30:00-05:00", "2024-03-06T04:30:00Z", "2024-03-06t04:30:00.000+00:00"]),
    ({"format": "time"}, ["10:00:00+02:00", "08:00:00Z"]),
    ({"type": ["string", "number"]}, ["1.200", 1.2, "1.2"]),
    ({"x-pydantic": {"type": "set"}}, [["a", "b"], ["b", "a", "b"]]),
]


def never(expected, actual):
    return False


def spelt(rng, shape):
    if isinstance(shape, dict):
        return {key: spelt(rng, inner) for key, inner in shape.items()}
    return (
        [spelt(rng, inner) for inner in rng.sample(shape, len(shape))] if isinstance(shape, list) else rng.choice(shape)
    )


@pytest.mark.parametrize("rule", [*RULES, never])
def test_a_rule_never_fails_what_passes_without_it(rule):
    for seed in range(25):
        rng = Random(seed)
        kinds = dict(zip("abc", rng.sample(SPELLINGS, 3), strict=True))
        item = {"properties": {key: place for key, (place, _) in kinds.items()}}
        shape = {"v": [{key: tuple(values) for key, (_, values) in kinds.items()}] * rng.choice([1, 3, 3, 3, 35])}
        task, answer = row("extraction", {"properties": {"v": {"items": item}}}, spelt(rng, shape)), spelt(rng, shape)
        assert score(answer, task, "strict").metrics["exact_match"] == 1, seed
        name = rng.choice(["*", "v", "v[]", "v[].a"])
        assert score(answer, task, match={name: rule}).metrics["exact_match"] == 1, seed


@pytest.mark.parametrize("rule", [*RULES, never])
def test_a_rule_keeps_the_spellings_that_tool_calls_allow(rule):
    tools = [{"name": "f", "parameters": {}}]
    for gold, given in (("San Francisco, CA", "san francisco CA"), ("2*x**2", "2x^2"), ("2024/03/04", "2024-03-04")):
        task = row("tool_call", tools, [{"name": "f", "arguments": {"v": gold, "w": [gold]}}])
        reply = json.dumps({"name": "f", "arguments": {"v": given, "w": [given]}})
        assert score(reply, task, "strict").value == score(reply, task, match={"*": rule}).value == 1


@pytest.mark.parametrize("rule", RULES)
def test_a_rule_never_lowers_a_score(rule):
    for seed in range(30):
        rng = Random(seed)
        gold = random_object(rng)
        task, answer = row("extraction", gold=gold), with_faults(gold, random_faults(rng, gold))
        assert score(answer, task, match={"*": rule}).value >= score(answer, task, "strict").value - 1e-9, seed


def number(rng):
    """A spelling, and the number that it stands for."""
    whole, cents = rng.choice([1, 4, 12, 15, 120, 1200, 1500, 41000]), rng.choice([2, 5, 25])
    words = {1: "one", 4: "four", 12: "twelve", 15: "fifteen"}
    return rng.choice(
        [
            (str(whole), whole), (f"-{whole}", -whole), (f"−{whole}", -whole), (f"{whole:,}", whole), (f".{cents}", float(f".{cents}")),
            (f"{whole}.{cents}", float(f"{whole}.{cents}")), (f"{whole},{cents}", float(f"{whole}.{cents}")),
            (f"{whole}{cents}", int(f"{whole}{cents}")), (f"{whole}/{cents}", whole / cents), (f"{whole}²", whole**2),
            (f"{whole} million", whole * 10**6), (f"{whole} billion", whole * 10**9), (f"{whole}k", whole * 1000),
            (words.get(whole, str(whole)), whole), (f"{whole}½", whole + 0.5), (f"{whole}%", whole / 100),
            (f"{whole}e-{cents}", whole * 10.0**-cents), (f"{whole}e{cents}", whole * 10**cents),
            (str(whole).translate(str.maketrans("0123456789", "०१२३४५६७८९")), whole),
        ]
    )  # fmt: skip


@pytest.mark.parametrize("rule", [rule for rule in RULES if rule != ["amount", {"tolerance": 0.001}]])
def test_no_rule_passes_texts_whose_numbers_differ(rule):
    rng, passed = Random(0), 0
    for _ in range(1500):
        before, after = (rng.choices(WORDS, k=rng.choice([0, 0, 1, 6])) for _ in range(2))
        (one, ours), (other, theirs) = number(rng), number(rng)
        texts = [" ".join([*before, middle, *after]) for middle in (one, other)]
        passed += (is_passed := agree(*texts, rule))
        assert ours == theirs or not is_passed, texts
    assert passed


# Each magnitude's power of ten.
SIZES = {
    "": 0, " million": 6, " billion": 9, " Mio.": 6, " Mrd.": 9, " млн": 6, " млрд": 9, " тыс.": 3, " mln": 6, " mld": 9, "万": 4,
    "億": 8, "만": 4, "억": 8, " लाख": 5, " करोड़": 7, " مليون": 6, " مليار": 9, " juta": 6, " miliar": 9, " milyon": 6, " bin": 3,
}  # fmt: skip
# Where the sign and the number stand.
SUMS = [
    "{s}US${n}", "{s}R$ {n}", "{s}Rs.{n}", "{s}kr. {n}", "Rp.{s}{n}", "EUR{s}{n}", "{s}CHF {n}", "{s}руб.{n}", "Saldo{s}{n} zł",
    "余额{s}{n}元", "気温{s}{n}", "잔액{s}{n}", "ยอด{s}{n}", "الرصيد{s}{n}", "баланс{s}{n} руб", "low{s}{n}°", "net{s}€{n}", "{s}P{n}",
    "Total: {s} {n}", "{s}{n} €",
]  # fmt: skip


def a_sum(rng, sizes):
    digits, sign, size = (
        rng.choice(["5", "50", "500", "0.5", "5.5"]),
        rng.choice(["", "", "-", "−", "–", "－", "("]),
        rng.choice(sizes),
    )
    value = float(f"{digits}e{SIZES[size]}") * (-1 if sign else 1)
    return {"s": "", "n": f"({digits}){size}"} if sign == "(" else {"s": sign, "n": digits + size}, value


@pytest.mark.parametrize("rule", RULES)
def test_no_rule_passes_another_sum_in_any_script(rule):
    rng, passed = Random(0), 0
    for _ in range(1500):
        layout = rng.choice(["{}", "{}", "The year closed with {} in the books"]).format(rng.choice(SUMS))
        sizes = rng.choice([[""], rng.sample(list(SIZES), 2)])
        (one, ours), (other, theirs) = a_sum(rng, sizes), a_sum(rng, sizes)
        texts = layout.format(**one), layout.format(**other)
        passed += (is_passed := agree(*texts, rule))
        assert ours == theirs or not is_passed, texts
        assert not agree(texts[0], theirs, rule) or ours == theirs, (texts[0], theirs)
    assert passed


def test_a_list_of_rules_passes_what_each_passes_alone():
    texts = [
        "March fifth 2024", "March 5th 2024", "5 Mar 2024", "5-Mar-2024!", "1,200 €", "1200 €", "$1,200.50", "$1,200.50!",
        "the sum", "The sun", "a sum", "SUM", "five", "5", 5, "20240305", "20,240,305",
    ]  # fmt: skip
    rules = ["text", "amount", "date", "casefold", {"similarity": 0.7}]
    for pair in itertools.combinations(texts, 2):
        alone = [rule for rule in rules if agree(*pair, rule)]
        assert all(agree(*pair, [one, other]) for one in alone for other in rules), pair


def with_choices(rng, value, depth=0):
    if isinstance(value, dict):
        value = {key: with_choices(rng, member, depth + 1) for key, member in value.items()}
    elif isinstance(value, list):
        value = [with_choices(rng, item, depth + 1) for item in value]
    if depth and rng.random() < 0.15:
        return {"x-any": rng.sample([value, rng.choice([None, "abcd", 2, random_object(rng, 1)])], 2)}
    return value


def plain_golds(gold):
    if isinstance(gold, dict) and "x-any" in gold:
        return [one for option in gold["x-any"] for one in plain_golds(option)]
    if isinstance(gold, dict):
        return [dict(zip(gold, values, strict=True)) for values in itertools.product(*map(plain_golds, gold.values()))]
    return list(map(list, itertools.product(*map(plain_golds, gold)))) if isinstance(gold, list) else [gold]


def test_gold_with_choices_scores_as_the_best_gold_that_it_stands_for():
    tried = 0
    for seed in range(300):
        rng = Random(seed)
        plain = random_object(rng, 2)
        gold, answer = with_choices(rng, plain), with_faults(plain, random_faults(rng, plain, rng.randrange(4)))
        if 1 < json.dumps(gold).count("x-any") + 1 <= 5:
            best = max(score(answer, row("extraction", gold=one), "strict").value for one in plain_golds(gold))
            assert score(answer, row("extraction", gold=gold), "strict").value == pytest.approx(best), seed
            tried += 1
    assert tried > 100


@pytest.mark.parametrize(
    "rule", ["text", "amount", ["text", {"similarity": 0.7}], lambda a, b: str(a)[:2] == str(b)[:2] == "ab"]
)
def test_a_further_fault_never_raises_a_score(rule):
    for seed in range(50):
        rng = Random(seed)
        gold = random_object(rng)
        task, faults = row("extraction", gold=gold), random_faults(rng, gold)
        options = {"match": {"*": rule}, "weight": {rng.choice(list(gold)): 3}}
        values = [score(with_faults(gold, faults[:count]), task, **options).value for count in range(len(faults) + 1)]
        assert values[0] == 1 and all(after <= before + 1e-9 for before, after in itertools.pairwise(values)), seed


@pytest.mark.parametrize("rule", RULES)
def test_any_text_is_read_without_an_error_and_either_way_round(rule):
    pieces = [
        *"0123456789.,'-+()$€%: ²½Ⅳ٤\ud800\u0301\x00ẞİ",
        "2024",
        "999",
        "mar",
        "million",
        "t",
        "pm",
        "z",
        " a ",
        "the ",
        "two",
    ]
    rng = Random(1)
    for _ in range(600):
        one = rng.choices(pieces, k=rng.randint(1, 9))
        texts = "".join(one), "".join([piece if rng.random() < 0.8 else rng.choice(pieces) for piece in one])
        assert agree(*texts, rule) == agree(*texts[::-1], rule), ascii(texts)
