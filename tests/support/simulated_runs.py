"""Runs of imagined models, as results that the real comparison and gate take."""

from dataclasses import dataclass, replace

import numpy

from structbench.decisions.comparison import Side, compare_sides
from structbench.decisions.gates import regressions
from structbench.decisions.runs import RunRows
from structbench.results.record import Result

RIGHT, WRONG, MISSING = (1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0)


@dataclass(frozen=True, kw_only=True)
class Model:
    """Rows differ in how hard they are, and two runs of a trial share that."""

    rows: int = 200
    configs: int = 1
    # With none, a row passes or fails as a whole.
    fields: int = 10
    samples: int = 1
    # The chance that a value is right: usually, in the first config, and in `iban`, which every tenth row has.
    chance: float = 0.85
    first_config: float | None = None
    iban: float | None = None
    # The chance that a reply cannot be read, which fails all its fields at once.
    broken: float = 0.02
    # How many values each field has in a row. They are right or wrong together.
    values: int = 1
    # Fields that a tenth of the replies invent.
    invents: tuple[str, ...] = ()

    def _fields(self, rng, row, chance):
        right = rng.random(self.fields) < chance
        counts = {f"f{at}": (self.values, 0, 0, 0) if one else (0, self.values, 0, 0) for at, one in enumerate(right)}
        if self.iban is not None and row % 10 == 0:
            counts["iban"] = RIGHT if rng.random() < self.iban else WRONG
        if rng.random() < self.broken:
            return dict.fromkeys(counts, MISSING)
        return counts | {name: (0, 0, 0, 1) for name in self.invents if rng.random() < 0.1}

    def side(self, rng, hardness):
        rows = RunRows()
        for row in range(self.rows):
            config, samples = row % self.configs, []
            usual = self.chance if config or self.first_config is None else self.first_config
            chance = 1 - (1 - usual) * hardness[row]
            for _ in range(self.samples):
                counts = self._fields(rng, row, chance) if self.fields else None
                value = sum(one[0] > 0 for one in counts.values()) / len(counts) if counts else rng.random() < chance
                kind = {"subset": f"c{config}", "task_type": "extraction", "rules": "strict", "signature": ""}
                samples.append(Result(id=str(row), **kind, value=float(value), reason="", fields=counts, metrics={}))
            rows.add(samples, is_judged=True, with_fields=True)
        return Side(name="model", file="file", rows=rows)


def failure_rate(base, new, trials):
    rng, failed = numpy.random.default_rng(0), 0
    for _ in range(trials):
        hardness = rng.uniform(0, 2, base.rows)
        failed += bool(regressions(compare_sides(base.side(rng, hardness), new.side(rng, hardness))))
    return failed / trials


def _changed(base, **changes):
    return base, replace(base, **changes)


_SKEWED = Model(rows=30, fields=3, chance=0.97, broken=0.03)
CASES = {
    "equal: 200 rows, 10 fields": _changed(Model()),
    "equal: 200 rows, 10 fields, 5 configs": _changed(Model(configs=5)),
    "equal: 500 rows that pass or fail, 5 configs": _changed(Model(rows=500, fields=0, configs=5, chance=0.7)),
    "equal: 100 rows, 300 fields": _changed(Model(rows=100, fields=300)),
    "equal: 12 rows": _changed(Model(rows=12)),
    "equal: 50 rows, lists of 30 values": _changed(Model(rows=50, values=30)),
    "equal: 50 rows, invented fields": _changed(Model(rows=50, invents=("note", "remark"))),
    "equal: 30 skewed rows": _changed(_SKEWED),
    "equal: 30 skewed rows, 1 sample and then 20": _changed(_SKEWED, samples=20),
    "equal: 30 skewed rows, 20 samples and then 1": _changed(_SKEWED, samples=20)[::-1],
    "overall: 200 rows, values right 0.85 to 0.82": _changed(Model(), chance=0.82),
    "overall: 200 rows, values right 0.85 to 0.80": _changed(Model(), chance=0.8),
    "overall: 500 rows that pass or fail, 0.7 to 0.6": _changed(Model(rows=500, fields=0, chance=0.7), chance=0.6),
    "one config of 5: 200 rows, 0.85 to 0.70": _changed(Model(configs=5), first_config=0.7),
    "a field in 20 of 200 rows, among 50: 1 to 0": _changed(Model(fields=50, iban=1), iban=0),
    "a field in 20 of 200 rows, among 50: 0.95 to 0.3": _changed(Model(fields=50, iban=0.95), iban=0.3),
    "a field in 20 of 200 rows, among 50: 0.95 to 0.5": _changed(Model(fields=50, iban=0.95), iban=0.5),
}
