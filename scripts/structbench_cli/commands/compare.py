import argparse
import contextlib
import itertools
import json
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from structbench.scoring.task_types import RULE_SETS, TASK_TYPES
from structbench.scoring.vision import Vision
from structbench_builders.errors import InputError
from structbench_builders.files.records import read_records

from .. import comparison, options
from ..predictions import first_record
from ..results import from_spreadsheet
from ..scoring import Scoring, column_choice, input_files, selection_for
from ..terminal import number, printable, table

_STORED = {"id", "signature", "rules", "value", "reason", "task_type"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", type=Path, nargs="+", metavar="FILE", help="replies, or results from `score --out`")
    parser.add_argument("--rules", choices=RULE_SETS, help="default: strict, or what a results file holds")
    parser.add_argument(
        "--show", type=options.at_least(0), default=10, metavar="N", help="flipped rows to list (default: 10)"
    )
    parser.add_argument("--json", action="store_true", help="everything, with all flipped rows")
    options.add_file_options(parser)


def _stored_value(record: dict[str, Any]) -> float | None:
    if lacking := _STORED.difference(record):
        raise ValueError(f"it has no {min(lacking)}")
    if str(record["task_type"]) not in TASK_TYPES:
        raise ValueError(f"the task_type is {record['task_type']!r}")
    if record["value"] in (None, ""):
        return None
    with contextlib.suppress(ValueError):
        # Below 1, a comma can only be a spreadsheet's decimal mark.
        if 0 <= (value := float(str(record["value"]).replace(",", "."))) <= 1:
            return value
    raise ValueError(f"the value {record['value']!r} is not a number from 0 to 1")


def _stored(files: list[Path]) -> Iterator[dict[str, Any]]:
    for path in files:
        for place, record in read_records(path, _STORED.issubset):
            try:
                value = _stored_value(record)
            except ValueError as error:
                raise InputError(f"{path}, {place}: {error}; write it again with `structbench score --out`") from None
            yield record | {"id": from_spreadsheet(str(record["id"])), "value": value}


def _row_scores(
    name: Path, records: Iterable[dict[str, Any]], rules: str
) -> tuple[str, dict[str, comparison.RowScore]]:
    """A run's signature and scored rows. A results file that holds only the other rule set gives that one."""
    found: dict[tuple[str, str], dict[str, list[comparison.RowScore]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        rows = found[record["rules"], record["signature"]]
        if record["value"] is not None:
            subset = record.get("subset") or record["task_type"]
            rows[record["id"]].append(
                comparison.RowScore(record["value"], record["reason"], subset, record["task_type"])
            )
    keys = [key for key in found if key[0] == rules] or list(found)
    if len(keys) > 1:
        raise InputError(f"{name} mixes the signatures {keys[0][1]} and {keys[1][1]}; score it again")
    means = {
        row: min(samples)._replace(value=math.fsum(sample.value for sample in samples) / len(samples))
        for row, samples in found[keys[0]].items()
    }
    return keys[0][1], means


def _load(name: Path, args: argparse.Namespace, vision: Vision) -> tuple[str, dict[str, comparison.RowScore]]:
    rules = args.rules or "strict"
    with input_files([name]) as files:
        if not _STORED.issubset(first_record(files[0], column_choice(args))):
            scoring = Scoring(files, selection_for(args, files[0]), [rules], vision, column_choice(args))
            return _row_scores(
                name, (record for result in scoring.results() for record in scoring.records(result)), rules
            )
        signature, rows = _row_scores(name, _stored(files), rules)
    if args.rules and f"rules:{rules}" not in signature:
        raise InputError(f"{name} has the signature {signature}, so it holds no {rules} results; score it again")
    return signature, rows


def _print(found: dict[str, Any], show: int) -> None:
    first, second = map(printable, found["runs"])
    parts = found["subsets"] | ({"overall": found} if len(found["subsets"]) > 1 else {})
    lines = [
        [name, f"{part['n']:,}", *map(number, part["scores"]), f"{part['difference']:+.3f}",
         "{:+.3f} to {:+.3f}".format(*part["ci95"]), f"{part['p_value']:.4f}", part["better"], part["worse"], part["tied"]]
        for name, part in parts.items()
    ]  # fmt: skip
    print(f"A: {first}\nB: {second}\n")
    print(table(["subset", "rows", "A", "B", "B - A", "95% CI", "p", "better", "worse", "tied"], lines))
    if not found["flipped"]:
        print("\nNo difference: every row scores the same.")
    else:
        verdict = (
            "Neither is shown to be better"
            if found["p_holm"] >= 0.05
            else f"{'B' if found['difference'] > 0 else 'A'} is better"
        )
        print(f"\n{verdict} (p = {found['p_holm']:.4f}, allowing for the number of pairs compared).")
    if found["unpaired"]:
        print(f"{found['unpaired']:,} rows are left out, since only one of the two runs scored them.")
    if flipped := found["flipped"][:show]:
        sides = [
            [row["id"], *(f"{number(v)} {r}" for v, r in zip(row["values"], row["reasons"], strict=True))]
            for row in flipped
        ]
        print("\n" + table([f"flipped ({len(flipped)} of {len(found['flipped']):,})", "A", "B"], sides))
    print()


def main(args: argparse.Namespace) -> int:
    if len(args.runs) < 2:
        raise InputError("name at least two runs: structbench compare A B")
    with options.vision(args) as vision:
        runs = [(name, *_load(name, args, vision)) for name in args.runs]
    if len({signature for _, signature, _ in runs}) > 1:
        listed = "".join(f"\n  {name}: {signature}" for name, signature, _ in runs)
        raise InputError(
            f"the runs' signatures differ, so their numbers do not compare; score them again alike:{listed}"
        )
    pairs = []
    for (first, _, before), (second, _, after) in itertools.combinations(runs, 2):
        if before.keys().isdisjoint(after):
            raise InputError(
                f"{first} and {second} have no scored row in common; run both on the same config and split"
            )
        pairs.append({"runs": [str(first), str(second)], **comparison.compare(before, after)})
    for pair, adjusted in zip(pairs, comparison.holm([pair["p_value"] for pair in pairs]), strict=True):
        pair["p_holm"] = adjusted
    if args.json:
        method = {"seed": comparison.SEED, "resamples": comparison.RESAMPLES}
        print(json.dumps({"signature": runs[0][1], **method, "comparisons": pairs}, indent=2))
    else:
        for pair in pairs:
            _print(pair, args.show)
        print(printable(f"Signature: {runs[0][1]}"))
    return 0
