"""The regression gate's false alarms and power, by a seeded simulation: `python -m tests.benchmarks.gate [TRIALS]`."""

import sys

from structbench.scoring.stats import paired
from tests.support.simulated_runs import CASES, failure_rate

if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 1000
    # The gate does not look at the intervals, which would take most of the time.
    paired.RESAMPLES = 2
    for name, (base, new) in CASES.items():
        print(f"{failure_rate(base, new, trials):6.1%}  {name}", flush=True)
