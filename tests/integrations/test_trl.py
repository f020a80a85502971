import json
import pickle

import datasets
import pytest

import structbench
from structbench.scoring.tasks.shortcuts import CONSTANTS
from structbench.scoring.tasks.table import TASK_TYPES, right_answer
from tests.support.command import rows_of
from tests.support.models import tiny_model
from tests.support.rows import A_INTEGER, row, visual_row


def rewards(function, completions, rows):
    columns = {name: [row[name] for row in rows] for name in ("id", "schema", "gold", "task_type")}
    return function(prompts=[""] * len(rows), completions=completions, completion_ids=[], trainer_state=None, **columns)


def test_bad_answers_get_zero_and_only_unscorable_rows_none():
    completions = ['<think>x</think>{"a": 1}', [{"role": "assistant", "content": '{"a": 1}'}], "", "{}", "1", "x"]
    rows = [A_INTEGER] * 4 + [row("jsonschema", {"type": "nope"}), visual_row("svg")]
    assert rewards(pickle.loads(pickle.dumps(structbench.reward)), completions, rows) == [1, 1, 0.0, 0.0, None, None]
    assert rewards(structbench.make_reward("published"), completions, rows) == [0, 1, 0, 0, 0, None]
    assert rewards(structbench.make_reward(metric="json_validity"), ["{}", ""], rows[:2]) == [1, 0]
    with pytest.raises(ValueError, match="schema_compliance"):
        rewards(structbench.make_reward(metric="typo"), ["{}"], rows[:1])


@pytest.mark.parametrize(
    "config", ["jsonschema-easy", "complex-json", "schema-repair", "ifparse-all", "structeval-text"]
)
def test_shaping_rewards_progress_and_not_constants(built, config):
    rows, shaped = rows_of(built, config), structbench.make_reward(shaped=True)
    wrap = TASK_TYPES[rows[0]["task_type"]].wrap

    def mean(reply):
        return sum(rewards(shaped, [reply(row) for row in rows], rows)) / len(rows)

    cut_off = mean(lambda row: right_answer(row)[: len(right_answer(row)) * 2 // 3])
    assert mean(right_answer) == 1 > cut_off > 0.02
    assert max(mean(lambda row, answer=answer: wrap(answer)) for answer in CONSTANTS) == 0
    assert mean(lambda row: wrap(row["schema"] or "")) == 0
    every_name = {name: 1 for row in rows_of(built, "all") for name in json.loads(row["gold"]) if isinstance(name, str)}
    assert mean(lambda row: wrap(json.dumps(every_name))) < cut_off


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("chat", [False, True])
def test_grpo_trainer_takes_steps(built, tmp_path, chat):
    trl = pytest.importorskip("trl", reason="needs the trl extra")
    rows = datasets.load_dataset(str(built), "complex-json", split="generated")
    settings = trl.GRPOConfig(
        tmp_path / "out", max_steps=3, per_device_train_batch_size=2, num_generations=2, max_completion_length=8,
        use_cpu=True, bf16=False, report_to=[], logging_steps=1, save_strategy="no", disable_tqdm=True,
    )  # fmt: skip
    functions = [structbench.reward, structbench.make_reward(shaped=True)]
    trainer = trl.GRPOTrainer(
        str(tiny_model(tmp_path / "model")),
        functions,
        settings,
        train_dataset=structbench.to_chat(rows) if chat else rows,
    )
    assert trainer.train().global_step == 3
    assert trainer.state.log_history[0]["rewards/structbench_strict/mean"] == 0
