"""Waiting for a job, with its progress on the page."""

from collections.abc import Callable
from typing import TypeVar

import streamlit as st

from mlpviz.server.shared import JobCost, submit
from mlpviz.text import _, percent
from mlpviz.training.jobs import Job
from mlpviz.ui.shell import widgets

T = TypeVar("T")

_QUIET_SECONDS = 0.6  # work that ends within this shows no progress bar


def work(
    job: Job[T], load: JobCost, text: str = "", on_stop: Callable[[], None] | None = None
) -> T:
    """Any rerun interrupts the wait, and so ends the job."""
    ticket = submit(job, load)
    try:
        if not ticket.wait(_QUIET_SECONDS):
            if on_stop and widgets.in_fragment.get():
                # A fragment's widgets cannot interrupt it, so the page is drawn again without one.
                st.session_state["long-work"] = True
                st.rerun()
            place = st.empty()
            with place.container(horizontal=True, vertical_alignment="bottom"):
                bar = st.progress(0.0, text or _("Working…"))
                if on_stop:
                    st.button(
                        _("Stop here"), on_click=on_stop, help=_("Stay at the epoch reached.")
                    )
            while not ticket.wait(0.2):
                share = percent(ticket.progress) if ticket.progress else ""
                bar.progress(ticket.progress, f"{text or _('Working…')} {share}")
            place.empty()
        return ticket.result()
    finally:
        ticket.cancel()
