"""`structbench.check`."""

import logging
from collections.abc import Sequence
from functools import partial

from ..errors import InputError, check_range
from .children import workers
from .results import Checked
from .subjects import Sources, read_examples
from .table import BACKENDS, TIMEOUT, chosen
from .trial import trial

log = logging.getLogger("structbench")


class PartlyChecked(InputError):
    """Some schemas could not be used. `results` holds what was found about the rest."""

    results: Sequence[Checked] = ()


def check(
    schema: object,
    backends: str | Sequence[str] | None = None,
    examples: object = (),
    *,
    timeout: float = TIMEOUT,
) -> list[Checked]:
    """Whether each backend refuses a schema, lets invalid texts through, or cannot write valid ones.

    `schema` is a dict, a class, a file, a folder, `module:Class`, tool definitions, or a list of these. There is one
    result for each schema and backend. `backends` is by default every decoder that is installed. `examples` are
    further probes: values, instances, JSON texts or files. `timeout` is the seconds after which one step is a hang.
    """
    check_range("timeout", timeout, 0.01, 1e6)
    names = chosen(backends)
    sources = Sources(read_examples(examples if isinstance(examples, list | tuple) else [examples]))
    with workers(len(names)) as (pool, started):
        # They load their backends while the probes are made.
        children = {name: started(BACKENDS[name]) for name in names}
        sources.add(schema)
        lanes = (map(partial(trial, children[name], name, seconds=timeout), sources.subjects) for name in names)
        results = [found for of_schema in zip(*pool.map(list, lanes), strict=True) for found in of_schema]
    for subject in sources.subjects:
        if not any(probe.valid for probe in subject.probes):
            log.warning(
                "%s is not tested, since no valid answer to it was found; give one as an example.", subject.name
            )
    if sources.problems or not results:
        error = PartlyChecked(*sources.problems or ["name at least one schema, or a tool that has parameters"])
        error.results = results
        raise error
    return results
