"""The Export menu."""

from contextvars import copy_context
from functools import partial

import streamlit as st

from mlpviz.files.exports import EXPORTS, Export
from mlpviz.server.shared import cost_of, submit
from mlpviz.text import _
from mlpviz.training.jobs import Job
from mlpviz.ui.shell import browser
from mlpviz.ui.shell.visitor import Visitor


def _written(export: Export, visitor: Visitor, step: int) -> bytes:
    run = visitor.run

    def job() -> Job[bytes]:
        return (yield from export.write((yield from run.seek(step))))

    ticket = submit(job(), cost_of(run.experiment))
    while not ticket.wait(1):
        pass
    return ticket.result()


def show(visitor: Visitor) -> None:
    popover = st.popover(
        _("Export"), icon=":material/download:", size="small", on_change="rerun", key="export"
    )
    if not popover.open:
        return
    with popover, st.container(gap="xsmall", width=320):
        st.markdown(_("The current run at epoch {epoch:,}", epoch=visitor.current_view().epoch))
        for export in EXPORTS.values():
            # Made only when asked for, on another thread, in this visitor's language.
            content = partial(copy_context().run, _written, export, visitor, visitor.step)
            label = f"{export.label} (.{export.file_name.rpartition('.')[2]})"
            st.download_button(label, content, export.file_name, on_click="ignore", width="stretch")
        st.caption(_("The figures on this page"))
        browser.mount("pictures", "pictures", None)
