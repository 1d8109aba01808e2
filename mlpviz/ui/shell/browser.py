"""Puts the modules of `web/` on the page. They paint and handle the pointer, and no more."""

import json
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.components.v1 import declare_component

from mlpviz.figures.style import Figure
from mlpviz.figures.words import in_words
from mlpviz.text import _
from mlpviz.ui.shell.wire import pack

WEB = Path(__file__).parents[2] / "web"

# Streamlit's own script shows where the app's root is, under any prefix or in any frame.
_LOADER = """
const root = new URL("../../", document.querySelector('script[src*="static/js/"]').src);
const [entry] = %s.map((path) => import(new URL(path, root)));
export default async (component) => (await entry).mount(component);
"""


@cache
def _component() -> Any:
    # Only the older component API serves a folder from a checkout. Served as files, the modules
    # load once and import each other; inline, they would travel with every frame.
    folder = declare_component("web", path=WEB)
    # All are asked for at once, the entry point first, to spare a chain of round trips.
    names = sorted((path.name for path in WEB.glob("*.js")), key=lambda name: name != "mount.js")
    paths = json.dumps([f"component/{folder.name}/{name}" for name in names])
    return st.components.v2.component("mlpviz", js=_LOADER % paths, isolate_styles=False)


def mount(
    module: str, key: str, data: object, on_event: Callable[[Any], None] | None = None
) -> Any:
    """Hands `data` to `web/<module>.js`. Returns the event that it has just sent, if any."""
    content = data if isinstance(data, bytes) else pack(data)

    def forward_event() -> None:
        # A late event can come from a component that has since left the page.
        state = st.session_state.get(key)
        if on_event and state and (event := state.event) is not None:
            on_event(event)

    packet = pack({"module": module, "digest": zlib.crc32(content), "content": content})
    return _component()(data=packet, key=key, on_event_change=forward_event).event


def chart(figure: Figure, key: str, alt: str) -> None:
    """Redraws a figure in place, where `st.plotly_chart` would validate it and start over."""
    mount("chart", key, {"figure": figure | {"words": in_words(figure)}, "alt": alt})


@cache
def _stylesheet() -> str:
    """On one line, since Streamlit goes through its lines on every run."""
    text = "".join(path.read_text("utf-8") for path in sorted(WEB.glob("*.css")))
    return f"<style>{' '.join(text.split())}</style>"


@cache
def _empty_figure() -> Any:
    from plotly.graph_objects import Figure as PlotlyFigure

    return PlotlyFigure(data=[{"type": "scatter"}], layout={"template": {}})


def prepare_page() -> None:
    """Adds the styles, and has Streamlit load its plotly.js, which every chart here then uses."""
    st.html(_stylesheet())
    words = {
        "upload": _("Upload"),
        "apply": _("Press Enter to apply"),
    }  # Streamlit's own are English
    values = "".join(f'--mv-{name}: "{text}";' for name, text in words.items())
    st.html(f"<style>:root {{{values}}}</style>")
    st.plotly_chart(_empty_figure(), theme=None, config={"staticPlot": True}, height=10)
