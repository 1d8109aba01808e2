"""What Compare's views share: their counts, and long work that can be stopped where it stands."""

import weakref
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import streamlit as st

from mlpviz.server.shared import JobCost, shared_effort
from mlpviz.text import _
from mlpviz.training.jobs import Job, SharedJob
from mlpviz.ui.shell import widgets
from mlpviz.ui.shell.visitor import Visitor

T = TypeVar("T")


def count(visitor: Visitor, key: str, label: str, help_text: str, low: int, high: int) -> None:
    value = getattr(visitor.view, key)
    commit = widgets.bound(key, value, lambda new: visitor.set(key, str(new or low)))
    st.number_input(label, low, high, value, width=118, help=help_text, **commit)


def study(
    visitor: Visitor,
    plan: Callable[[], Hashable],
    start: Callable[[Callable[[T], None]], Job[T]],
    settle: Callable[[T | None], bool],
    load: JobCost,
) -> T:
    """The result for the `plan`, made once for everyone who has that plan.

    On Stop, `settle` gets the work done so far, and changes the plan. It returns whether the plan
    now describes just that work.
    """
    kept = visitor.study
    if kept is None or kept[0] != plan():
        visitor.study = kept = (plan(), shared_effort(plan(), start))
    effort: SharedJob[T] = kept[1]
    # The button must not keep the work alive once the visitor has let go of it.
    watched = weakref.ref(effort)

    def stop() -> None:
        done: Any = (stopped := watched()) and stopped.latest
        if settle(done):
            visitor.study = (plan(), SharedJob.finished(done))

    return visitor.outcome(effort, _("Training…"), stop, load)
