"""The row above every page: examples, and sharing."""

import streamlit as st

from mlpviz.experiment.link import read_link, write_link
from mlpviz.experiment.presets import FOUR_SYSTEMS, PRESETS
from mlpviz.text import _
from mlpviz.ui import export, site
from mlpviz.ui.visitor import Visitor

_LONGEST_SAFE_LINK = 4000  # escaping can double it, and proxies commonly stop at 8,000


def show(visitor: Visitor) -> None:
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center", key="toolbar"):
        for name in FOUR_SYSTEMS:
            preset = PRESETS[name]
            if st.button(str(preset.label), help=str(preset.about), size="small"):
                _open_preset(visitor, name)
        others = {
            name: str(preset.label) for name, preset in PRESETS.items() if name not in FOUR_SYSTEMS
        }
        if chosen := st.menu_button(
            _("More examples"), list(others), format_func=others.__getitem__, size="small"
        ):
            _open_preset(visitor, chosen)
        st.space("stretch")
        _share(visitor)
        export.show(visitor)


def _open_preset(visitor: Visitor, name: str) -> None:
    site.open_link(visitor, read_link(PRESETS[name].link), PRESETS[name].page)


def _share(visitor: Visitor) -> None:
    popover = st.popover(
        _("Share"), icon=":material/link:", size="small", on_change="rerun", key="share"
    )
    if popover.open:
        with popover:
            st.caption(
                _("This link opens the same experiment at the same epoch, with the same numbers.")
            )
            link = f"{st.context.url}?{write_link(visitor.experiment, visitor.current_view())}"
            if len(link) > _LONGEST_SAFE_LINK:
                st.warning(_("This link is too long for many servers. Export a run file instead."))
            if visitor.experiment.table or visitor.experiment.model:
                st.info(
                    _(
                        "The link does not hold your file: whoever opens it needs that too. A run file holds both."
                    )
                )
            st.code(
                link,
                language=None,
                wrap_lines=True,
                width=440,
                height=min(200, 60 + len(link) // 2),
            )
