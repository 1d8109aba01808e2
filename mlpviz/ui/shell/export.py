"""The Export menu."""

from functools import partial

import streamlit as st

from mlpviz.files.exports import EXPORTS, Export
from mlpviz.server.core import Server, cost_of
from mlpviz.text import _, language
from mlpviz.training.jobs import Job
from mlpviz.ui.shell import browser
from mlpviz.ui.shell.page import Page

_PATIENCE_SECONDS = 24 * 3600


def _written(server: Server, token: str, lang: str, export: Export) -> bytes:
    """Streamlit keeps this call long after the visitor has left, so it is given only the token."""
    visitor = server.visitors.find(token)
    assert visitor, "the menu is drawn again for each connection"
    place = visitor.state.place
    run = server.run(place, visitor.state.device)

    def job() -> Job[bytes]:
        return (yield from export.write((yield from run.seek(place.step))))

    language.set(lang)
    handle = server.submit(job(), cost_of(run.experiment))
    handle.wait(_PATIENCE_SECONDS)
    return handle.result()


def show(page: Page) -> None:
    popover = st.popover(
        _("Export"), icon=":material/download:", size="small", on_change="rerun", key="export"
    )
    if not popover.open:
        return
    assert page.session.visitor
    with popover, st.container(gap="xsmall", width=320):
        st.markdown(_("The current run at epoch {epoch:,}", epoch=page.state.view_here().epoch))
        for export in EXPORTS.values():
            # Made only when asked for, on another thread.
            content = partial(
                _written, page.server, page.session.visitor.token, language.get(), export
            )
            label = f"{export.label} (.{export.file_name.rpartition('.')[2]})"
            st.download_button(label, content, export.file_name, on_click="ignore", width="stretch")
        st.caption(_("The figures on this page"))
        browser.mount("pictures", "pictures", None)
