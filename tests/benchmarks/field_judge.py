"""How often a judge agrees with people on EVOUNA's short answers, alone and after the rule `text`.

    python -m tests.benchmarks.field_judge MODEL [--base-url URL] [--sample N]

The judge is asked about a seeded sample of the answers that exact matching fails, against each accepted answer in turn.
"""

import argparse
import gzip
import json
import random
from collections import Counter

from structbench.scoring.fields.comparison import agree
from structbench.visual import open_vision
from tests.support.shared import SHARED

CRITERION = "the same answer"


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("model")
    parser.add_argument("--base-url")
    parser.add_argument("--sample", type=int, default=300)
    args = parser.parse_args()
    with gzip.open(SHARED / "oracles/evouna-nq.jsonl.gz", "rt", encoding="utf-8") as lines:
        answers = list(map(json.loads, lines))
    failed = [one for one in answers if not any(agree(gold, one["answer"], "exact") for gold in one["gold"])]
    sample, counts = random.Random(0).sample(failed, min(args.sample, len(failed))), Counter()
    with open_vision(args.model, judge_base_url=args.base_url, judge_local=not args.base_url, render=False) as vision:
        for one in sample:
            by_text = any(agree(gold, one["answer"], "text") for gold in one["gold"])
            try:
                by_judge = any(vision.field_judge(CRITERION, gold, one["answer"]) for gold in one["gold"])
            except ValueError:
                by_judge = False
                counts["no verdict"] += 1
            for name, passed in {"exact": False, "text": by_text, "judge": by_judge}.items():
                counts[f"{name}: agrees with people"] += passed == one["right"]
                counts[f"{name}: wrong answers passed"] += passed and not one["right"]
    print(
        f"{len(sample)} of the {len(failed)} answers that exact matching fails; people accept {sum(one['right'] for one in sample)}"
    )
    print(*(f"{name}: {count}" for name, count in sorted(counts.items())), sep="\n")


if __name__ == "__main__":
    main()
