"""Which characters of two values are marked as differing."""

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from structbench.reports.differences import mismatch
from structbench.reports.marking import marked


def written(pieces):
    return "".join(
        "…" if isinstance(piece, int) else f"[{piece[0]}]" if isinstance(piece, list) else piece for piece in pieces
    )


def length(pieces):
    return sum(piece if isinstance(piece, int) else len("".join(piece)) for piece in pieces)


@pytest.mark.parametrize(
    ("expected", "actual", "left", "right"),
    [
        ("a  b", "a b", '"a [ ]b"', '"a b"'),
        ("a", "a\n", '"a"', '"a[\n]"'),
        ("a\tb", "a b", '"a[\t]b"', '"a[ ]b"'),
        ("INV-0012", "INV-0013", '"INV-001[2]"', '"INV-001[3]"'),
        ("Acme Corp", "ACME Corp", '"A[cme] Corp"', '"A[CME] Corp"'),
        ("Paris", "Madrid", '"[Paris]"', '"[Madrid]"'),
        (
            "The cat sat on the mat",
            "A dog lay on the rug",
            '"[The cat sat] on the [mat]"',
            '"[A dog lay] on the [rug]"',
        ),
        (1, "1", "1", '["]1["]'),
        (None, "null", "null", '["]null["]'),
        (-40, 40, "[-]40", "40"),
    ],
)
def test_marks(expected, actual, left, right):
    found = mismatch(expected, actual)
    assert (written(found["expected"][0]["pieces"]), written(found["actual"]["pieces"])) == (left, right)


@pytest.mark.parametrize(
    ("expected", "actual", "note"),
    [
        (1, "1", "string"),
        ("Data", "D\u0430ta", "U+0430 cyrillic small letter a"),
        ("10 kg", "10\u00a0kg", "U+00A0 no-break space"),
        ("ab", "a\u200bb", "U+200B zero width space"),
        ("\u00e9", "e\u0301", "U+0301 combining acute accent"),
        ("Москва", "Петербург", None),
    ],
)
def test_notes_say_what_the_eye_would_miss(expected, actual, note):
    assert mismatch(expected, actual)["actual"].get("note") == note


def test_the_nearest_alternative_is_compared():
    found = mismatch({"x-any": ["IBM", "International Business Machines"]}, "International Business")
    assert [written(side["pieces"]) for side in found["expected"]] == ['"International Business[ Machines]"', '"IBM"']


@pytest.mark.parametrize("filler", ["x", "word ", " "])
def test_huge_values_are_shown_around_their_difference(filler):
    long = filler * 500_000
    left, right = map(written, marked(f"{long}#1#{long}", f"{long}#2#{long}"))
    assert "#[1]#" in left and "#[2]#" in right and len(left) < 300


def test_cutting_a_long_value_invents_no_difference():
    left, right = map(written, marked("A " + "word " * 2000 + "Y", "BBB " + "word " * 2000 + "Z"))
    assert (left.count("["), right.count("[")) == (1, 1) and left.endswith("…")


TEXTS = st.lists(st.sampled_from(["a", "b", " ", "\n", "é", "word ", "x" * 150, "ab " * 500]), max_size=12).map("".join)


@given(TEXTS, TEXTS, TEXTS, TEXTS)
def test_different_texts_never_look_alike_and_every_character_is_accounted_for(start, first, second, end):
    assume(first != second)
    texts = start + first + end, start + second + end
    left, right = marked(*texts)
    assert written(left) != written(right) and "[" in written(left + right)
    assert (length(left), length(right)) == tuple(map(len, texts))
    for pieces, text in zip((left, right), texts, strict=True):
        for count, piece in enumerate(pieces):
            assert isinstance(piece, int) or text.startswith("".join(piece), length(pieces[:count]))
