"""The leaderboard's ranks, its incomplete models, its costs and its decision."""

import random
from functools import partial

import pytest

import structbench
from structbench.decisions.ranking import standings
from structbench.results.prices import dollars, read_prices
from structbench.scoring.stats.paired import RowScore, Spread
from tests.support.api import completion
from tests.support.command import rows_of, run, write_lines, write_replies
from tests.support.decisions import answered, failed, record, write_run

TOKENS = {"prompt_tokens": 1000, "completion_tokens": 100}


@pytest.fixture
def model(tmp_path):
    return partial(write_run, folder=tmp_path)


@pytest.fixture
def file(tmp_path):
    return lambda name, records: write_lines(tmp_path / f"{name}.jsonl", records)


def board(*arguments):
    return run("leaderboard", *arguments, "--json").json()


def column(found, key):
    return {entry["model"]: entry[key] for entry in found["models"]}


@pytest.mark.parametrize("models", [33, 50, 200])
def test_right_and_wrong_are_ranked_apart_among_many_models(models):
    runs = [[RowScore(Spread(float(at < 10)), "", "tasks", "extraction")] * 20 for at in range(models)]
    assert [standing.rank for standing in standings(runs)] == [1] * 10 + [11] * (models - 10)


def test_poor_models_do_not_lift_a_worse_one_to_rank_1(model):
    files = [model("best", 30), model("cheap", 30, 20), *(model(f"junk{at}", 30, at) for at in range(12))]
    found = board(*files)
    assert column(found, "rank")["cheap"] == 2 and found["decision"]["not_worse"] == []


def test_a_lower_score_never_has_a_better_rank(file):
    gold = dict.fromkeys("abcdefghij", 1)
    slips = file("slips", (record(row, gold | {"a": int(row >= 8)}, gold, cost=1) for row in range(30)))
    falls = file("falls", (record(row, gold if row >= 5 else {}, gold, cost=2) for row in range(30)))
    found = board(falls, slips, file("best", (record(row, gold, gold, cost=3) for row in range(30))))
    assert list(column(found, "rank").items()) == [("best", 1), ("slips", 2), ("falls", 2)]
    assert found["decision"]["cheapest"] == "best"


def test_a_model_at_the_baseline_is_never_the_cheapest(file):
    def answers(cost, answer):
        return (record(row, answer or {"a": int(row < 3)}, {"a": int(row < 3)}, cost=cost) for row in range(20))

    found = board(file("real", answers(2, None)), file("constant", answers(1, {"a": 0})))
    assert set(column(found, "rank").values()) == {1} and found["decision"]["cheapest"] == "real"


def test_four_rows_prove_nothing(model):
    found = board(model("good", 4), model("bad", 4, 0))
    assert column(found, "rank") == {"good": 1, "bad": 1}
    assert "on 4 rows no model could be shown to be better" in found["decision"]["sentence"]


def test_the_board_and_compare_use_one_test(model):
    for right, rank in ((15, 1), (14, 2)):
        files = model("a", 20), model("b", 20, right)
        assert column(board(*files), "rank")["b"] == rank
        assert ("b is worse than a" in run("compare", *files).out) == (rank == 2)


def test_incomplete_models_go_below_unranked_and_shrink_nothing(model, file):
    incomplete = {
        model("few", 5): "5 of the 60 rows (missing: 55)",
        model("also few", 5): "5 of the 60 rows",
        model("most", 54): "54 of the 60 rows",
        file("failing", (answered(row, True) if row < 20 else failed(row) for row in range(60))): "api_error: 40",
        file("down", map(failed, range(60))): "none of its rows is scored",
        file("elsewhere", (answered(row, True) for row in range(100, 160))): "0 of the 60 rows",
        file("regolded", (record(row, {"a": 0.5}, {"a": 0.5}) for row in range(60))): "other gold or schema: 60",
        file("empty", []): "no replies",
    }
    found = board(*incomplete, model("good", 60, 50), model("poor", 60, 20))
    assert list(column(found, "rank").items())[:2] == [("good", 1), ("poor", 2)] and found["shared_rows"] == 60
    assert found["decision"]["best"] == "good"
    for path, reason in incomplete.items():
        assert column(found, "rank")[path.stem] is None and reason in column(found, "unranked")[path.stem]


def test_a_page_is_made_with_incomplete_models(model, file, tmp_path):
    done = run("leaderboard", file("empty", []), model("few", 5), model("good", 240, 200), "--out", tmp_path / "b.html")
    assert done.out.startswith("good is the only ranked model, at 0.833.")
    assert "few is not ranked" in done.out and "published" not in done.out


