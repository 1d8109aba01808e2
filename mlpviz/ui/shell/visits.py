"""Which visitor the page shows: a person's own run, or a lesson's while that run waits aside."""

from collections.abc import Mapping
from dataclasses import replace

import streamlit as st

from mlpviz.experiment.link import Link, link_keys, read_keys
from mlpviz.experiment.view import DISPLAY_KEYS
from mlpviz.lessons.files import find_step
from mlpviz.training.run import SavedState
from mlpviz.ui.shell import uploads
from mlpviz.ui.shell.visitor import Visitor


def current() -> Visitor:
    if "visitor" not in st.session_state:
        keys = {key.strip().lower(): text for key, text in st.query_params.items()}
        own = {key: keys[key] for key in DISPLAY_KEYS if key in keys} if "lesson" in keys else keys
        st.session_state["visitor"] = uploads.new_visitor(own)
        if "lesson" in keys:
            # With no cue, a player that has outlived its server carries on where it is.
            begin_lesson(keys).cue = ""
    visitor: Visitor = st.session_state["visitor"]
    return visitor


def _show(visitor: Visitor) -> Visitor:
    shown = current().view
    visitor.view = replace(visitor.view, lang=shown.lang, present=shown.present)
    st.session_state["visitor"], st.session_state["choices"] = visitor, {}
    visitor.stage = None
    return visitor


def begin_lesson(keys: Mapping[str, str]) -> Visitor:
    """A link with a version says all by itself. Any other key overrides the step's own."""
    before = current()
    with before.refusing():
        _lesson, step = find_step(keys["lesson"].strip().lower())
        link = read_keys(
            {**({} if "v" in keys else step.runs["start"]), **keys, "lesson": step.name}
        )
        visitor = Visitor(link)
        visitor.open(link)
        start = read_keys(step.runs["start"])
        visitor.lesson_page = step.page
        visitor.lesson_start = (replace(start.experiment), start.view)
        st.session_state.setdefault("own-visitor", before)
        st.session_state["last-step"] = step.name
        visitor.page = before.page
        return _show(visitor)
    return before


def leave_lesson() -> Visitor:
    own = st.session_state.pop("own-visitor", None)
    return _show(own) if own else current()


def close_lesson() -> None:
    """Back to the list of lessons, with no step to resume."""
    st.session_state.pop("last-step", None)
    leave_lesson()


def visitor_for(page: str) -> Visitor:
    """Leaving Lessons puts the lesson down, and coming back takes it up again."""
    if page != "lessons":
        return leave_lesson()
    if not current().view.lesson and (name := st.session_state.pop("last-step", None)):
        return begin_lesson({"lesson": name})
    return current()


def untouched(visitor: Visitor) -> bool:
    """Whether a lesson's run still stands as its step began."""
    view = replace(visitor.current_view(), lang="", present=False)
    return (visitor.experiment, view) == visitor.lesson_start


def address(visitor: Visitor) -> dict[str, str]:
    """The keys of the address bar. A step as it begins needs only its name."""
    keys = visitor.waiting or link_keys(visitor.experiment, visitor.current_view())
    if visitor.view.lesson and untouched(visitor):
        return {key: text for key, text in keys.items() if key in ("lesson", *DISPLAY_KEYS)}
    return keys


def page_file(name: str) -> str:
    folder = {"arithmetic": "step_by_step", "layers": "inside"}.get(name, name)
    return f"pages/{folder}.py"


def open_link(link: Link, page: str, saved: SavedState | None = None) -> None:
    """Makes it the person's own run, and goes to the page."""
    visitor = leave_lesson()
    link.view = replace(link.view, controls=visitor.view.controls)
    visitor.open(link, saved)
    st.switch_page(page_file(page), query_params=address(visitor))
