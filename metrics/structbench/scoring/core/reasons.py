"""Why a reply got its score. The tables are in the order in which the checks run."""

from typing import Literal

Reason = Literal[
    "limit", "empty", "truncated", "syntax", "wrapper", "schema", "trivial", "keys", "values", "render", "visual", "ok",
    "bad_task", "bad_rule", "no_renderer", "no_judge", "api_error", "missing",
]  # fmt: skip

SCORED_REASONS: dict[Reason, str] = {
    "limit": "The reply is too large, too deep or too slow to score",
    "empty": "There is no answer in the reply",
    "truncated": "The reply ends before its answer does",
    "syntax": "The answer does not parse",
    "wrapper": "Required tags are missing, or there is a forbidden fence",
    "schema": "The answer breaks the schema",
    "trivial": "The answer is valid and says nothing",
    "keys": "Fields are missing or unexpected",
    "values": "Values differ from what is expected",
    "render": "The code did not render",
    "visual": "The judge did not confirm the picture",
    "ok": "Full marks",
}
UNSCORED_REASONS: dict[Reason, str] = {
    "bad_task": "No reply can be judged against the row",
    "bad_rule": "A function that compares a field raised an exception",
    "no_renderer": "A renderer is absent or failed",
    "no_judge": "A judge is absent or failed",
    "api_error": "The request for the reply failed",
    "missing": "The file has no reply for the row",
}
REASONS = SCORED_REASONS | UNSCORED_REASONS
