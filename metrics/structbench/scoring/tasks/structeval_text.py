"""StructEval's text tasks: write or convert a JSON, YAML, CSV, TOML or XML document that has the listed paths."""

from functools import cache, lru_cache, partial

from ..core.findings import Finding
from ..core.limits import Limit
from ..core.reply import Reply
from ..core.result import BadTask, Failure, Grader, Score, judged
from ..core.rows import gold_format, gold_object, gold_strings
from ..core.values import Json, Path, is_empty, shape
from ..core.wording import show
from ..fields.comparison import AS_WRITTEN, VALUE_METRICS, Difference, Gold
from ..fields.conversions import Conversion
from ..fields.field_rules import NO_FIELD_RULES, FieldRules
from ..fields.guide import guide_for
from ..fields.keypaths import Steps, as_path, check_satisfiable, exists, split_path, strict_steps
from ..fields.names import field_of
from ..fields.plain_data import as_yaml_1_2, comparable, data_of, local_name
from ..parse.code_blocks import published_text, strict_code
from ..parse.damaged import readings
from ..parse.formats import SURPLUS, TEXT_FORMATS, is_document, parse_document

_NAMES = ("render_score", "key_validation_score", "final_eval_score")


def _metrics(listed: int, missing: int) -> dict[str, float]:
    keys = (listed - missing) / listed if listed else 0.0
    return {"render_score": 1.0, "key_validation_score": keys, "final_eval_score": round(0.2 * 1 + 0.8 * keys, 2)}


def _parse(code: str, language: str, rules: str) -> object:
    tree = parse_document(code, language, rules)
    if not tree:
        raise Failure("trivial", f"the document is just {show(tree)}", code)
    return tree


def _missing(tree: object, paths: list[Steps], xml: Json = None) -> list[Finding]:
    """`xml` is an XML tree less its namespaces. With it, a lone element passes for a list of one."""
    absent = [steps for steps in paths if not exists(tree, steps, lone_items=xml is not None)]
    if xml is not None:
        local = (tuple(map(local_name, steps)) for steps in absent)
        absent = [steps for steps in local if not exists(xml, steps, lone_items=True)]
    return [Finding(as_path(steps), "missing") for steps in absent]


def published(schema: str | None, gold: str | None) -> Grader:
    task = gold_object(gold)
    language = gold_format(task, TEXT_FORMATS)
    paths = [split_path(path) for path in gold_strings(task, "paths")]

    def grade(reply: Reply) -> Score:
        code = published_text(reply.text)
        if not code and language != "csv":
            raise Failure("empty", "there is no code in the reply")
        missing = _missing(_parse(code, language, "published"), paths)
        metrics = _metrics(len(paths), len(missing))
        value = metrics["final_eval_score"]
        if not code:
            return Score(value, metrics, "empty", "there is no code in the reply, which published rules take for CSV")
        if not paths:
            return Score(value, metrics, "keys", "the task lists no paths", code)
        return judged(value, metrics, "keys", code, missing)

    return Grader(grade, _NAMES)


@lru_cache(maxsize=4096)
def has_values(gold: str | None) -> bool:
    task = gold_object(gold)
    return task.get("value") is not None or bool(task.get("source"))


def _settled(one: Json, other: Json, gold: Json) -> Json:
    """Two readings of a YAML document as one: of each scalar, the reading that gold has in its place or its field."""

    def spelt(path: Path, leaf: Json) -> list[tuple[Path, str]]:
        return [(where, repr(leaf).removesuffix(".0")) for where in (path, field_of(path))]

    def settle(one: Json, other: Json, path: Path) -> Json:
        if isinstance(one, dict) and isinstance(other, dict):
            return {key: settle(value, other.get(key), (*path, key)) for key, value in one.items()}
        if isinstance(one, list) and isinstance(other, list):
            return [settle(*pair, (*path, place)) for place, pair in enumerate(zip(one, other, strict=False))]
        return max(one, other, key=lambda leaf: [held in wanted for held in spelt(path, leaf)])

    wanted = {held for path, leaf in shape(gold).leaves.items() for held in spelt(path, leaf)}
    return settle(one, other, ())


def strict(schema: str | None, gold: str | None, field_rules: FieldRules = NO_FIELD_RULES) -> Grader:
    task = gold_object(gold)
    language = gold_format(task, TEXT_FORMATS)
    paths = [strict_steps(path) for path in gold_strings(task, "paths")]
    stated = task.get("value")
    guide = guide_for("true", field_rules)
    known = None if stated is None else Gold(comparable(data_of(stated, language), language), AS_WRITTEN, guide)

    @cache
    def conversions() -> list[Conversion]:
        """One for each reading of the source."""
        code, source = task.get("source"), str(task.get("input")).lower()
        try:
            trees = readings(code, source) if code and isinstance(code, str) and source in TEXT_FORMATS else []
        except (Failure, Limit) as error:
            if known:
                return []
            raise BadTask(f"the source cannot be read as {source.upper()}: {error.args[-1]}") from None
        other = as_yaml_1_2(str(code), source) if trees else None
        found = [Conversion(data_of(tree, source), other, source, language, paths) for tree in trees]
        return [conversion for conversion in found if conversion.facts]

    paths_bind = True
    try:
        check_satisfiable(paths, language)
    except BadTask:
        # No document has these paths, but a conversion can still be right or wrong.
        if not conversions():
            raise
        paths_bind = False

    def compare(data: Json, other: Json, held: float) -> tuple[Difference | None, float]:
        """The faults in the values, and the score. `held` is the share of the listed paths that the answer has."""
        settled = _settled(data, other, known.value) if known and other else data
        best = known.against(comparable(settled, language)) if known else None
        share = best.metrics["value_accuracy"] if best else 0.0
        for conversion in conversions() if share < 1 else ():
            values, value = conversion.against(data, other, held if paths_bind and not known else 0.0)
            if best is None or value > share:
                best, share = values, value
        return best, share * held if known else share

    def grade(reply: Reply) -> Score:
        code = strict_code(reply.text, language)
        tree = _parse(code, language, "strict")
        data = data_of(tree, language)
        missing = _missing(tree, paths, data if language == "xml" else None)
        metrics = _metrics(len(paths), len(missing))
        missing, held = (missing, metrics["key_validation_score"]) if paths_bind else ([], 1.0)
        values, value = compare(data, None, held)
        if values and values.findings and (other := as_yaml_1_2(code, language)) and other != data:
            values, value = compare(data, other, held)
        leaves = shape(data).leaves
        if values:
            metrics |= values.metrics
            findings, right = values.findings or missing, values.right
        else:
            cells = leaves.items() if language == "csv" else ()
            surplus = [
                Finding(path, "unexpected", None, cell) for path, cell in cells if str(path[-1]).startswith(SURPLUS)
            ]
            findings, right, value = missing + surplus, None, held * (1 - len(surplus) / len(leaves))
        blank = all(is_empty(leaf.strip() if isinstance(leaf, str) else leaf) for leaf in leaves.values())
        if blank and not metrics.get("exact_match"):
            return Score(0.0, metrics, "trivial", "every value in the document is empty", code, tuple(findings), right)
        return judged(value, metrics, values.reason if values and not missing else "keys", code, findings, right)

    checked = known or next(iter(conversions()), None)
    names, fields = ((*_NAMES, *VALUE_METRICS), checked.fields) if checked else (_NAMES, ())
    return Grader(grade, names, fields, partial(is_document, language))
