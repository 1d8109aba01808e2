"""The pages, and what happens before and after each of them."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import NamedTuple

import streamlit as st
from streamlit.navigation.page import Page

from mlpviz.experiment.link import Link
from mlpviz.text import InputError, Message, language
from mlpviz.ui import browser, shared, uploads, widgets
from mlpviz.ui.visitor import Visitor
from mlpviz.ui.widgets import literal


class Screen(NamedTuple):
    title: Message
    shows_current_run: bool = True


SCREENS = {
    "playground": Screen(Message("Playground")),
    "gates": Screen(Message("Gates"), shows_current_run=False),
    "arithmetic": Screen(Message("Step by step")),
    "layers": Screen(Message("Inside the network")),
    "data": Screen(Message("Data")),
}

_entered: ContextVar[Visitor] = ContextVar("entered")


def _page_file(name: str) -> str:
    return f"pages/{name}.py"


def _navigation() -> Page:
    # No icons: Streamlit would fetch one from Google for the browser's tab.
    pages = [
        st.Page(
            _page_file(name), title=str(screen.title), url_path=name, default=name == "playground"
        )
        for name, screen in SCREENS.items()
    ]
    return st.navigation(pages, position="top")


def _name(page: Page) -> str:
    return page.url_path or "playground"


def shows_current_run(page: Page) -> bool:
    return SCREENS[_name(page)].shows_current_run


def enter() -> tuple[Visitor, Page]:
    if "visitor" not in st.session_state:
        keys = {key.strip().lower(): text for key, text in st.query_params.items()}
        st.session_state["visitor"] = uploads.new_visitor(keys)
    visitor: Visitor = st.session_state["visitor"]
    st.session_state["language"] = visitor.view.lang or "en"
    language.set(st.session_state["language"])
    _entered.set(visitor)
    page = _navigation()
    st.set_page_config(f"{page.title} · mlpviz", str(browser.WEB / "icon.svg"), "wide", 272)
    st.logo(str(browser.WEB / "logo.svg"), size="large")
    if visitor.page != _name(page):
        visitor.page, visitor.playing, visitor.pending = _name(page), False, {}
        st.session_state.pop("stage", None)
        st.session_state.pop("draft", None)
    return visitor, page


def _return_to(visitor: Visitor, query: str) -> None:
    """The browser's Back and Forward buttons."""
    if query.strip("?"):
        uploads.take_link(visitor, query)


def open_link(visitor: Visitor, link: Link, page: str) -> None:
    visitor.open(link)
    st.switch_page(_page_file(page), query_params=visitor.link_keys())


def run(page: Page, visitor: Visitor) -> None:
    with st.container(gap=None):  # always there, so that a message does not remount the page
        with st.container(key="unseen"):
            browser.prepare_page()
            browser.mount("history", "history", None, lambda query: _return_to(visitor, str(query)))
        for error in visitor.errors:
            st.error(literal(error), icon=":material/error:")
        for note in visitor.notes:
            st.info(literal(note), icon=":material/info:")
    _write_address(visitor)
    st.session_state["whole-page"] = True
    page.run()
    st.session_state["whole-page"] = False
    _write_address(visitor)
    shared.start_collecting()


@widgets.fragment
def page_body(visitor: Visitor, body: Callable[[Visitor], None]) -> None:
    """Reruns alone for its own controls, which is quicker, unless they change the run or fail."""
    state = (visitor.cue, visitor.errors)
    if st.session_state["whole-page"]:
        st.session_state["drawn-for"] = state
    elif state != st.session_state["drawn-for"]:
        st.rerun()
    try:
        body(visitor)
    except InputError as error:
        st.error(literal(error), icon=":material/error:")
    _write_address(visitor)


def _write_address(visitor: Visitor) -> None:
    keys = visitor.link_keys()
    if keys != st.query_params.to_dict() or keys != st.session_state.get("address"):
        st.query_params.from_dict(keys)
        st.session_state["address"] = keys


def begin_page() -> Visitor:
    """The first line of each page. A fresh server runs a deep link's page without `app.py`."""
    if (visitor := _entered.get(None)) is None:
        _navigation()
        st.rerun()
    return visitor
