"""Scored replies: what `run` and `score_files` return, and what tables, pages and gates are made from."""

import copy
import itertools
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ..data.field_options import remembered_rules
from ..errors import InputError, check_choice
from ..files.display import html_table, printable, table, wrapped
from ..files.paths import PathLike, Replies, as_paths, as_readables, input_files, refuse_overwriting, shown_paths
from ..files.records import Readable
from ..files.spool import Spool
from ..replies.models import file_model, several_models
from ..scoring.core.result import BadTask
from ..scoring.core.version import RULE_SETS, signature
from ..scoring.fields.field_rules import NO_FIELD_RULES, FieldRules
from ..scoring.fields.guide import Guide, guide_for
from ..scoring.stats.field_table import FieldLine, field_lines
from ..scoring.stats.mismatches import Mismatches
from ..scoring.stats.summary import Summary
from ..visual.options import VisualOptions, vision_for
from . import field_text, tables
from .pipeline import Pipeline, as_joined
from .reading import UNKNOWN_ID, by_row, read_results
from .record import Result
from .totals import Totals
from .writing import arrow_tables, write_results

if TYPE_CHECKING:
    import pandas

_BATCH = 500
_FAULTY_REPLIES, _FEW_REPLIES = 10_000, 10


class Results:
    """One model's scored replies. The texts wait in a temporary file, so a million replies need little memory."""

    def __init__(self, read: Callable[[], Iterable[Result]], totals: Totals, files: Sequence[Path]) -> None:
        """`read` gives the results row by row, and within a row those of each reply together."""
        self._read, self.totals, self.files = read, totals, list(files)
        # Every file that was read for them, none of which an output may replace.
        self.inputs = list(files)
        self._summaries: dict[tuple[str, bool], Summary] = {}
        # How pictures were rendered, if they were, so that a report finds them in the cache.
        self.visual: VisualOptions = {"no_render": True}
        # Whether the caller chose the rule sets.
        self.rules_named = False
        self._under_others: dict[str, Results] = {}

    @classmethod
    def collected(cls, results: Iterable[Result], totals: Totals, files: Sequence[Path]) -> "Results":
        spool, rest = Spool[Result](), iter(results)
        while batch := list(itertools.islice(rest, _BATCH)):
            spool.extend(batch)
            for result in batch:
                totals.add(result)
        return cls(lambda: spool, totals, files)

    @property
    def rules(self) -> tuple[str, ...]:
        """The rule sets that the replies were scored under, with strict last."""
        return tuple(sorted(self.totals.signatures, key=lambda rules: rules == "strict"))

    @property
    def model(self) -> str:
        """The name that the run or a `model` column gives, or else the file's."""
        return next(iter(self.totals.models), None) or file_model(self.files[0])

    @cached_property
    def field_rules(self) -> FieldRules:
        """Those of `match` and `weight` that the replies were scored under."""
        first = next(iter(self._read()), None)
        return remembered_rules(NO_FIELD_RULES, json.loads((first and first.field_rules) or "{}"), self.files[0])

    def with_rules(self, rules: tuple[str, ...]) -> "Results":
        """The same replies under just these rule sets. One that they lack is scored from the tasks that they hold."""
        held, last, totals = self.totals.signatures, self.rules[-1], Totals()
        totals.unknown, totals.unknown_ids = self.totals.unknown, self.totals.unknown_ids
        if held.keys() >= set(rules):
            return self.collected((one for one in self._read() if one.rules in rules), totals, self.files)
        with vision_for(self.visual) as vision:
            pipeline = Pipeline(rules=rules, vision=vision, field_rules=self.field_rules)
            is_same_scorer = held[last] == replace(pipeline, rules=(last,)).signatures[last]
            if not is_same_scorer or not all(result.has_task for result in self._read()):
                lacking = min(set(rules) - held.keys())
                raise InputError(
                    f"{self.files[0]} has the signature {held[last]}, so it holds no {lacking} results; "
                    "score it again with --dataset and --rules both"
                )
            scored = pipeline.results(map(as_joined, self.records(last)), self.files[0])
            return self.collected(scored, totals, self.files)

    def under(self, rules: str | None) -> "tuple[Results, str]":
        """Results that hold this rule set, and its name. None stands for strict, unless only published was scored."""
        if rules is None or rules in self.rules:
            return self, rules or self.rules[-1]
        check_choice("rules", rules, RULE_SETS)
        if rules not in self._under_others:
            self._under_others[rules] = self.with_rules((rules,))
        return self._under_others[rules], rules

    def summary(self, rules: str | None = None, *, baselines: bool = False) -> Summary:
        """What the metric's `compute` returns. Results that earlier releases stored have no baselines."""
        holder, rules = self.under(rules)
        if (rules, baselines) not in self._summaries:
            summary = holder.totals.summary(rules)
            # This scorer's baselines would not compare with another's scores.
            if baselines and summary["signature"].startswith(signature(rules)) and self._can_score_baselines:
                is_judged = self.visual.get("judge") and self.totals.baselines.has_pictures
                with vision_for(self.visual if is_judged else {"no_render": True}) as vision:
                    self.totals.baselines.annotate(summary, rules, vision.under(rules), self.field_rules)
            self._summaries[rules, baselines] = summary
        return copy.deepcopy(self._summaries[rules, baselines])

    @property
    def _can_score_baselines(self) -> bool:
        """A judge of fields is not paid for them, and a function that a file only names cannot be called."""
        has_judge = any(match.criterion for _, match in self.field_rules.match)
        return not has_judge and all(function.call for function in self.field_rules.functions.values())

    def summaries(self, *, baselines: bool = False) -> dict[str, Summary]:
        return {rules: self.summary(rules, baselines=baselines) for rules in self.rules}

    def records(self, rules: str | None = None) -> Iterator[Result]:
        """Row by row, under one rule set or under all that were scored."""
        return (result for result in self.under(rules)[0]._read() if rules in (None, result.rules))

    def to_dataframe(self, rules: str | None = None) -> "pandas.DataFrame":
        """A line for each reply and rule set, as `save` writes it. This one does hold every text in memory."""
        import pyarrow

        parts = arrow_tables(self.records(rules), list(self.under(rules)[0].totals.metric_names))
        frame: pandas.DataFrame = pyarrow.concat_tables(parts).to_pandas()
        return frame

    def _guide(self, schema: str) -> Guide:
        """To the rules that the fields have. A task type that reads no annotations may have faulty ones."""
        with suppress(BadTask):
            if '"x-match"' in schema and schema.lstrip().startswith("{"):
                return guide_for(schema, self.field_rules)
        return guide_for("true", self.field_rules)

    @cached_property
    def _mismatches(self) -> dict[str, Mismatches]:
        """By subset. In a large file, those of its first faulty replies stand for all."""
        found: dict[str, Mismatches] = defaultdict(Mismatches)
        left = dict.fromkeys(self.under("strict")[0].totals.fields, _FAULTY_REPLIES)
        for result in itertools.takewhile(lambda _: left, self.records("strict")):
            if result.findings and result.subset in left:
                found[result.subset].add(result.findings, self._guide(result.schema or ""))
                left[result.subset] -= 1
                if not left[result.subset]:
                    del left[result.subset]
        return found

    def _explained(self, lines: list[FieldLine]) -> list[FieldLine]:
        for line in field_text.weakest(lines, len(lines)):
            line["mismatches"], line["suggestion"] = self._mismatches[line["subset"]].of_field(line["field"])
        return lines

    def _recurring_fields(self) -> list[FieldLine]:
        """Where each row has a schema of its own, a field that one reply missed says nothing of the model."""
        replies = Counter[tuple[str, str]]()
        for subset, counted in self.totals.fields.items():
            for (field, _), times in counted.items():
                replies[subset, field] += times
        least = 2 if max(replies.values(), default=0) >= _FEW_REPLIES else 1
        return [line for line in field_lines(self.totals.fields) if replies[line["subset"], line["field"]] >= least]

    def field_lines(self) -> list[FieldLine]:
        return self._explained(field_lines(self.under("strict")[0].totals.fields))

    def fields(self) -> "pandas.DataFrame":
        """A line for each config and field of gold, weakest first, under strict rules."""
        import pandas

        lines = [{**line, "suggestion": field_text.suggestion(line)} for line in self.field_lines()]
        frame = pandas.DataFrame(lines, columns=list(FieldLine.__annotations__))
        return frame.astype(dict.fromkeys(("precision", "recall", "f1"), float))

    def save(self, path: PathLike) -> None:
        """As `.jsonl`, `.csv`, `.xlsx` or `.parquet`. `load_results` opens it again."""
        (target,) = as_paths(path)
        refuse_overwriting(self.inputs, target)
        write_results(target, self.records(), list(self.totals.metric_names))

    def text(self, *, baselines: bool = False, fields: bool = False) -> str:
        """What the command prints. With `fields`, the whole field table stands in the place of the weakest fields."""
        summaries = self.summaries(baselines=baselines)
        if fields:
            on_fields = field_text.whole(self.field_lines())
        else:
            weakest = field_text.weakest(self._recurring_fields())
            on_fields = field_text.leading(self._explained(weakest), with_subset=len(self.totals.fields) > 1)
        said = tables.remarks(summaries, examples=self.totals.unscored, cut_off=self.totals.cut_off[self.rules[-1]])
        remarks = "\n".join(map(printable, said))
        parts = [tables.headline(summaries), *on_fields, *tables.by_subset(summaries), remarks]
        return wrapped("\n\n".join(parts))

    def __repr__(self) -> str:
        return table(*tables.score_lines(self.summaries()))

    def _repr_html_(self) -> str:
        return html_table(*tables.score_lines(self.summaries()))


def load_results(path: Replies, *, model: str | None = None) -> Results:
    """Open what `Results.save`, `score --out` or the Ray engine wrote, in this release or an earlier one."""
    given, totals = as_readables(path), Totals()
    names = shown_paths(given)
    signatures: dict[str, str] = {}
    unknown: set[str] = set()

    def chosen(file: Readable) -> Iterator[Result]:
        for result in read_results(file):
            if (known := signatures.setdefault(result.rules, result.signature)) != result.signature:
                raise InputError(f"{file} mixes the signatures {known} and {result.signature}; score it again")
            if result.reason == UNKNOWN_ID:
                unknown.add(result.id)
            elif model is None or result.model in (None, model):
                result.model = result.model or model
                yield result

    with input_files(given) as files:
        results = Results.collected(by_row(result for file in files for result in chosen(file)), totals, names)
        results.inputs = shown_paths(files)
    if not totals.signatures:
        raise InputError(f"{names[0]} holds no results; write some with `structbench score --out`")
    if len(totals.models) > 1:
        raise several_models(names[0], *list(totals.models)[:2])
    totals.unknown, totals.unknown_ids = len(unknown), sorted(unknown)
    return results
