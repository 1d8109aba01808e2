"""The row above every page: examples, sharing, the language, and projector mode."""

from typing import Any

import streamlit as st

from mlpviz.experiment.pages import PAGES
from mlpviz.experiment.presets import FOUR_SYSTEMS, PRESETS
from mlpviz.state import actions
from mlpviz.text import LANGUAGES, _, language
from mlpviz.ui.shell import export, share, sidebar, widgets
from mlpviz.ui.shell.page import Page


def show(page: Page) -> None:
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center", key="toolbar"):
        if page.view.present:
            _for_projector(page)
            return
        if page.view.shows("examples") and page.state.work.page != "lessons":
            _examples()
        st.space("stretch")
        share.show(page)
        if not page.state.work.missing:
            export.show(page)
        help_text, icon = _("Large type and no menus, for a room."), ":material/present_to_all:"
        _switch(_("Projector"), "present", "1", name="projector", icon=icon, help=help_text)
        for code, name in LANGUAGES.items():
            if code != language.get():
                _switch(name, "lang", code)


def _switch(label: str, key: str, text: str, **more: Any) -> None:
    widgets.button(label, actions.set_key, key, text, lasting=True, size="small", **more)


def _examples() -> None:
    for name in FOUR_SYSTEMS:
        label, about = str(PRESETS[name].label), str(PRESETS[name].about)
        widgets.button(
            label,
            actions.open_example,
            name,
            name=f"example-{name}",
            lasting=True,
            help=about,
            size="small",
        )
    others = {name: preset.label for name, preset in PRESETS.items() if name not in FOUR_SYSTEMS}
    widgets.menu(_("More examples"), "example-more", others, actions.open_example)


def _for_projector(page: Page) -> None:
    """All that is left of the navigation and the sidebar."""
    entry, titles = PAGES[page.state.work.page], {name: one.title for name, one in PAGES.items()}
    widgets.menu(str(entry.title), "pages", titles, actions.open_page)
    if entry.shows_run and not page.state.work.missing:
        popover = st.popover(_("Settings"), size="small", on_change="rerun", key="settings")
        if popover.open:
            with popover, st.container(gap="xsmall", width=250):
                sidebar.controls(page)
    st.space("stretch")
    share.show(page)
    _switch(_("Leave projector"), "present", "0")
