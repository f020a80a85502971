"""The reward beside bare `json.loads` plus jsonschema-rs, on 1,024 completions of generated jsonschema rows.

python -m tests.benchmarks.reward
"""

import json

import jsonschema_rs

from structbench import reward
from tests.benchmarks.measuring import generated_dataset, medians
from tests.support.command import mixed_reply, rows_of

COMPLETIONS = 1024


def ratio(rows, completions):
    columns = {name: [row[name] for row in rows] for name in rows[0] if name != "prompt"}
    validators = [jsonschema_rs.validator_for(json.loads(row["schema"]), validate_formats=True) for row in rows]

    def bare():
        verdicts = []
        for validator, completion in zip(validators, completions, strict=True):
            try:
                verdicts.append(validator.is_valid(json.loads(completion)))
            except ValueError:
                verdicts.append(False)

    def ours():
        reward(completions=completions, **columns)

    ours()
    theirs, mine = medians([bare, ours], 51)
    return f"{mine * 1000:5.1f} ms against {theirs * 1000:4.1f} ms, {mine / theirs:.1f}x"


def main():
    with generated_dataset() as folder:
        levels = {level: rows_of(folder, f"jsonschema-{level}") for level in ("easy", "medium", "hard")}
    levels["all three"] = [row for three in zip(*levels.values(), strict=True) for row in three]
    for level, pool in levels.items():
        rows = (pool * 2)[:COMPLETIONS]
        right, mixed = [row["gold"] for row in rows], [mixed_reply(row) for row in rows]
        print(f"{level:10} right: {ratio(rows, right)}    mixed: {ratio(rows, mixed)}")


if __name__ == "__main__":
    main()
