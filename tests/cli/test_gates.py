"""A gate fails what a careful person would, and never passes for want of evidence."""

import pytest

from structbench.scoring.stats import paired
from tests.support.command import run, write_lines
from tests.support.decisions import answered, failed, record, write_run
from tests.support.simulated_runs import CASES, failure_rate


@pytest.fixture
def gate(tmp_path):
    def compare(base, new, *options):
        files = [write_lines(tmp_path / name, lines) for name, lines in (("base.jsonl", base), ("new.jsonl", new))]
        return run("compare", *files, "--fail-on-regression", *options)

    return compare


@pytest.fixture
def threshold(tmp_path):
    return lambda records, *options: run("score", write_lines(tmp_path / "r.jsonl", records), *options)


def right(rows):
    return [answered(row, True) for row in range(rows)]


def wrong(rows):
    return [answered(row, False) for row in range(rows)]


def invoices(shift, iban):
    """Either run has a fifth of 40 fields wrong, in other rows. Every tenth row has an IBAN."""
    for row in range(200):
        gold = {f"f{at}": at for at in range(40)} | ({"iban": "DE02"} if row % 10 == 0 else {})
        answer = {name: -1 if (at + row + shift) % 5 == 0 else value for at, (name, value) in enumerate(gold.items())}
        yield record(row, answer | ({"iban": iban} if "iban" in gold else {}), gold)


def test_a_rare_field_that_breaks_fails_the_gate_and_is_named(gate):
    done = gate(invoices(0, "DE02"), invoices(1, "DE03"), 0.02)
    assert done.status == 1 and done.err.count("Regression") == 1
    assert "in the field iban: new scores 0.000 where base scores 1.000, on 20 rows" in done.err
    assert done.out.split("\nfield")[1].splitlines()[2].split()[:5] == ["iban", "20", "1.000", "0.000", "-1.000"]
    (pair,) = gate(invoices(0, "DE02"), invoices(1, "DE02"), "--json").json()["comparisons"]
    assert len(pair["fields"]) == 41


def test_an_invented_field_fails_the_gate_though_the_score_rises(gate):
    gold = {"a": 1, "b": 2}
    base = [record(row, gold | {"b": 2 * (row < 30)}, gold) for row in range(60)]
    new = [record(row, gold | ({"note": "x"} if row < 10 else {}), gold) for row in range(60)]
    done = gate(base, new)
    assert "new is better than base" in done.out and done.status == 1 and "in the field note" in done.err
    assert done.out.split("changed row")[1].splitlines()[2].startswith("r0 ")


def test_many_values_or_samples_in_one_row_are_one_piece_of_evidence(gate):
    gold = {"items": list(range(100, 200))}
    base = [record(row, gold, gold) for row in range(30)] * 5
    new = [record(row, gold if row > 1 else {"items": list(range(100))}, gold) for row in range(30)] * 5
    (field,) = gate(base, new, "--json").json()["comparisons"][0]["fields"]
    assert (field["field"], field["n"], field["worse"], field["p_drop"]) == ("items[]", 30, 2, 0.25)


def test_one_sample_against_twenty_is_no_regression(gate):
    """A model that is right 19 times in 20 gets all of 15 single samples right nearly half the time."""
    twenty = [answered(row, sample > 0) for row in range(15) for sample in range(20)]
    assert gate(right(15), twenty).status == 0
    assert gate(right(15), [answered(row, sample < 2) for row in range(15) for sample in range(20)]).status == 1


@pytest.mark.parametrize(
    ("new", "cause"),
    [
        (
            [answered(0, True), *(record(row, {"a": 0}, {"a": -row}) for row in range(1, 200))],
            "other gold or schema: 199",
        ),
        (right(197), "missing in new: 3"),
        (right(210), "missing in base: 10"),
        (right(197) + [failed(row) for row in range(197, 200)], "api_error in new: 3"),
        (right(200) + [failed(row) for row in range(3)] * 2, "api_error in new: 3"),
    ],
)
def test_rows_that_cannot_be_paired_count_as_unscored(gate, new, cause):
    done = gate(right(200), new)
    assert done.status == 1 and cause in done.err and "--max-unscored" in done.err


def test_the_unscored_rows_of_both_runs_add_up(gate):
    base, new = [failed(0), failed(1), *right(200)[2:]], [*right(198), failed(198), failed(199)]
    assert [gate(base, right(200)).status, gate(base, new).status] == [0, 1]
    assert gate(base, new, "--max-unscored", 0.02).status == 0


def test_a_small_config_that_is_gone_fails_the_gate(gate):
    large = [answered(row, True, subset="large", task_type="extraction") for row in range(200)]
    done = gate([*large, answered(200, True, subset="small", task_type="extraction")], large)
    assert done.status == 1 and "No row of small" in done.err


def test_a_gate_that_no_drop_could_fail_is_refused(gate):
    assert gate(right(4), wrong(4)).refused("no drop could fail", "at least 5 rows")
    assert gate(right(4) * 20, wrong(4) * 20).refused("at least 5 rows")
    assert [gate(right(5), new).status for new in (wrong(5), right(5))] == [1, 0]
    few_right = right(3) + wrong(50)[3:]
    assert gate(few_right, wrong(50)).refused("2 more on which base scores above 0")
    half_right = right(25) + wrong(50)[25:]
    assert gate(half_right, wrong(50), 0.5).refused("a margin below 0.500")
    assert gate(half_right, wrong(50), 0.49).status == 1


