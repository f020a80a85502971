import json
import re

import evaluate
from huggingface_hub import DatasetCard, SpaceCard

from structbench.data.rows import COLUMNS
from structbench.scoring.tasks.table import TASK_TYPES
from structbench_builders.catalog import BUILDERS
from structbench_cards.cards import metric_card
from tests.support.shared import ROOT


def test_the_dataset_card_describes_the_build(built):
    card = DatasetCard((built / "README.md").read_text())
    configs = json.loads((built / "manifest.json").read_text())["configs"]
    assert [config["config_name"] for config in card.data.configs] == list(configs)
    assert "| `schema-repair` | test 50, generated 26 |" in card.text
    assert list(json.loads(re.search(r"```json\n(.*?)\n```", card.text, re.DOTALL)[1])) == list(COLUMNS)


def test_both_cards_cover_every_benchmark_and_task_type(built):
    assert {kind.benchmark for kind in TASK_TYPES.values()} == set(BUILDERS)
    for text in ((built / "README.md").read_text(), metric_card("a/structbench")):
        assert all(f"| `{name}` |" in text for name in TASK_TYPES)
        assert all(builder.about.citation in text and builder.about.caveat in text for builder in BUILDERS.values())


def test_the_metric_cards_example_is_right():
    card = SpaceCard(metric_card("a/structbench"))
    assert card.data.sdk == "static"
    scope = {"metric": evaluate.load(str(ROOT / "metrics/structbench"))}
    exec(re.search(r"^row = .*", card.text, re.MULTILINE)[0], scope)
    calls = re.findall(r"^(metric\.compute.*?) +# (.*)", card.text, re.MULTILINE)
    assert [eval(call, scope) for call, _ in calls] == [float(value) for _, value in calls] == [1, 0.25]
