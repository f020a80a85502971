import argparse
import hashlib
import json
import os
from pathlib import Path
from typing import Any

from tqdm import tqdm

from structbench.endpoint import ApiError, Completion, Endpoint
from structbench_builders.errors import InputError

from .. import options
from ..dataset import Dataset
from ..generation import backends, requests
from ..generation.run_file import RunFile
from ..matching import Selection
from ..scoring import Scoring
from ..tables import print_summaries
from ..terminal import say

_SETTINGS = ("model", "split", "limit", "temperature", "max_tokens", "samples", "few_shot", "constrained", "extra_body")


def configure(parser: argparse.ArgumentParser) -> None:
    requests.add_options(parser)
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="FILE", help="JSON Lines; the same command resumes it")
    add("--base-url", metavar="URL", help="an OpenAI-compatible endpoint, such as http://localhost:8000/v1")
    add(
        "--local",
        action="store_true",
        help="use transformers: the default for ORG/NAME or a folder, without --base-url",
    )
    add(
        "--api-key-env",
        default="OPENAI_API_KEY",
        metavar="NAME",
        help="the variable with the key (default: %(default)s)",
    )
    add(
        "--concurrency",
        type=options.at_least(1),
        default=8,
        metavar="N",
        help="requests in flight, or local batch size",
    )
    add("--retries", type=options.at_least(0), default=6, metavar="N", help="for each request (default: %(default)s)")
    add(
        "--timeout",
        type=options.between(0.01),
        default=600,
        metavar="SECONDS",
        help="for each request (default: %(default)s)",
    )
    add("--json", action="store_true", help="print the summary as JSON, and nothing else")
    options.add_rules(parser)
    options.add_visual(parser)


def _endpoint(args: argparse.Namespace) -> Endpoint | None:
    """None for a local model."""
    has_server = args.base_url or os.environ.get("OPENAI_BASE_URL")
    if not args.local and (has_server or not ("/" in args.model or Path(args.model).is_dir())):
        return Endpoint(args.base_url, (args.api_key_env,), args.timeout, args.retries)
    if args.base_url or args.constrained or args.extra_body:
        raise InputError(
            "--base-url, --constrained and --extra-body are for a server, not for a local transformers model"
        )
    for module in ("torch", "transformers"):
        options.require_extra(module, "local")
    return None


def _record(job: backends.Job, outcome: Completion | ApiError) -> dict[str, Any]:
    request, sample = job
    record: dict[str, Any] = {"id": request.row["id"], "sample": sample}
    if isinstance(outcome, ApiError):
        refused = request.constrained and backends.refuses_schema(outcome)
        return record | {"prediction": None, "error": str(outcome)} | ({"constraint": "refused"} if refused else {})
    usage = {"prompt_tokens": outcome.prompt_tokens, "completion_tokens": outcome.completion_tokens}
    record |= {"prediction": outcome.text, "finish_reason": outcome.finish_reason, "usage": usage}
    return record | ({"constraint": "accepted"} if request.constrained else {})


def _generate(
    args: argparse.Namespace, endpoint: Endpoint | None, asked: list[requests.Request], file: RunFile
) -> None:
    every = [(request, sample) for request in asked for sample in range(args.samples)]
    jobs = [job for job in every if (job[0].row["id"], job[1]) not in file.done]
    if file.done:
        say(f"Resuming {args.out}: {len(file.done):,} of {len(every):,} replies are there.")
    errors: list[str] = []
    with tqdm(total=len(every), initial=len(every) - len(jobs), desc="Generating", unit=" replies") as progress:

        def save(job: backends.Job, outcome: Completion | ApiError) -> None:
            file.append(_record(job, outcome))
            if isinstance(outcome, ApiError):
                errors.append(f"{job[0].row['id']}: {outcome}")
            progress.set_postfix(tokens=file.completion_tokens, errors=len(errors), refresh=False)
            progress.update()

        if endpoint:
            backends.from_endpoint(endpoint, jobs, args.concurrency, save)
        elif jobs:
            backends.LocalModel(args.model).generate(jobs, args.concurrency, save)
    say(
        f"Tokens: {file.prompt_tokens:,} in, {file.completion_tokens:,} out. {file.cut_off:,} replies hit --max-tokens."
    )
    if errors:
        say(f"{len(errors):,} requests failed. The first was {errors[0]}")


def main(args: argparse.Namespace) -> int:
    if args.out.suffix.lower() in (".csv", ".parquet", ".gz"):
        raise InputError(f"{args.out}: a run is saved as JSON Lines; end the name in .jsonl")
    dataset = Dataset(args.dataset)
    asked = requests.build_requests(args, dataset)
    endpoint = _endpoint(args)
    fingerprint = hashlib.sha256()
    for request in asked:
        fingerprint.update(json.dumps([request.row["id"], request.body.get("messages")]).encode())
    settings = {
        **{name: getattr(args, name) for name in _SETTINGS},
        "configs": args.config,
        "base_url": endpoint.base_url if endpoint else None,
        "dataset": dataset.name,
        "requests_sha256": fingerprint.hexdigest()[:16],
    }
    if args.samples > 1 and not args.temperature:
        say("At temperature 0 the samples of a row will be alike; consider --temperature.")
    file = RunFile(args.out, settings)
    with options.vision(args) as vision:
        try:
            with file.opened():
                _generate(args, endpoint, asked, file)
        except KeyboardInterrupt:
            say(f"\n{len(file.done):,} replies are saved in {args.out}. Run the same command to go on.")
            raise
        selection = Selection(dataset, rows=[request.row for request in asked])
        summaries = Scoring([args.out], selection, options.chosen_rules(args), vision).summarise(not args.json)
    print_summaries(summaries, args.json)
    nothing_came = all(summary["reasons"].keys() == {"api_error"} for summary in summaries.values())
    return 1 if nothing_came else 0
