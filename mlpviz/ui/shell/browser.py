"""Puts the modules of `web/` on the page. They paint and handle the pointer, and no more."""

import zlib
from collections.abc import Mapping
from typing import Any

import streamlit as st

from mlpviz.figures.style import Figure
from mlpviz.figures.words import in_words
from mlpviz.routes.http import web_path
from mlpviz.routes.wire import pack

# Streamlit's own script shows where the app's root is, under any prefix or in any frame.
_LOADER = """
const script = document.querySelector('script[src*="static/js/"]').src;
const entry = import(new URL("../../%s/mount.js", script));
export default async (component) => (await entry).mount(component);
"""
_SESSION = "session"


@st.cache_resource(show_spinner=False)
def _component() -> Any:
    return st.components.v2.component("mlpviz", js=_LOADER % web_path(), isolate_styles=False)


def mount(module: str, key: str, data: object, **more: Any) -> None:
    """Hands `data` to `web/<module>.js`."""
    content = pack(data)
    packet = pack({"module": module, "digest": zlib.crc32(content), "content": content})
    _component()(data=packet, key=key, **more)


def mount_session(summary: Mapping[str, Any]) -> None:
    mount("session", _SESSION, summary, on_sent_change=lambda: None)


def sent() -> Mapping[str, Any]:
    """Every module's events come as the value of one component, so each message carries them all."""
    return (st.session_state.get(_SESSION) or {}).get("sent") or {}


def chart(figure: Figure, key: str, alt: str) -> None:
    """Redraws a figure in place, where `st.plotly_chart` would validate it and start over."""
    mount("chart", key, {"figure": figure | {"words": in_words(figure)}, "alt": alt})
