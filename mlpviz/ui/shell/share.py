"""The Share menu: a link, its QR code, and the controls that it shows."""

from html import escape

import segno
import streamlit as st

from mlpviz.experiment.link import query_of
from mlpviz.experiment.view import CONTROLS, VIEW_KEYS
from mlpviz.text import _
from mlpviz.ui.shell import visits, widgets
from mlpviz.ui.shell.controls import control_label
from mlpviz.ui.shell.public_url import public_url
from mlpviz.ui.shell.visitor import Visitor

_LONGEST_SAFE_LINK = 4000  # escaping can double it, and proxies commonly stop at 8,000
_LONGEST_SCANNED_LINK = 1200  # beyond this a phone cannot make out the squares


def show(visitor: Visitor) -> None:
    popover = st.popover(
        _("Share"), icon=":material/link:", size="small", on_change="rerun", key="share"
    )
    if not popover.open:
        return
    with popover, st.container(horizontal=True, key="share-menu"):
        picture, rest = st.container(width="content"), st.container(width=400, gap="xsmall")
        with rest:
            top = st.container(gap="xsmall")
            # Students' phones are no projectors.
            keys = {key: text for key, text in visits.address(visitor).items() if key != "present"}
            if not visitor.view.lesson:
                keys = _with_chosen_controls(visitor, keys)
        page = "" if visitor.page == "playground" else visitor.page
        url = public_url(st.context.url or "", page, st.get_option("server.address"))
        link = f"{url or st.context.url}?{query_of(keys)}"
        with top:
            _describe(visitor, link, reachable=url is not None)
        if url and len(link) <= _LONGEST_SCANNED_LINK:
            picture.html(qr_code(link))


def qr_code(link: str) -> str:
    source = segno.make(link, error="l", micro=False).svg_data_uri(light="white", omitsize=True)
    return f'<img class="mv-qr" src="{escape(source)}" alt="{_("A QR code of the link")}">'


def _describe(visitor: Visitor, link: str, *, reachable: bool) -> None:
    if not reachable:
        st.info(
            _(
                "This link works on this computer only. To open mlpviz to the room, start it with "
                "`python start.py --host 0.0.0.0`. Share then shows the room's address and a QR code."
            )
        )
    st.code(link, language=None, wrap_lines=True, height=min(140, 60 + len(link) // 2))
    if visitor.run.saved:
        st.caption(
            _(
                "The link trains this run anew, and rounding may lead it elsewhere. A run file "
                "holds these very weights."
            )
        )
    else:
        st.caption(
            _("This link opens the same experiment at the same epoch, with the same numbers.")
        )
    if len(link) > _LONGEST_SAFE_LINK:
        st.warning(_("This link is too long for many servers. Export a run file instead."))
    elif reachable and len(link) > _LONGEST_SCANNED_LINK:
        st.caption(_("It is too long for a QR code."))
    if visitor.experiment.table or visitor.experiment.model:
        st.info(
            _(
                "The link does not hold your file: whoever opens it needs that too. A run file holds both."
            )
        )


def _with_chosen_controls(visitor: Visitor, keys: dict[str, str]) -> dict[str, str]:
    """The choice goes into the link alone: the teacher's own page keeps its controls."""
    chosen = widgets.choices().get("shared-controls", visitor.view.controls)
    keep = widgets.keep("shared-controls")
    st.toggle(
        _("Show only some controls"),
        chosen is not None,
        help=_("Whoever opens the link sees just the controls that you choose."),
        **widgets.bound("limit-controls", chosen is not None, lambda on: keep(() if on else None)),
    )
    keys = {key: text for key, text in keys.items() if key != "controls"}
    if chosen is None:
        return keys
    labels = {name: control_label(name) for name in CONTROLS}
    st.pills(
        _("Controls to show"),
        CONTROLS,
        selection_mode="multi",
        default=list(chosen),
        format_func=labels.__getitem__,
        label_visibility="collapsed",
        wrap=True,
        **widgets.bound("shared-controls", list(chosen), keep),
    )
    return keys | {"controls": VIEW_KEYS["controls"].write(chosen)}
