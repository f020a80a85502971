"""Run structbench against llama.cpp's real server, on each API that it offers, and count what the server made of it.

python -m tests.benchmarks.llama_cpp path/to/llama-server path/to/model.gguf

The prompts name no field, so a reply fits the schema only if the server applied it or told the model of it. To see whether
a call is really forced, the "hasty" runs bias the model to end at once wherever it may. The Messages API drops the bias.
"""

import argparse
import contextlib
import json
import os
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import requests

from tests.support.command import read_lines, run, write_lines

PROVIDERS = {"openai-chat": "/v1", "openai-responses": "/v1", "anthropic": ""}
CITIES = ("Oslo", "Lima", "Cairo", "Tokyo", "Paris", "Rome")
PLACE = {
    "type": "object",
    "properties": {"city": {"type": "string", "enum": list(CITIES)}},
    "required": ["city"],
    "additionalProperties": False,
}
ANSWERS = [
    {"prompt": f"I live in {city}. Where do I live?", "schema": PLACE, "gold": {"city": city}} for city in CITIES
]
CALLS = [
    {
        "prompt": f"What is the weather in {city}?",
        "tools": [{"name": "weather", "parameters": PLACE}],
        "gold": [{"name": "weather", "arguments": {"city": city}}],
    }
    for city in CITIES
]
# 2 is <|im_end|> for SmolLM2.
HASTY = ["--extra-body", '{"logit_bias": [[2, 100]]}']
RUNS = {
    "plain": (ANSWERS, []),
    "--constrained": (ANSWERS, ["--constrained"]),
    "--tools answer": (ANSWERS, ["--tools", "answer"]),
    "--repair 1": (ANSWERS, ["--repair", 1]),
    "tool rows": (CALLS, []),
    "hasty answer": (ANSWERS, ["--tools", "answer", *HASTY]),
    "hasty tool rows": (CALLS, HASTY),
}
# llama.cpp drops the tools where a model's own template has none, as SmolLM2's has not. This one shows a call.
TEMPLATE = """\
{%- if tools %}<|im_start|>system
Reply with a call of one of these tools.
{% for tool in tools %}{{ tool.function | tojson }}
{% endfor %}<|im_end|>
<|im_start|>user
What time is it in Berlin?<|im_end|>
<|im_start|>assistant
<tool_call>
{"name": "{{ tools[0].function.name }}", "arguments": {"city": "Berlin"}}
</tool_call><|im_end|>
{% endif %}
{%- for message in messages %}<|im_start|>{{ message.role }}
{{ "" + (message.content or "") }}
{%- for call in message.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>
{%- endfor %}<|im_end|>
{% endfor %}
{%- if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""


@contextlib.contextmanager
def serving(server, model, *flags):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [server, "-m", model, "--host", "127.0.0.1", "--port", port, "-t", 1, "-np", 1, "-c", 2048, *flags]
    url, one_thread = f"http://127.0.0.1:{port}", os.environ | {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
    with subprocess.Popen(list(map(str, command)), env=one_thread, stderr=subprocess.DEVNULL) as process:
        try:
            while not is_ready(url):
                assert process.poll() is None, f"{server} has ended"
                time.sleep(0.5)
            yield url
        finally:
            process.terminate()


def is_ready(url):
    with contextlib.suppress(requests.ConnectionError):
        return requests.get(f"{url}/health").ok


def report(url, provider, name):
    tasks, flags = RUNS[name]
    with tempfile.TemporaryDirectory() as scratch:
        dataset, out = write_lines(Path(scratch, "tasks.jsonl"), tasks), Path(scratch, "run.jsonl")
        where = ["--provider", provider, "--base-url", url + PROVIDERS[provider], "--dataset", dataset, "--out", out]
        done = run("run", "--model", "m", *where, "--max-tokens", 48, "--concurrency", 1, "--json", *flags)
        lines = read_lines(out) if out.exists() else []
    reasons = json.loads(done.out)["strict"]["reasons"] if done.out else "stopped"
    calls = sum(bool(line.get("tool_calls")) for line in lines)
    adapted = sorted({setting for line in lines for setting in line.get("adapted", ())})
    print(f"{provider:17}{name:16}{len(lines):3} replies, {calls} with calls, adapted {adapted}: {reasons}", flush=True)
    print("".join(f"    {said}\n" for said in done.err.splitlines()), end="")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server")
    parser.add_argument("model")
    given = parser.parse_args()
    for title, flags, names in (
        ("A chat template with tools", ["--chat-template", TEMPLATE], RUNS),
        ("The model's own chat template", [], ["hasty answer"]),
    ):
        print(title)
        with serving(given.server, given.model, "--jinja", *flags) as url:
            for provider in PROVIDERS:
                for name in names:
                    report(url, provider, name)


if __name__ == "__main__":
    main()
