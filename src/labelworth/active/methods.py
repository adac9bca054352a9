"""Labeling methods: how images are picked, and how the model learns from them."""

from dataclasses import dataclass, replace

from labelworth.active.badge import badge
from labelworth.active.coverage import coverage
from labelworth.active.pool import Strategy
from labelworth.active.strategies import at_random, least_confident, smallest_margin
from labelworth.classification.settings import Weighting

PLAIN = Weighting()
BASELINE, PAPER, DEFAULT, DEFAULT_RANDOM = "random", "paper", "default", "default_random"


@dataclass(frozen=True)
class Method:
    strategy: Strategy
    weighting: Weighting | None = PLAIN
    """None stands for the paper's loss, as `active.alpha` and `active.psi` set it."""
    starts_on_random_labels: bool = False
    teacher: str | None = None
    """The method whose model of each round gives pseudo-labels, and is fine-tuned on them."""
    self_trained: bool = False
    """Whether a probe is fitted as `classification.self_training` says. A network never is."""
    baseline: str = BASELINE
    """What it is compared with: random picks with the same learner, if there are such."""
    embeds: bool = False
    """Whether its strategy asks for embeddings."""


_paper = Method(least_confident, weighting=None, starts_on_random_labels=True)
ABLATIONS = {
    "paper_cross_entropy": replace(_paper, weighting=PLAIN),
    "paper_alpha_0.5": replace(_paper, weighting=Weighting(alpha=0.5)),
    "paper_alpha_2.5": replace(_paper, weighting=Weighting(alpha=2.5)),
    "paper_psi_sum": replace(_paper, weighting=Weighting(alpha=1, psi="sum")),
}
METHODS = {
    BASELINE: Method(at_random),
    "semi_supervised": Method(at_random, teacher=BASELINE),
    PAPER: _paper,
    DEFAULT_RANDOM: Method(at_random, self_trained=True),
    DEFAULT: Method(coverage, self_trained=True, baseline=DEFAULT_RANDOM, embeds=True),
    "margin": Method(smallest_margin),
    "badge": Method(badge, embeds=True),
    "coverage": Method(coverage, embeds=True),
    **ABLATIONS,
}
USUAL = [BASELINE, "semi_supervised", PAPER, DEFAULT, *ABLATIONS]
