"""The row above every page: examples, sharing, the language, and projector mode."""

import streamlit as st

from mlpviz.experiment.link import read_link
from mlpviz.experiment.presets import FOUR_SYSTEMS, PRESETS
from mlpviz.text import LANGUAGES, _, language
from mlpviz.ui.shell import export, share, sidebar, site, visits
from mlpviz.ui.shell.visitor import Visitor


def show(visitor: Visitor) -> None:
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center", key="toolbar"):
        if visitor.view.present:
            _for_projector(visitor)
            return
        if visitor.view.shows("examples") and visitor.page != "lessons":
            _examples()
        st.space("stretch")
        share.show(visitor)
        export.show(visitor)
        st.button(
            _("Projector"),
            key="projector",
            icon=":material/present_to_all:",
            size="small",
            help=_("Large type and no menus, for a room."),
            on_click=visitor.set,
            args=("present", "1"),
        )
        for code, name in LANGUAGES.items():
            if code != language.get():
                st.button(name, size="small", on_click=visitor.set, args=("lang", code))


def _examples() -> None:
    for name in FOUR_SYSTEMS:
        preset = PRESETS[name]
        if st.button(
            str(preset.label), key=f"example-{name}", help=str(preset.about), size="small"
        ):
            _open_preset(name)
    others = {
        name: str(preset.label) for name, preset in PRESETS.items() if name not in FOUR_SYSTEMS
    }
    if chosen := st.menu_button(
        _("More examples"),
        list(others),
        key="example-more",
        format_func=others.__getitem__,
        size="small",
    ):
        _open_preset(chosen)


def _open_preset(name: str) -> None:
    visits.open_link(read_link(PRESETS[name].link), PRESETS[name].page)


def _for_projector(visitor: Visitor) -> None:
    """All that is left of the navigation and the sidebar."""
    titles = {name: str(screen.title) for name, screen in site.SCREENS.items()}
    if chosen := st.menu_button(
        titles[visitor.page], list(titles), format_func=titles.__getitem__, size="small"
    ):
        st.switch_page(visits.page_file(chosen), query_params=visits.address(visitor))
    if site.SCREENS[visitor.page].shows_current_run:
        popover = st.popover(_("Settings"), size="small", on_change="rerun", key="settings")
        if popover.open:
            with popover, st.container(gap="xsmall", width=250):
                sidebar.controls(visitor)
    st.space("stretch")
    share.show(visitor)
    st.button(_("Leave projector"), size="small", on_click=visitor.set, args=("present", "0"))