@pytest.mark.parametrize(("others", "rows"), [(1, 46), (2, 46), (2, 100), (9, 400)])
def test_extra_rows_are_left_out(model, others, rows):
    found = board(model("extra", rows, 40), *(model(f"m{at}", 40, 38) for at in range(others)))
    assert set(column(found, "rank").values()) == {1} and found["shared_rows"] == 40
    assert column(found, "score")["extra"] == 1 and column(found, "extra_rows")["extra"] == rows - 40
    assert f"on 40 of {rows} rows" in found["decision"]["sentence"]


@pytest.mark.parametrize("sizes", [(30, 30), (228,)])
def test_a_small_part_of_a_fuller_run_is_incomplete(model, sizes):
    found = board(*(model(f"part{at}", size) for at, size in enumerate(sizes)), model("whole", 300, 280))
    assert list(column(found, "rank").values()) == [1] + [None] * len(sizes) and found["shared_rows"] == 300


def test_the_decision_says_when_failures_decide(model, file):
    def failing(name, lost):
        return file(name, (answered(row, True) if row >= lost else failed(row) for row in range(200)))

    sentence = board(failing("good", 10), model("worse", 200, 199))["decision"]["sentence"]
    assert sentence.startswith(
        "worse has the highest score, 0.995. good is behind only because it has no score for 10 rows"
    )
    sentence = board(failing("good", 12), model("broken", 200, 0))["decision"]["sentence"]
    assert "But good, unranked for lack of 12 rows, would lead at 0.940" in sentence


def test_a_model_that_lacks_a_small_config_is_not_ranked(file):
    def rows(lost):
        for row in range(100):
            kind = {"subset": "small" if row < 4 else "large", "task_type": "extraction"}
            yield failed(row, **kind) if row < lost else answered(row, True, **kind)

    found = board(file("whole", rows(0)), file("unlucky", rows(1)), file("lacking", rows(3)))
    assert column(found, "rank") == {"whole": 1, "unlucky": 1, "lacking": None}
    assert "3 of the 4 of small" in column(found, "unranked")["lacking"]


def test_a_folder_may_hold_several_models(model, tmp_path):
    for name, right in (("gpt", 30), ("llama-sample-1", 10), ("llama-sample-2", 20)):
        model(name, 30, right)
    assert list(column(board(tmp_path), "score").values()) == [1, 0.5]


def test_runs_that_were_cut_off_at_different_rows_do_not_outvote_a_whole_one(model):
    found = board(model("a", 100), model("b", 120), model("whole", 200, 150))
    assert column(found, "rank") == {"whole": 1, "b": None, "a": None}


def test_rows_that_no_model_has_a_score_for_are_counted(file):
    files = [file(name, [failed(0), failed(1), *(answered(row, True) for row in range(2, 12))]) for name in "ab"]
    found = board(*files)
    assert (found["shared_rows"], found["unscored_rows"], column(found, "rank")) == (
        10,
        {"api_error": 2},
        {"a": 1, "b": 1},
    )


def test_a_few_failed_requests_count_as_zero(model, file):
    unlucky = file("unlucky", [failed(0), *(answered(row, row < 196) for row in range(1, 200))])
    hiding = file("hiding", (answered(row, True) if row < 192 else failed(row) for row in range(200)))
    found = board(hiding, unlucky, model("whole", 200, 196))
    assert list(column(found, "score").items()) == [("whole", 0.98), ("unlucky", 0.975), ("hiding", 0.96)]
    assert None not in column(found, "rank").values() and found["shared_rows"] == 200


def test_runs_of_one_model_are_told_apart_and_priced_by_either_name(model):
    files = model("old", 10, model="m", **TOKENS), model("new", 10, model="m", **TOKENS)
    found = board(*files, "--price", "m=1,0", "--price", "new.jsonl=2,0")
    assert column(found, "cost") == pytest.approx({"m (old.jsonl)": 1, "m (new.jsonl)": 2})
    twice = ["--price", "m=1,0", "--price", "new=2,0"]
    assert run("leaderboard", files[1], model("other", 10), *twice).refused("twice for one model, as m and as new")
    assert run("score", files[1], *twice).refused("twice for one model")


def test_replies_in_memory_that_name_no_model_are_numbered():
    runs = [structbench.score_files([answered(row, row < right) for row in range(9)]) for right in (1, 9)]
    assert [entry["model"][-3:] for entry in structbench.leaderboard(*runs).models] == ["(2)", "(1)"]


def test_the_decision_names_the_best_and_the_cheapest_that_is_not_worse(model):
    files = [model(name, 40, right, **TOKENS) for name, right in (("tiny", 10), ("small", 38), ("large", 40))]
    prices = ["--price", "large=10,30", "--price", "small=1,3", "--price", "tiny=0.1,0.3"]
    assert " ".join(run("leaderboard", *files, *prices).out.split("\n\n")[0].split()) == (
        "large has the highest score, 1.000, and small is not shown to be worse; "
        "the cheapest of these is small, which scores 0.950 at $1.30 per 1,000 rows."
    )
    assert board(*files, *prices[:2])["decision"]["sentence"].endswith("but none is known for small.")
    assert board(*files)["decision"]["cheapest"] is None
    assert column(board(*files, *prices[:2], "--price", "2,0"), "cost") == pytest.approx(
        {"large": 13, "small": 2, "tiny": 2}
    )


