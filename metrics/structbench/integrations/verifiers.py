"""A verifiers 0.4 taskset over any config."""

import asyncio
import itertools
from collections.abc import Iterable, Iterator
from typing import Any, Literal

import verifiers.v1 as vf
from pydantic import Field
from verifiers.v1.envs.single_agent.env import SingleAgentEnvConfig

from ..data.asked import text_messages
from ..data.inputs import TaskInputs
from ..data.splits import CHALLENGE, GENERATED, default_split
from ..files.records import Record
from ..runner.keywords import dataset_for
from ..runner.repair import complaint
from ..scoring.core.reply import Reply
from ..scoring.core.result import Score
from ..scoring.core.rows import Row
from ..scoring.engine import score
from ..scoring.graders import prepare
from ..scoring.parse.messages import ended
from ..scoring.parse.responses import read_replies
from ..scoring.tasks.table import is_visual
from .trl import is_for_training

_Trace = vf.Trace[Any, Any, Any]


class StructbenchData(vf.TaskData):
    task_type: str
    subset: str
    # Not `schema`, which pydantic uses.
    json_schema: str | None = None
    gold: str | None = None
    meta: str | None = None
    rules: str = "strict"
    repair: int = 0

    def row(self) -> Row:
        return self.model_dump(include={"id", "task_type", "gold", "meta"}) | {"schema": self.json_schema}


def _last_reply(trace: _Trace) -> Reply:
    """Not the trace's own `last_reply`, which is trimmed."""
    (reply,) = read_replies(trace.assistant_messages[-1] if trace.assistant_messages else None)
    return ended(reply, trace.calls[-1].finish_reason) if trace.calls else reply


def _message(turn: Record) -> Record:
    """verifiers has no developer's role, and keeps a call's name beside its id."""
    calls = [{"id": call["id"], **call["function"]} for call in turn.get("tool_calls", ())]
    return turn | {"role": turn["role"].replace("developer", "system")} | ({"tool_calls": calls} if calls else {})


class StructbenchTask(vf.Task[StructbenchData]):
    @property
    def key(self) -> str:
        return str(self.data.id)

    @vf.reward
    async def structbench(self, trace: _Trace) -> float:
        result = await asyncio.to_thread(score, _last_reply(trace), self.data.row(), self.data.rules)
        trace.record_metrics(dict(result.metrics))
        trace.info.update(reason=result.reason, detail=result.detail)
        if result.value is None:
            raise ValueError(f"row {self.data.id} cannot be scored: {result.detail}")
        return result.value


class StructbenchConfig(vf.TasksetConfig):
    dataset: str = ""
    """A built folder, a Hub id such as `org/name@revision`, or a file of tasks. By default the config is built from upstream."""
    config: str = "complex-json"
    """Any text config of the dataset. That of a file of tasks is the file's name, or `all`."""
    inputs: Any = Field(default_factory=dict)
    """For a file of tasks, the flags of `structbench run` that say how it is read, such as `schema` and `no_gold`."""
    mode: Literal["train", "eval"] = "eval"
    """Training takes the split `train` and evaluation `test`. Where that is absent, each takes its own end of `generated`."""
    split: str | None = None
    """A split to use instead."""
    rules: Literal["published", "strict"] = "strict"
    repair: int = 0
    """How many times a reply's syntax, wrapper and schema errors are sent back. The last reply earns the reward."""
    held_out: bool = False
    """Whether training also gets the kinds of `challenge` rows that are held out for testing."""
    num_train_examples: int = -1
    """How many rows training gets; -1 for all."""
    num_eval_examples: int = -1
    """How many rows evaluation gets; -1 for all, or for a fifth of `generated`."""


class StructbenchTaskset(vf.Taskset[StructbenchTask, StructbenchConfig]):
    def _rows(self) -> Iterable[Row]:
        config, training = self.config, self.config.mode == "train"
        source = dataset_for(config.dataset or None, [config.config], TaskInputs.among(config.inputs))
        split = source.usual_split(config.config, config.split, training=training)
        rows = source.rows(config.config, split)
        if config.split or split != default_split(source.splits(config.config), training=not training):
            return rows
        # Training and evaluation have only this split, and must not share a row.
        if split == CHALLENGE:
            return (row for row in rows if training or not is_for_training(row))
        if split in (GENERATED, "train"):
            listed = list(rows)
            cut = max(len(listed) - (len(listed) // 5 if config.num_eval_examples < 0 else config.num_eval_examples), 0)
            return listed[:cut] if training else listed[cut:]
        if training:
            raise ValueError(f"{config.config} has no rows for training; to train on {split}, name it as the split")
        return rows

    def _tasks(self) -> Iterator[StructbenchTask]:
        """Rows that no reply could be scored on are left out, since a reward must be a number."""
        for row in self._rows():
            if self.config.mode == "train" and not self.config.held_out and not is_for_training(row):
                continue
            if not is_visual(row) and not isinstance(prepare(row, self.config.rules), Score):
                columns = {name: row[name] for name in ("id", "task_type", "subset", "gold", "meta")}
                turns = text_messages(row, "the verifiers taskset", tools_in_prompt=True)
                is_prompt = [turn["role"] for turn in turns] == ["user"]
                columns["prompt"] = row["prompt"] if is_prompt else list(map(_message, turns))
                settings = self.config.model_dump(include={"rules", "repair"})
                data = StructbenchData(**columns, **settings, name=row["id"], json_schema=row["schema"])
                yield StructbenchTask(data, self.config.task)

    def load(self) -> Iterator[StructbenchTask]:
        count = self.config.num_train_examples if self.config.mode == "train" else self.config.num_eval_examples
        return itertools.islice(self._tasks(), None if count < 0 else count)


class StructbenchEnv(vf.Env[SingleAgentEnvConfig]):
    """One turn, and with `repair` as many more as it takes to get a reply that is well formed."""

    async def run(self, task: Any, agents: Any) -> None:
        if not task.data.repair:
            await agents.agent.run(task)
            return
        async with agents.agent.interaction(task) as interaction:
            segment = await interaction.turn()
            for _ in range(task.data.repair):
                feedback = await asyncio.to_thread(complaint, _last_reply(interaction.trace), task.data.row())
                if segment.terminated or not feedback:
                    break
                segment = await interaction.turn(feedback)
