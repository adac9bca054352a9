"""From the `compute` settings to a crew."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib.util import find_spec

from labelworth.errors import LabelworthError
from labelworth.runs.workers import local
from labelworth.runs.workers.crew import Crew
from labelworth.training.settings import ComputeSettings
from labelworth.training.trainable import Trainable


@contextmanager
def hired(
    model: Trainable, compute: ComputeSettings, runs: int, chains: int
) -> Iterator[Crew | None]:
    """A crew for `runs`, of which `chains` can train at once. None if this process will do."""
    with ExitStack() as stack:
        if compute.cluster and runs:
            if not find_spec("ray"):
                raise LabelworthError("compute.cluster needs Ray: pip install 'labelworth[ray]'.")
            from labelworth.runs.workers import cluster

            posts = stack.enter_context(cluster.posts(model, compute, min(runs, chains)))
        else:
            taken = local.seats(model, compute, runs)[:chains]
            posts = local.posts(model, taken) if len(taken) > 1 else []
        yield stack.enter_context(closing(Crew(posts))) if posts else None