def test_cost_is_of_one_reply_to_each_row(model, file):
    def response(row):
        usage = {"prompt_tokens": 4000, "completion_tokens": 400}
        body = completion(f'{{"a": {row}}}')
        return answered(row, True) | {"prediction": body | {"choices": body["choices"] * 4, "usage": usage}}

    uncounted = dict.fromkeys(TOKENS, 0)
    files = [
        model("plain", 40, **TOKENS),
        file("samples", [answered(row, True, **TOKENS) for row in range(40)] * 4),
        file("choices", map(response, range(40))),
        file("failing", [failed(0), *(answered(row, True, **TOKENS) for row in range(1, 40))]),
        file("patchy", (answered(row, True, **[TOKENS, TOKENS, {}, TOKENS, uncounted][row % 5]) for row in range(40))),
    ]
    assert list(column(board(*files, "--price", "1,10"), "cost").values()) == pytest.approx([2] * 5)
    seldom = file("seldom", (answered(row, True, **(TOKENS if row < 3 else {})) for row in range(40)))
    assert column(board(seldom, "--price", "1,10"), "cost") == {"seldom": None}


def test_stored_results_take_prices(model, tmp_path):
    stored = tmp_path / "stored.csv"
    structbench.score_files(model("r", 10, model="m", **TOKENS), price={"m": (1, 0)}, out=stored)
    costs = [column(board(stored, *price), "cost")["m"] for price in ([], ["--price", "5,0"], ["--price", "m=5,0"])]
    assert costs == pytest.approx([1, 1, 5])
    results = structbench.load_results(stored)
    assert structbench.leaderboard(results, price={"m": (3, 0)}).models[0]["cost"] == pytest.approx(3)
    assert run("score", stored, "--price", "m=2,0", "--json").json()["strict"]["usage"]["cost"] == pytest.approx(0.02)


@pytest.mark.parametrize("command", ["score", "report", "compare", "leaderboard"])
def test_prices_that_are_refused(model, command, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    files = [model("a", 6), model("b", 6)][: 1 if command in ("score", "report") else 2]
    assert run(command, *files, "--price", "c=1,2").refused("--price c=", "choose from a")
    assert run(command, *files, "--price", "1,2", "--price", "3,4").refused("twice for all models")
    assert run(command, *files, "--price", "a=1").refused("--price a=1", "MODEL=0.15,0.6")


def test_prices_as_people_write_them():
    assert read_prices(["org/m=1,q=4 = $0.15, $0.6"]).named == {"org/m=1,q=4": (0.15, 0.6)}
    assert read_prices((1, 2)) == read_prices("1,2")
    assert list(map(dollars, (1234.5, 0.42, 0.00123, 0))) == ["$1,234.50", "$0.42", "$0.0012", "$0.00"]


def test_an_overall_baseline_covers_all_the_rows(built, tmp_path):
    rows = [row for config in ("schema-repair", "complex-json", "ifparse-syslog") for row in rows_of(built, config)]
    results = structbench.score_files(write_replies(tmp_path / "r.jsonl", rows), built, rules="strict")
    summary, ranked = results.summary(baselines=True), structbench.leaderboard(results)
    in_its_config = summary["subsets"]["schema-repair"]["baselines"]["json_repair"]
    assert in_its_config > 0.8 and summary["baselines"]["json_repair"] == pytest.approx(in_its_config / 3)
    assert ranked.baseline.score == max(ranked.baselines.values()) < 0.5 and ranked.baseline.meaning in ranked.text()


def test_equal_models_seldom_fall_apart():
    rng, split = random.Random(1), 0
    for _ in range(100):
        models = sorted(([float(rng.random() < 0.7) for _ in range(60)] for _ in range(20)), key=sum, reverse=True)
        rows = [[RowScore(Spread(value), "ok", "s", "extraction", None, ()) for value in one] for one in models]
        split += standings(rows)[-1].rank > 1
    assert split <= 5


def test_the_sentence_agrees_with_the_ranks_on_few_rows():
    def model(name, value):
        records = [{"id": n, "gold": {"a": 1}, "prediction": {"a": value}, "model": name} for n in range(8)]
        return structbench.score_files(records)

    board = structbench.leaderboard(model("good", 1), *(model(f"poor-{n}", 2) for n in range(12)))
    assert [entry["rank"] for entry in board.models] == [1] + [2] * 12
    assert board.decision.sentence.startswith("good is best")
