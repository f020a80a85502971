"""Put prices on replies that are scored already, from the tokens that their results hold."""

import logging
from dataclasses import replace

from ..scoring.core.reply import Usage
from .prices import Prices
from .record import Result
from .results import Results
from .totals import Totals


def repriced(results: Results, prices: Prices) -> Results:
    """`prices` are those of this one model."""
    if not prices or not results.rules:
        return results

    def priced(one: Result) -> Result:
        return replace(one, cost=prices.applied(Usage(one.prompt_tokens, one.completion_tokens, cost=one.cost)).cost)

    totals = Totals()
    totals.unknown, totals.unknown_ids = results.totals.unknown, results.totals.unknown_ids
    again = Results.collected(map(priced, results.records()), totals, results.files)
    again.inputs, again.visual, again.rules_named = results.inputs, results.visual, results.rules_named
    again.field_rules = results.field_rules
    if prices.named and "cost" not in again.summary().get("usage", {}):
        logging.getLogger("structbench").warning("%s records no tokens, so --price gives it no cost.", results.files[0])
    return again
