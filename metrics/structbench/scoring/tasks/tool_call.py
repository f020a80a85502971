"""Tool calls: make the right calls, or rightly make none. The published rules are in `bfcl`."""

import json
from collections import defaultdict

from ..core.findings import Finding, breach
from ..core.objects import json_text
from ..core.reply import Reply
from ..core.result import BadTask, Grader, Score, judged
from ..core.values import Json, Path
from ..fields.assignment import best_pairs
from ..fields.field_rules import NO_FIELD_RULES, FieldRules
from ..fields.guide import Guide, guide_for
from ..parse.calls import sent_name
from .arguments import ExpectedCall, Tally
from .made_calls import Made, made_calls
from .tools import read_calls, read_tools

_NAMES = ("accuracy", "call_f1", "argument_f1")
# Beyond this many pairs of calls, those that are written alike are paired first.
_FEW_PAIRS = 400
# For an expected call and a call that was made, by their numbers, how they compare.
_Table = dict[tuple[int, int], Tally]


def _spelling(name: str, arguments: Json) -> str:
    return json.dumps([sent_name(name), arguments], sort_keys=True).lower()


def _table(expected: list[ExpectedCall], made: list[Made]) -> _Table:
    table, rows, columns = {}, dict(enumerate(expected)), dict(enumerate(made))
    if len(rows) * len(columns) > _FEW_PAIRS:
        waiting = defaultdict(list)
        for column, one in columns.items():
            waiting[_spelling(*one)].append(column)
        for row, call in enumerate(expected):
            alike = waiting[_spelling(call.name, call.example)]
            if alike and not (tally := call.against(made[column := alike.pop()][1])).findings:
                table[row, column] = tally
                del rows[row], columns[column]
    return table | {
        (row, column): call.against(arguments)
        for row, call in rows.items()
        for column, (name, arguments) in columns.items()
        if sent_name(name) == sent_name(call.name)
    }


def _paired(worth: dict[tuple[int, int], float]) -> list[tuple[int, int]]:
    rows, columns = (range(max((pair[side] + 1 for pair in worth), default=0)) for side in (0, 1))
    return best_pairs([[worth.get((row, column), 0.0) for column in columns] for row in rows])


def _argument_f1(table: _Table, unmade: list[float], unwanted: list[float]) -> float | None:
    """The highest under any pairing of the calls, found by pairing them anew until that gains nothing.

    `unmade` and `unwanted` are what each call counts for if it stays unpaired. None if no call has an argument.
    """
    best = 0.0
    saved = {(row, column): unmade[row] + unwanted[column] - tally.total for (row, column), tally in table.items()}
    while True:
        pairs = _paired({pair: 2 * table[pair].right_weight + max(best, 1e-9) * saved[pair] for pair in table})
        if (total := sum(unmade) + sum(unwanted) - sum(saved[pair] for pair in pairs)) < 1e-12:
            return None
        if (share := min(1.0, 2 * sum(table[pair].right_weight for pair in pairs) / total)) <= best:
            return best
        best = share


def _score(expected: list[ExpectedCall], guides: dict[str, Guide], made: list[Made]) -> Score:
    table = _table(expected, made)
    pairs = dict(_paired({pair: 1 + one.right_weight + 1e9 * (not one.findings) for pair, one in table.items()}))
    right: list[Path] = []
    findings: list[Finding] = []
    for row, call in enumerate(expected):
        if row in pairs:
            right += [(call.name,), *table[row, pairs[row]].right]
            findings += table[row, pairs[row]].findings
        else:
            findings += [Finding((call.name,), "missing", call.name), *call.unmade.findings]
    unwanted, taken = [], set(pairs.values())
    for column, (name, arguments) in enumerate(made):
        guide = guides.get(sent_name(name))
        unwanted.append(sum(guide.member(key).weight if guide else 1 for key in arguments) or 1.0)
        if column not in taken:
            findings += [] if guide else [breach((name,), "there is no such tool")]
            findings.append(Finding((name,), "unexpected", None, name))
            findings += [Finding((name, key), "unexpected", None, value) for key, value in arguments.items()]
    value = call_f1 = argument_f1 = float(not findings)
    if findings:
        call_f1 = 2 * sum(not table[pair].findings for pair in pairs.items()) / (len(expected) + len(made))
        share = _argument_f1(table, [call.unmade.total for call in expected], unwanted)
        argument_f1 = call_f1 if share is None else share
    findings.sort(key=lambda finding: finding.kind != "schema")
    only_values = all(finding.kind == "wrong" for finding in findings)
    answer = json_text([{"name": name, "arguments": arguments} for name, arguments in made]) if made else None
    metrics = dict(zip(_NAMES, (value, call_f1, argument_f1), strict=True))
    return judged(value, metrics, "values" if only_values else "keys", answer, findings, tuple(right))


def strict(schema: str | None, gold: str | None, field_rules: FieldRules = NO_FIELD_RULES) -> Grader:
    tools, calls = read_tools(schema), read_calls(gold)
    if unknown := [call.name for call in calls if sent_name(call.name) not in tools]:
        raise BadTask(f"the gold calls {unknown[0]}, which is not among the tools")
    texts = {name: json.dumps(parameters) for name, parameters in tools.items()}
    guides = {name: guide_for(text, field_rules, name) for name, text in texts.items()}
    expected = [ExpectedCall(call, texts[sent_name(call.name)], field_rules) for call in calls]

    def grade(reply: Reply) -> Score:
        return _score(expected, guides, made_calls(reply, tools))

    needed = [found.path for call in expected for found in call.unmade.findings]
    faults = {f"{call.name}: {cause}": None for call in expected if call.checked for cause in call.checked.faults}
    return Grader(grade, _NAMES, (*((call.name,) for call in expected), *needed), gold_faults=tuple(faults))
