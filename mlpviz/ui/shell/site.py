"""The pages, and what happens before and after each of them."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import NamedTuple

import streamlit as st
from streamlit.navigation.page import Page

from mlpviz.experiment.link import split_query
from mlpviz.text import LANGUAGES, InputError, Message, _, language
from mlpviz.ui.shell import browser, hosting, uploads, visits, widgets
from mlpviz.ui.shell.visitor import Visitor
from mlpviz.ui.shell.widgets import literal


class Screen(NamedTuple):
    title: Message
    shows_current_run: bool = True


SCREENS = {
    "playground": Screen(Message("Playground")),
    "gates": Screen(Message("Gates"), shows_current_run=False),
    "arithmetic": Screen(Message("Step by step")),
    "layers": Screen(Message("Inside the network")),
    "compare": Screen(Message("Compare")),
    "data": Screen(Message("Data")),
    "lessons": Screen(Message("Lessons"), shows_current_run=False),
}

_entered: ContextVar[Visitor] = ContextVar("entered")


def _navigation() -> Page:
    # No icons: Streamlit would fetch one from Google for the browser's tab.
    pages = [
        st.Page(
            visits.page_file(name),
            title=str(screen.title),
            url_path=name,
            default=name == "playground",
        )
        for name, screen in SCREENS.items()
    ]
    return st.navigation(pages, position="top")


def _browser_language() -> str:
    code = (st.context.locale or "").partition("-")[0].lower()
    return code if code in LANGUAGES else "en"


def enter() -> tuple[Visitor, Page]:
    arriving, visitor = "visitor" not in st.session_state, visits.current()
    st.session_state["language"] = visitor.view.lang or _browser_language()
    language.set(st.session_state["language"])
    page = _navigation()
    name = page.url_path or "playground"
    if arriving and visitor.view.lesson and name != "lessons":
        st.switch_page(visits.page_file("lessons"), query_params=visits.address(visitor))
    _entered.set(visitor := visits.visitor_for(name))
    _admit(visitor)
    st.set_page_config(f"{page.title} · mlpviz", str(browser.WEB / "icon.svg"), "wide", 272)
    st.logo(str(browser.WEB / "logo.svg"), size="large")
    if visitor.page != name:
        visitor.page, visitor.playing, visitor.pending = name, False, {}
        visitor.stage = None
        st.session_state.pop("draft", None)
    return visitor, page


def _admit(visitor: Visitor) -> None:
    """Stops the page for a flood of requests, or if there is no memory to bring back its data."""
    try:
        hosting.check_rate("page")
        visitor.wake()
    except InputError as error:
        st.error(literal(error), icon=":material/error:")
        st.button(_("Try again"))
        st.stop()


def _return_to(query: object) -> None:
    """The browser's Back and Forward buttons."""
    with visits.current().refusing():
        if "lesson" in (keys := split_query(str(query))):
            visits.begin_lesson(keys)
        elif keys:
            visits.close_lesson()
            uploads.open_keys(visits.current(), keys)


def run(page: Page, visitor: Visitor) -> None:
    with st.container(gap=None):  # always there, so that a message does not remount the page
        with st.container(key="unseen"):
            browser.prepare_page()
            hosting.start_once()  # now that all is imported
            frame = {"language": language.get(), "present": visitor.view.present}
            frame["full"] = visitor.page == "compare" or visitor.lesson_page not in (
                "",
                "playground",
            )
            browser.mount("frame", "frame", frame, _return_to)
        for error in visitor.errors:
            st.error(literal(error), icon=":material/error:")
        for note in visitor.notes:
            st.info(literal(note), icon=":material/info:")
    _write_address(visitor)
    st.session_state["whole-page"] = True
    try:
        page.run()
    except InputError as error:
        st.error(literal(error), icon=":material/error:")
    st.session_state["whole-page"] = False
    _write_address(visitor)


def page_body(visitor: Visitor, body: Callable[[Visitor], None]) -> None:
    """A fragment, which is quicker, except while it waits for work that one may want to stop."""
    if st.session_state.get("long-work"):
        st.empty()  # takes the place of what was shown before, which is no longer true
        _draw(visitor, body)
        st.session_state["long-work"] = False
    else:
        _fragment_body(visitor, body)


@widgets.fragment
def _fragment_body(visitor: Visitor, body: Callable[[Visitor], None]) -> None:
    """Reruns alone for its own controls, unless they change the run or fail."""
    state = (visitor.cue, visitor.errors)
    if st.session_state["whole-page"]:
        st.session_state["drawn-for"] = state
    elif state != st.session_state["drawn-for"]:
        st.rerun()
    else:
        _admit(visitor)
    _draw(visitor, body)


def _draw(visitor: Visitor, body: Callable[[Visitor], None]) -> None:
    try:
        body(visitor)
    except InputError as error:
        st.error(literal(error), icon=":material/error:")
    _write_address(visitor)


def _write_address(visitor: Visitor) -> None:
    keys = visits.address(visitor)
    if keys != st.query_params.to_dict() or keys != st.session_state.get("address"):
        st.query_params.from_dict(keys)
        st.session_state["address"] = keys


def begin_page() -> Visitor:
    """The first line of each page. A fresh server runs a deep link's page without `app.py`."""
    if (visitor := _entered.get(None)) is None:
        _navigation()
        st.rerun()
    return visitor
