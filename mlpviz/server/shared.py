"""The one set of queues and the one budget, and runs and results that several visitors want."""

import gc
import logging
import math
import threading
import time
from collections.abc import Callable, Hashable
from itertools import count
from typing import Any, NamedTuple, TypeVar
from weakref import WeakValueDictionary

import torch

from mlpviz.data import dataset
from mlpviz.experiment import limits
from mlpviz.experiment.settings import Experiment
from mlpviz.server.memory import Budget, release_freed
from mlpviz.server.players import CROWD
from mlpviz.server.queue import FairQueue, JobHandle
from mlpviz.server.workers import HELPERS
from mlpviz.training.devices import THREADS
from mlpviz.training.jobs import Job, SharedJob
from mlpviz.training.run import Run

T = TypeVar("T")

_COLLECT_SECONDS = 30

torch.set_num_threads(THREADS)
BUDGET = Budget(math.inf)
# One step of a large network cannot be cut into slices, so such work has a thread of its own,
# whose jobs get about a player's share each while a class is playing.
_QUEUES = {
    False: FairQueue("mlpviz-light"),
    True: FairQueue("mlpviz-heavy", rest=lambda jobs: max(0, CROWD.light - 2) / jobs),
}

_runs: WeakValueDictionary[tuple[Experiment, str], Run] = WeakValueDictionary()
_efforts: WeakValueDictionary[Hashable, SharedJob[Any]] = WeakValueDictionary()
_lock = threading.Lock()


class JobCost(NamedTuple):
    """Which queue a job goes to, and the bytes that it may take."""

    heavy: bool = False
    size: int = 0


def cost_of(experiment: Experiment) -> JobCost:
    """Edits never change the queue, so all jobs on a run and its offspring share one thread."""
    parameters, rows = experiment.architecture.parameter_count, len(experiment.dataset.raw.rows)
    heavy = parameters > 100_000 or rows * sum(experiment.architecture.widths) > 1_500_000
    return JobCost(heavy, limits.working_bytes(experiment))


def submit(job: Job[T], load: JobCost, *, urgent: bool = True) -> JobHandle[T]:
    return _QUEUES[load.heavy].submit(BUDGET.claimed(job, load.size), urgent=urgent)


def shared_run(experiment: Experiment, device: str, parent: Run | None = None) -> Run:
    """The same run for everyone on this experiment, for as long as one of them holds it."""
    with _lock:
        run = _runs.get((experiment, device))
        if run is None:
            run = _runs[experiment, device] = Run(experiment, device, parent)
            run.helper = HELPERS.train
        return run


def shared_effort(key: Hashable, start: Callable[[Callable[[T], None]], Job[T]]) -> SharedJob[T]:
    """The same work for everyone who asks with this key, for as long as one of them holds it."""
    with _lock:
        effort = _efforts.get(key)
        if effort is None:
            effort = _efforts[key] = SharedJob(start)
        return effort


def start_keeping_house(memory_limit: float, chore: Callable[[], object]) -> None:
    """`chore` is done before each collection of garbage, which skips all that was imported."""

    def collect() -> None:
        chore()
        release_freed()

    def keep_house() -> None:
        duties = [CROWD.count, lambda: HELPERS.adjust(CROWD.runs, BUDGET.present(30)), BUDGET.tidy]
        for second in count(1):
            time.sleep(1)
            for duty in duties + [collect] * (second % _COLLECT_SECONDS == 0):
                try:
                    duty()
                except Exception:  # work that waits for memory depends on this thread
                    logging.getLogger(__name__).exception("Housekeeping failed")

    BUDGET.limit, dataset.reserving = memory_limit, BUDGET.claiming
    gc.freeze()
    gc.set_threshold(
        700, 10, 10**6
    )  # a full collection stops everyone, so only the timer makes one
    threading.Thread(target=keep_house, name="mlpviz-house", daemon=True).start()
