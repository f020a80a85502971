"""Tables and notes stay within 100 columns, and lose nothing."""

import random
import unicodedata
from collections import Counter

from structbench.files.display import table, wrapped


def width(line):
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in line)


def test_a_small_table():
    assert table(["name", "n"], [["[bold]a", 12], ["日本", 3]]) == "name     n\n-------  --\n[bold]a  12\n日本     3"
    assert table(["a|b"], [["*x*"]], markdown=True) == "| a\\|b |\n| --- |\n| \\*x\\* |"


def test_any_table_fits_and_keeps_every_character():
    rng = random.Random(1)
    for _ in range(40):
        sizes = [rng.choice([1, 5, 12, 40, 150]) for _ in range(rng.randint(1, 14))]
        lines = [["".join(rng.choices("abc語 ", k=rng.randint(0, size))) for size in sizes] for _ in range(3)]
        text = table([f"Q {n}" for n in range(len(sizes) + 1)], [[n, *line] for n, line in enumerate(lines)])
        assert max(map(width, text.splitlines())) <= 100
        given, shown = Counter("".join(map("".join, lines))), Counter(text)
        assert [shown[char] for char in "abc語"] == [given[char] for char in "abc語"]


def test_columns_that_do_not_fit_go_on_under_the_same_names():
    text = table(["model", *(f"config-{n}" for n in range(15))], [["small", *["0.123"] * 15]])
    assert text.count("small") == 2 and text.count("0.123") == 15


def test_a_note_breaks_between_words_and_never_within_a_place_or_a_command():
    for length in range(60, 100):
        note = f"{'p' * length}, line 12: no column 'Total due' is there; try `structbench run --dry-run` first"
        text = wrapped(note)
        assert max(map(len, text.splitlines())) <= 100 and text.split() == note.split()
        assert all(words in text for words in ("line 12", "'Total due'", "`structbench run --dry-run`"))
