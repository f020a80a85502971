import pytest

from structbench.scoring.core.vision import Vision
from structbench.visual.renderer import Renderers


@pytest.fixture(scope="module")
def vision(tmp_path_factory):
    """One set of browsers for a whole module, and a judge that agrees with everything."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STRUCTBENCH_CACHE", str(tmp_path_factory.mktemp("pictures")))
        renderers = Renderers(slots=1)
    yield Vision(renderers, lambda png, questions: [True] * len(questions))
    renderers.close()
