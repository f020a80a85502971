"""Train SmolLM2-135M-Instruct on challenge rows: a supervised warm start, then GRPO on the strict reward.

It is scored before and after each stage, on held-out kinds and on real log lines. The defaults suit one CPU core and
about an hour; on a GPU, raise the steps. The last replies are saved, so that they can be read for reward hacking.

python -m tests.benchmarks.training --out trained
"""

import argparse
import json
from pathlib import Path
from random import Random

import datasets
import torch
import transformers
import trl

import structbench
from structbench.scoring.tasks.table import right_answer
from tests.support.command import run
from tests.support.shared import shared

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONFIGS = ("ifparse-syslog", "ifparse-weblog", "extraction")
MAX_TOKENS = 200


def data(folder, tested):
    logs = [f"--logs=real-{name}={shared(f'sources/logs/{name}.log')}" for name in ("syslog", "access")]
    only = ["--only=ifparse", "--only=extraction"]
    assert run("build", "--out", folder, "--offline", "--generated=0", "--challenge=1000", *only, *logs).status == 0
    easy = structbench.open_dataset(folder, CONFIGS, "challenge").filter(
        lambda row: json.loads(row["meta"])["level"] <= 2
    )
    held_out = [row for row in easy if json.loads(row["meta"])["held_out"]]
    real = list(structbench.open_dataset(folder, ["real-syslog", "real-access"]))
    tests = {"held-out kinds": Random(0).sample(held_out, tested), "real logs": Random(0).sample(real, tested // 2)}
    # `to_chat` leaves the held-out kinds out.
    return structbench.to_chat(easy).shuffle(seed=0), tests


def evaluate(stage, model, tests, out):
    for name, rows in tests.items():
        file = out / f"{stage} on {name}.jsonl".replace(" ", "-")
        results = structbench.run(
            str(model), rows, out=file, local=True, max_tokens=MAX_TOKENS, concurrency=16, no_render=True
        )
        summary = results.summary("strict")
        print(
            f"{stage:12} {name:15} {summary['score']:.3f} ({summary['ci95'][0]:.3f} to {summary['ci95'][1]:.3f})",
            summary["reasons"],
            flush=True,
        )


def main(args):
    train, tests = data(args.out / "data", args.tested)
    on_gpu = torch.cuda.is_available()
    common = {
        "use_cpu": not on_gpu,
        "bf16": on_gpu,
        "gradient_checkpointing": False,
        "report_to": [],
        "save_strategy": "no",
        "logging_steps": 5,
        "disable_tqdm": True,
    }
    transformers.set_seed(0)
    evaluate("before", MODEL, tests, args.out)

    taught = [
        {"prompt": row["prompt"], "completion": [{"role": "assistant", "content": right_answer(row)}]}
        for row in train.take(args.warm_rows)
    ]
    settings = trl.SFTConfig(
        args.out / "warm",
        num_train_epochs=1,
        per_device_train_batch_size=1,
        gradient_accumulation_steps=2,
        learning_rate=2e-4,
        warmup_steps=5,
        **common,
    )
    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    trainer = trl.SFTTrainer(model, settings, train_dataset=datasets.Dataset.from_list(taught))
    trainer.train()
    trainer.save_model()
    evaluate("warm start", args.out / "warm", tests, args.out)

    settings = trl.GRPOConfig(
        args.out / "grpo", max_steps=args.steps, per_device_train_batch_size=2, gradient_accumulation_steps=4, num_generations=4,
        max_completion_length=MAX_TOKENS, learning_rate=1e-5, temperature=0.8, **common,
    )  # fmt: skip
    reward = structbench.make_reward(
        max_completion_length=MAX_TOKENS, eos_token_id=trainer.processing_class.eos_token_id
    )
    trainer = trl.GRPOTrainer(str(args.out / "warm"), reward, settings, train_dataset=train.skip(args.warm_rows))
    trainer.train()
    trainer.save_model()
    evaluate("GRPO", args.out / "grpo", tests, args.out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--warm-rows", type=int, default=160)
    parser.add_argument("--steps", type=int, default=4)
    parser.add_argument("--tested", type=int, default=48)
    main(parser.parse_args())
