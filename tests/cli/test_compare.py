import pandas
import pytest

from structbench.scoring.stats.signs import holm
from structbench.scoring.tasks.table import right_answer
from tests.support.command import rows_of, run, write_replies


@pytest.fixture
def passing(built, tmp_path):
    """A file in which the rows with these numbers are right."""

    def write(name, numbers):
        rows = rows_of(built, "complex-json")
        return write_replies(tmp_path / name, rows, lambda row: right_answer(row) if rows.index(row) in numbers else "")

    return write


def test_a_run_does_not_differ_from_itself(built, passing):
    file = passing("a.jsonl", range(10))
    (found,) = run("compare", file, file, "--dataset", built, "--json").json()["comparisons"]
    assert (found["difference"], found["p_value"], found["flipped"]) == (0, 1, [])
    # With no flip in 26 rows, the share that flips is below this at 95%.
    assert found["ci95"] == pytest.approx([-0.1088, 0.1088], abs=1e-4)
    assert "No difference" in run("compare", file, file, "--dataset", built).out


def test_the_p_value_is_mcnemars_whatever_the_ties(built, passing):
    files = passing("a.jsonl", range(10)), passing("b.jsonl", range(1, 18))
    (found,) = run("compare", *files, "--dataset", built, "--json").json()["comparisons"]
    assert (found["better"], found["worse"], found["tied"], len(found["flipped"])) == (8, 1, 17, 9)
    # The chance of a split of 9 flips that is at least as uneven as 8 to 1.
    assert found["p_value"] == pytest.approx(2 * (1 + 9) / 2**9)
    assert 0 < found["ci95"][0] < found["difference"] == pytest.approx(7 / 26)
    assert "b is better than a" in run("compare", *files, "--dataset", built).out
    assert len(run("compare", *files, files[0], "--dataset", built, "--json").json()["comparisons"]) == 3


def test_holm():
    assert holm([0.01, 0.04, 0.03]) == pytest.approx([0.03, 0.06, 0.06])


def test_stored_results_compare_only_under_one_signature(built, passing, tmp_path):
    file = passing("a.jsonl", range(10))
    for name, rules in (("both.csv", "both"), ("strict.parquet", "strict"), ("published.jsonl", "published")):
        run("score", file, "--dataset", built, "--rules", rules, "--out", tmp_path / name)
    assert "No difference" in run("compare", tmp_path / "both.csv", tmp_path / "strict.parquet").out
    assert run("compare", tmp_path / "published.jsonl", tmp_path / "strict.parquet").refused("signatures differ")
    older = tmp_path / "older.csv"
    older.write_text((tmp_path / "both.csv").read_text().replace("scorer:6", "scorer:0"))
    assert run("compare", older, file, "--dataset", built).refused("scorer:0", "scorer:6")


def test_results_saved_by_a_spreadsheet(built, passing, tmp_path):
    saved, file = tmp_path / "results.csv", passing("a.jsonl", range(10))
    run("score", file, "--dataset", built, "--rules", "strict", "--out", saved)
    results = pandas.read_csv(saved)
    results.to_csv(saved, sep=";", decimal=",", index=False)
    assert "No difference" in run("compare", saved, file, "--dataset", built).out
    results.assign(value="#N/A").to_csv(saved, index=False)
    assert run("compare", saved, file, "--dataset", built).refused("results.csv, line 2", "'#N/A'")
