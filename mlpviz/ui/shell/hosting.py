"""What follows from where the app runs: the limits on uploads and memory."""

import os
import threading
from typing import Any

import psutil
import streamlit as st
from streamlit import config, runtime

from mlpviz.data.tables.table import HOSTED, OWN_MACHINE, Allowance
from mlpviz.experiment.limits import memory_budget
from mlpviz.server import shared
from mlpviz.server.memory import resident_bytes
from mlpviz.server.rates import Rates
from mlpviz.ui.shell.public_url import is_loopback

_first_visit = threading.Lock()


def is_private() -> bool:
    """Whether nobody else can reach the app."""
    return is_loopback(st.get_option("server.address") or "0.0.0.0") and not os.environ.get(
        "MLPVIZ_HOSTED"
    )


def allowance() -> Allowance:
    return OWN_MACHINE if is_private() else HOSTED


def check_rate(kind: str) -> None:
    st.session_state.setdefault("rates", Rates()).check(kind)


def start_once() -> None:
    if not _first_visit.acquire(blocking=False):
        return
    if not config.is_manually_set(
        "server.maxUploadSize"
    ):  # an uploader's limit binds only the browser
        config.set_option("server.maxUploadSize", allowance().megabytes)
    budget = memory_budget()
    if is_private() and "MLPVIZ_MEMORY_MB" not in os.environ:
        budget = max(budget, psutil.virtual_memory().available // 2)
    shared.start_keeping_house(resident_bytes() + budget, _forget_those_who_left)


def _forget_those_who_left() -> None:
    """Streamlit frees a session that has expired, and its uploads, only when it next looks at them."""
    if runtime.exists():
        sessions: Any = runtime.get_instance()._session_mgr
        with sessions._storage_lock:
            sessions.list_sessions()
