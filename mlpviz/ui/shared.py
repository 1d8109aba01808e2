"""What all visitors of one process share: the queue, and runs of the same experiment."""

import gc
import threading
import time
from collections.abc import Callable, Hashable
from functools import cache
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import streamlit as st
import torch

from mlpviz.experiment.settings import Experiment
from mlpviz.text import _, percent
from mlpviz.training.devices import THREADS
from mlpviz.training.jobs import Effort, FairQueue, Job
from mlpviz.training.run import Run
from mlpviz.ui import widgets

T = TypeVar("T")
_COLLECT_SECONDS = 10
_QUIET_SECONDS = 0.6  # work that ends within this shows no progress bar

torch.set_num_threads(THREADS)
QUEUE = FairQueue()
_runs: WeakValueDictionary[tuple[Experiment, str], Run] = WeakValueDictionary()
_efforts: WeakValueDictionary[Hashable, Effort[Any]] = WeakValueDictionary()
_lock = threading.Lock()


def shared_run(experiment: Experiment, device: str, parent: Run | None = None) -> Run:
    """The same run for everyone on this experiment, for as long as one of them holds it."""
    with _lock:
        run = _runs.get((experiment, device))
        if run is None:
            run = _runs[experiment, device] = Run(experiment, device, parent)
        return run


def shared_effort(key: Hashable, start: Callable[[Callable[[T], None]], Job[T]]) -> Effort[T]:
    """The same work for everyone who asks with this key, for as long as one of them holds it."""
    with _lock:
        effort = _efforts.get(key)
        if effort is None:
            effort = _efforts[key] = Effort(start)
        return effort


@cache
def start_collecting() -> None:
    """Streamlit's collection after each script is off. This one skips all that was imported."""

    def collect() -> None:
        while True:
            time.sleep(_COLLECT_SECONDS)
            gc.collect()

    gc.freeze()
    threading.Thread(target=collect, name="mlpviz-collector", daemon=True).start()


def work(job: Job[T], text: str = "", on_stop: Callable[[], None] | None = None) -> T:
    """Waits for a job in the queue. Any rerun interrupts the wait, and so ends the job."""
    ticket = QUEUE.submit(job)
    try:
        if not ticket.wait(_QUIET_SECONDS):
            if on_stop and widgets.in_fragment.get():
                # A fragment's widgets cannot interrupt it, so the page is drawn again without one.
                st.session_state["long-work"] = True
                st.rerun()
            place = st.empty()
            with place.container(horizontal=True, vertical_alignment="bottom"):
                bar = st.progress(0.0)
                if on_stop:
                    st.button(
                        _("Stop here"), on_click=on_stop, help=_("Stay at the epoch reached.")
                    )
            while not ticket.wait(0.1):
                share = percent(ticket.progress) if ticket.progress else ""
                bar.progress(ticket.progress, f"{text or _('Working…')} {share}")
            place.empty()
        return ticket.result()
    finally:
        ticket.cancel()