def test_small_changes_could_show_a_small_difference(gate):
    gold = dict.fromkeys("abcdefghij", 1)
    base, new = ([record(row, gold | {"a": int(row // 10 != at)}, gold) for row in range(100)] for at in (0, 1))
    # 2.8 standard errors of 20 changes of 0.1 in 100 rows.
    assert gate(base, new, "--json").json()["comparisons"][0]["detectable"] == pytest.approx(2.8 * 0.2**0.5 / 100)


def test_a_threshold_counts_rows_and_not_samples(threshold):
    done = threshold(right(95) * 20 + [failed(row) for row in range(95, 100)], "--fail-under", 0.9)
    assert done.status == 1 and "5 of the 100 rows" in done.err
    assert threshold(right(100) + [failed(row) for row in range(5)] * 3, "--fail-under", 0.9).status == 1
    assert threshold(right(100) * 3 + [failed(row) for row in range(4)], "--fail-under", 0.9).status == 0
    done = threshold(right(100) * 3 + [failed(row) for row in range(5)], "--fail-under", 0.9)
    assert done.status == 1 and "unscored in 5 rows. That is a share of 0.0125" in done.err


def test_failed_samples_are_said_and_counted(gate, tmp_path):
    half = right(100) + list(map(failed, range(100)))
    done = gate(right(100) * 2, half)
    assert done.status == 1 and "a share of 0.5," in done.err and "In 100 rows, some samples of new" in done.out
    assert "new (100 rows)" in run("leaderboard", tmp_path / "base.jsonl", tmp_path / "new.jsonl").out
    assert [gate(right(100), [*right(100), failed(0)], "--max-unscored", most).status for most in (0, 0.01)] == [1, 0]


def test_the_flag_may_stand_before_the_files(tmp_path):
    base, new = write_run("base", 9, folder=tmp_path), write_run("new", 9, 0, tmp_path)
    flag = "--fail-on-regression"
    done = [run("compare", *words) for words in ((flag, base, new), (flag, new, base), (flag, 0.1, base, new))]
    assert [one.status for one in done] == [1, 2, 1] and run("compare", flag, 2, base, new).refused("from 0 to 1")
    assert done[0].err.count("Regression") == 1 and "Regression overall and in the field a:" in done[0].err


@pytest.mark.parametrize(("worse", "tied"), [(4, 0), (5, 0), (6, 0), (10, 0), (5, 25), (6, 24)])
def test_the_interval_agrees_with_the_verdict(worse, tied):
    before, after = (paired.RowScore(paired.Spread(value), "", "tasks", "extraction") for value in (1, 0.75))
    found = paired.difference([(before, after)] * worse + [(before, before)] * tied)
    assert (found["ci95"][1] < 0) == (found["p_value"] < 0.05) == (worse > 5)


@pytest.mark.parametrize("options", [["--fail-under", 0], ["--fail-under", "a=0"], []])
def test_nothing_scored_never_passes(threshold, options):
    done = threshold(map(failed, range(3)), *options, "--max-unscored", 1)
    assert done.status == 1 and "No row is scored" in done.err


def test_what_a_threshold_names(threshold):
    records = [record(row, {"score": 0, "b": 2}, {"score": 1, "b": 2}) for row in range(3)]
    assert [threshold(records, "--fail-under", f"{name}=0.4").status for name in ("score", "b", "wholly_right")] == [
        1,
        0,
        1,
    ]
    assert threshold(records, "--fail-under", "c=0").refused("--fail-under c:")


def test_models_are_called_by_name_within_100_columns(tmp_path):
    names = [f"a-provider-of-models/a-very-long-name-of-a-model-70B-Instruct-v{number}" for number in (1, 2)]
    files = [write_run(name[-2:], 30, right, tmp_path, model=name) for name, right in zip(names, (30, 10), strict=True)]
    for command in (["compare", "--fail-on-regression"], ["leaderboard"]):
        done = run(command[0], *files, *command[1:])
        assert max(map(len, done.out.splitlines())) <= 100 and all(name in done.out for name in names)
    assert f"{names[1]} scores 0.333 where {names[0]}" in run("compare", *files, "--fail-on-regression").err
    same = [write_run(name, 30, right, tmp_path, model="m") for name, right in (("old", 30), ("new", 10))]
    assert run("compare", *same, "--markdown").out.startswith("new.jsonl is worse than old.jsonl by 0.667")


@pytest.mark.parametrize(
    ("case", "trials", "least", "most"),
    [
        ("equal: 12 rows", 200, 0, 0.05),
        ("equal: 30 skewed rows, 1 sample and then 20", 60, 0, 0.05),
        ("overall: 500 rows that pass or fail, 0.7 to 0.6", 40, 0.85, 1),
        ("one config of 5: 200 rows, 0.85 to 0.70", 15, 0.6, 1),
        ("a field in 20 of 200 rows, among 50: 1 to 0", 5, 1, 1),
    ],
)
def test_false_alarms_and_power(monkeypatch, case, trials, least, most):
    monkeypatch.setattr(paired, "RESAMPLES", 2)
    assert least <= failure_rate(*CASES[case], trials) <= most


def test_runs_that_were_matched_in_other_ways_are_refused(tmp_path):
    replies, stored = write_run("r", 9, folder=tmp_path), tmp_path / "lenient.jsonl"
    run("score", replies, "--match", "a=text", "--out", stored)
    assert run("compare", stored, replies).refused("differ in how fields are matched", "the same --match")
