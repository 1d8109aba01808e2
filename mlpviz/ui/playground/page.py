"""Mounts the stage.

The visible part stands outside any fragment, so play never remounts it. Requests and answers go
through an invisible port inside a fragment, so they do not rerun the page.
"""

import time
from typing import Any

import streamlit as st

from mlpviz.analysis.findings import KINDS
from mlpviz.analysis.fixes import fix_for
from mlpviz.text import InputError, _
from mlpviz.ui.playground.markup import stage_html, words
from mlpviz.ui.playground.request import read_request
from mlpviz.ui.playground.session import StageSession
from mlpviz.ui.shell import browser, hosting, widgets
from mlpviz.ui.shell.findings import apply_fix, show_before_and_after
from mlpviz.ui.shell.visitor import Visitor
from mlpviz.ui.shell.wire import pack

_STAGE_CONTROLS = ("hidden", "seed", "edits", "drawing", "views")


def show(visitor: Visitor) -> None:
    place = st.container()
    _port(visitor)
    with place:
        data: dict[str, Any] = {
            "html": stage_html(),
            "words": words(),
            "finding": _worst_finding(visitor),
        }
        data["without"] = [name for name in _STAGE_CONTROLS if not visitor.view.shows(name)]
        browser.mount("stage", "stage-view", data, lambda _event: _fix_worst(visitor))
    if _at_rest(visitor):
        show_before_and_after(visitor)


@widgets.fragment
def _port(visitor: Visitor) -> None:
    session = visitor.stage = visitor.stage or StageSession(visitor)
    whole_page = st.session_state["whole-page"]
    request = read_request(st.session_state.get("request"))
    if request and request.sync and not whole_page:
        st.rerun()  # the request stays, and the whole page's run answers it
    st.session_state.pop("request", None)
    try:
        hosting.check_rate("stage")
        reply = session.answer(request) if request else session.push()
    except InputError as error:
        reply = pack({"refusal": error.message, "at": time.time()})
    browser.mount("port", "stage-port", reply, _receive)


def _receive(message: Any) -> None:
    st.session_state["request"] = message


def _at_rest(visitor: Visitor) -> bool:
    return visitor.has_arrived and not visitor.playing


def _worst_finding(visitor: Visitor) -> dict[str, Any] | None:
    wanted = _at_rest(visitor) and visitor.view.shows("findings")
    if not wanted or not (diagnosis := visitor.diagnosis()).findings:
        return None
    finding = diagnosis.findings[0]
    return {
        "step": visitor.step,
        "cue": visitor.cue,
        "text": _("{kind}. {text}", kind=KINDS[finding.kind], text=finding.text),
        "fix": fix_for(finding, visitor.moment(), diagnosis).label,
    }


def _fix_worst(visitor: Visitor) -> None:
    if _at_rest(visitor) and (findings := visitor.diagnosis().findings):
        apply_fix(visitor, findings[0])
