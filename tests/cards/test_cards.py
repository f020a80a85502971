import json
import re

import evaluate
from huggingface_hub import DatasetCard, SpaceCard

from structbench import score
from structbench.data.rows import COLUMNS
from structbench.scoring.tasks.table import TASK_TYPES
from structbench_builders.catalog import BUILDERS
from structbench_cards.cards import metric_card
from tests.support.command import rows_of
from tests.support.shared import ROOT


def test_the_dataset_card_describes_the_build(built):
    card = DatasetCard((built / "README.md").read_text())
    configs = json.loads((built / "manifest.json").read_text())["configs"]
    assert [config["config_name"] for config in card.data.configs] == list(configs)
    assert "| `schema-repair` | test 50, generated 26, challenge 13 |" in card.text
    assert all(f"| `{name}` |" in card.text for name in COLUMNS)
    prompt, reply = re.findall(r"```text\n(.*?)\n```", card.text, re.DOTALL)
    (example,) = (row for row in rows_of(built, "ifparse-syslog") if row["prompt"] == prompt)
    assert score(reply, example, "strict").value == 1


def test_the_metric_card_covers_every_benchmark_and_the_dataset_card_its_own(built):
    text = metric_card("a/structbench")
    assert all(f"| `{name}` |" in text for name in TASK_TYPES)
    assert all(builder.about.citation in text and builder.about.caveat in text for builder in BUILDERS.values())
    text = (built / "README.md").read_text()
    assert [name for name in TASK_TYPES if f"| `{name}` |" not in text] == ["sob_text"]
    assert [name for name, builder in BUILDERS.items() if builder.about.citation not in text] == ["sob", "bfcl"]


def test_the_metric_cards_example_is_right():
    card = SpaceCard(metric_card("a/structbench"))
    assert card.data.sdk == "static"
    scope = {"metric": evaluate.load(str(ROOT / "metrics/structbench"))}
    exec(re.search(r"^row = .*", card.text, re.MULTILINE)[0], scope)
    calls = re.findall(r"^(metric\.compute.*?) +# (.*)", card.text, re.MULTILINE)
    assert [eval(call, scope) for call, _ in calls] == [float(value) for _, value in calls] == [1, 0.25]
