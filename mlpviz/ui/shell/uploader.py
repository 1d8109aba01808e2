"""Taking in a file, within the visitor's rate and the server's memory."""

from collections.abc import Callable
from typing import Any

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from mlpviz.data.tables.table import Allowance
from mlpviz.state.model import State
from mlpviz.ui.shell import hosting, widgets
from mlpviz.ui.shell.page import Page

Take = Callable[[State, str, bytes, Allowance], State]
_BYTES_A_BYTE, _BYTES_A_CELL = 16, 100


def reading_bytes(content: bytes) -> int:
    """Reading a file takes many times its size, for a while."""
    most = max(3 * len(content), _BYTES_A_CELL * hosting.allowance().cells)
    return min(_BYTES_A_BYTE * len(content), most)


def guarded(page: Page, take: Take) -> Callable[[State, str, bytes], State]:
    assert page.session.visitor
    rates, budget = page.session.visitor.rates, page.server.budget

    def action(state: State, name: str, content: bytes) -> State:
        rates.check("upload")
        with budget.claiming(reading_bytes(content)):
            return take(state, name, content, hosting.allowance())

    return action


def uploader(page: Page, label: str, name: str, take: Take, **more: Any) -> None:
    """It is empty again afterwards: what was taken is in the state, and what was refused is named."""
    action = guarded(page, take)

    def commit(state: State, upload: object) -> State:
        if not isinstance(upload, UploadedFile):
            return state
        context: Any = get_script_run_ctx()
        context.uploaded_file_mgr.remove_file(
            context.session_id, upload.file_id
        )  # or it would keep a copy
        return action(state, upload.name, upload.getvalue())

    more.setdefault("max_upload_size", hosting.allowance().megabytes)
    with st.container(key="upload", width=more.get("width", "stretch")):
        st.file_uploader(label, key=widgets.bound(f"file-{name}", None, commit), **more)
