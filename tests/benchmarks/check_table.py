"""The manual's table of backends by config, on a seeded sample of JSONSchemaBench.

python -m tests.benchmarks.check_table DATASET [ROWS]

DATASET is a build that holds JSONSchemaBench. A larger sample holds every smaller one.
"""

import random
import sys
import time

import structbench
from structbench.backends.table import BACKENDS
from structbench.data.dataset import Dataset
from structbench.data.splits import GENERATED_SPLITS
from structbench.files.display import table

NAMES = "trivial easy medium hard ultra glaive kubernetes snowplow washingtonpost schemastore".split()
KINDS = ("refused", "leaks", "blocks", "hangs", "crashes", "untested")


def sample(dataset, config, size):
    splits = [split for split in dataset.splits(config) if split not in GENERATED_SPLITS]
    rows = sorted((row for split in splits for row in dataset.rows(config, split)), key=lambda row: row["id"])
    random.Random(0).shuffle(rows)
    return rows[:size]


def main(folder, size="20"):
    dataset, started = Dataset(folder), time.perf_counter()
    configs = [f"jsonschema-{name}" for name in NAMES]
    rows = [row for config in configs for row in sample(dataset, config, int(size))]
    results = structbench.check_dataset(rows, configs, backends=list(BACKENDS), progress=True)
    found = {(shares.config, shares.backend): shares for shares in results}

    def percents(parts, kinds):
        total = sum(shares.schemas for shares in parts)
        return [f"{100 * sum(shares.counts[kind] for shares in parts) / total:.0f}" for kind in kinds]

    lines = [
        [name, found[config, "outlines"].schemas]
        + [" / ".join(percents([found[config, backend]], KINDS[:3])) for backend in BACKENDS]
        for name, config in zip(NAMES, configs, strict=True)
    ]
    print(table(["Config", "Schemas", *BACKENDS], lines, markdown=True), end="\n\n")
    lines = []
    for backend in BACKENDS:
        parts, blamed = [found[config, backend] for config in configs], []
        for kind in ("leaks", "blocks"):
            causes = [pair for shares in parts for pair in shares.commonest(kind)]
            counts = {name: sum(cause.schemas for other, cause in causes if other == name) for name, _ in causes}
            blamed.append(", ".join(sorted(counts, key=lambda name: (-counts[name], name))[:3]))
        lines.append([backend, parts[0].version, *percents(parts, KINDS), *blamed])
    print(table(["Backend", "Version", *map(str.title, KINDS), "Leaks most", "Blocks most"], lines, markdown=True))
    for shares in results:
        for kind in KINDS[3:]:
            for message, cause in shares.commonest(kind):
                print(f"{shares.backend} {kind}: {cause.name}: {message}")
    print(f"{time.perf_counter() - started:.0f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
