"""Of the MaskBench schemas whose labelled instances show a leak or a block, the share in which `check` finds one.

python -m tests.benchmarks.probe_recall [COUNT] [BACKEND...]

The schemas are shuffled with a fixed seed. The first 1,000 served to develop the probes, so the count begins after them.
"""

import json
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import structbench
from structbench.backends.children import workers
from structbench.backends.probes.labels import Labeller
from structbench.backends.table import BACKENDS, TIMEOUT, chosen
from structbench.backends.trial import Subject, trial
from structbench.scoring.core.result import BadTask
from tests.support.shared import shared_lines

DEVELOPED_ON = 1_000
KINDS = ("leaks", "blocks", "undeclared")


def shuffled():
    lines = shared_lines("oracles/maskbench.jsonl.gz")
    Random(0).shuffle(lines)
    return lines


def labelled(line):
    """The instances with MaskBench's labels, written as decoders write them. None if the schema cannot be used."""
    try:
        labels, found = Labeller(json.loads(line["schema"])), []
        for instance in line["instances"]:
            labels.probes.clear()
            labels.add_example(json.loads(instance["text"]))
            found += [replace(probe, valid=instance["valid"]) for probe in labels.probes.values()]
    except BadTask:
        return None
    return Subject(name=line["unique_id"], schema=line["schema"], probes=found)


def shown_by_instances(subjects, backend):
    with workers(1) as (_, started):
        child = started(BACKENDS[backend])
        return [trial(child, backend, subject, TIMEOUT) for subject in subjects]


def found_by_check(subjects, backend):
    with TemporaryDirectory() as folder:
        files = [Path(folder, f"{subject.name}.json") for subject in subjects]
        for file, subject in zip(files, subjects, strict=True):
            file.write_text(subject.schema, encoding="utf-8")
        return structbench.check(files, backends=[backend]) if files else []


def main(count=800, *backends):
    lines = shuffled()[DEVELOPED_ON:][: int(count)]
    subjects = [subject for line in lines if (subject := labelled(line)) and subject.probes]
    print(f"{len(subjects):,} of {len(lines):,} schemas are usable and have instances")
    for backend in chosen(backends):
        shown = zip(subjects, shown_by_instances(subjects, backend), strict=True)
        faulty = [(subject, result) for subject, result in shown if any(getattr(result, kind) for kind in KINDS)]
        known, met = Counter(), Counter()
        for (_, result), found in zip(faulty, found_by_check([one for one, _ in faulty], backend), strict=True):
            known.update(kind for kind in KINDS if getattr(result, kind))
            met.update(kind for kind in KINDS if getattr(result, kind) and getattr(found, kind))
        shares = (f"{kind} {met[kind]} of {known[kind]}" for kind in KINDS)
        print(f"{backend:20}{BACKENDS[backend].version:8}", ", ".join(shares), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
