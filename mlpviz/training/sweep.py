"""Many seeds of one experiment, trained as one stacked batch."""

from collections.abc import Sequence

import torch

from mlpviz.experiment import limits
from mlpviz.experiment.settings import Experiment
from mlpviz.training.examples import Scores, score, split_examples
from mlpviz.training.jobs import Job
from mlpviz.training.snapshot import Snapshot, first_snapshot, layers_at
from mlpviz.training.trainer import Trainer


def _stacked_start(experiment: Experiment, seeds: Sequence[int]) -> Snapshot:
    starts = [first_snapshot(experiment, seed).tensors for seed in seeds]
    return Snapshot.of(0, [torch.stack(parts) for parts in zip(*starts, strict=True)])


def sweep(
    experiment: Experiment, seeds: Sequence[int], steps: int, device: str = "cpu"
) -> Job[list[Scores]]:
    """Seed k has the weights and batches of the run with `seed=k`, though rounding parts them in time.

    A seed that diverges gets a loss that is not finite, and leaves the others alone.
    """
    examples, trained = split_examples(experiment, device), len(experiment.dataset.train)
    steps = 0 if experiment.why_untrainable else steps
    together, scores = limits.seeds_at_once(experiment), []
    for first in range(0, len(seeds), together):
        group = seeds[first : first + together]
        state = _stacked_start(experiment, group).to(device)
        if steps:
            trainer = Trainer(experiment, examples[:trained], state, group)
            for step in range(steps):
                trainer.take_step()
                yield (first + len(group) * step / steps) / len(seeds)
            state = trainer.snapshot()
        scores += yield from score(
            layers_at(experiment, state), experiment.objective, examples, trained
        )
    return scores
