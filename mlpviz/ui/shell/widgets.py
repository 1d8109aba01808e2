"""Widgets that show a value kept elsewhere, and safe ways to show text."""

import html
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from functools import wraps
from typing import Any, ParamSpec

import streamlit as st

from mlpviz.text import language
from mlpviz.views.tables import table_html

P = ParamSpec("P")

in_fragment: ContextVar[bool] = ContextVar("in_fragment", default=False)


def bound(name: str, value: object, commit: Callable[[Any], None]) -> dict[str, Any]:
    """A widget's `key` and `on_change`. The caller passes `value` as the widget's default.

    When the value changes from elsewhere the widget is replaced, not set: a message already on
    its way would carry the old value, and Streamlit would take that for the visitor's choice.
    """
    revision, retired = st.session_state.setdefault("revisions", {}).get(name, (0, None))
    if (shown := st.session_state.get(f"{name}-{revision}", value)) != value:
        revision, retired = revision + 1, shown
    st.session_state["revisions"][name] = (revision, retired)
    key = f"{name}-{revision}"

    def on_change() -> None:
        if key not in st.session_state:  # the widget has since left the page
            return
        # Streamlit forgets a replaced widget's value, so a late echo of it looks like a change.
        current, last_shown = st.session_state["revisions"][name]
        if current == revision or (current == revision + 1 and st.session_state[key] != last_shown):
            commit(st.session_state[key])

    return {"key": key, "on_change": on_change}


def select(
    label: str,
    name: str,
    options: Mapping[Any, object],
    value: object,
    commit: Callable[[Any], None],
    **more: Any,
) -> None:
    """`options` maps values to labels. A value that is not among them is shown as it is."""
    labels = {option: str(text) for option, text in options.items()}
    labels.setdefault(value, str(value))
    st.selectbox(
        label,
        list(labels),
        index=list(labels).index(value),
        format_func=lambda option: labels.get(option, option),
        **bound(f"{name}-{language.get()}", value, commit),
        **more,
    )


def field(label: str, name: str, value: str, commit: Callable[[str], None], **more: Any) -> None:
    st.text_input(label, value, **bound(name, value, commit), **more)


def buttons(
    label: str,
    name: str,
    options: Mapping[Any, object],
    value: Any,
    commit: Callable[[Any], None],
    **more: Any,
) -> None:
    labels = {option: str(text) for option, text in options.items()}
    st.segmented_control(
        label,
        list(labels),
        default=value,
        required=True,
        format_func=labels.__getitem__,
        **bound(f"{name}-{language.get()}", value, commit),
        **more,
    )


def choices() -> dict[str, Any]:
    """What a page remembers for itself. It outlasts a visit to another page, but is in no link."""
    kept: dict[str, Any] = st.session_state.setdefault("choices", {})
    return kept


def keep(name: str) -> Callable[[Any], None]:
    return lambda value: choices().update({name: value})


def choose(
    label: str, name: str, options: Mapping[Any, object], default: Any = None, **more: Any
) -> Any:
    """A row of buttons whose choice is the page's own."""
    value = choices().get(name, default)
    value = value if value in options else next(iter(options))
    buttons(label, name, options, value, keep(name), **more)
    return value


def count(label: str, name: str, most: int, width: Any = 140, **more: Any) -> int:
    """A number from 1 to `most` that is the page's own."""
    value: int = max(1, min(most, choices().get(name) or 1))
    commit = bound(f"{name}-{most}", value, keep(name))
    st.number_input(
        label, 1, max(most, 1), value, disabled=most <= 1, width=width, **commit, **more
    )
    return value


def fragment(function: Callable[P, None]) -> Callable[P, None]:
    """`st.fragment`, in the visitor's language: a fragment reruns without `app.py`."""

    @st.fragment
    @wraps(function)
    def in_language(*args: P.args, **kwargs: P.kwargs) -> None:
        language.set(st.session_state["language"])
        token = in_fragment.set(True)
        try:
            function(*args, **kwargs)
        finally:
            in_fragment.reset(token)

    return in_language


def literal(text: object) -> str:
    """Text that Markdown shows as it is. A word joiner keeps addresses from becoming links."""
    escaped = re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", str(text))
    return re.sub(r"(\\[:@]|www)(?=\S)", "\\1\u2060", escaped, flags=re.IGNORECASE)


def table(
    heading: Sequence[object], rows: Iterable[Sequence[object]], label: str, *, names: int = 1
) -> None:
    """`st.dataframe` would load pandas, and 60 MB with it."""
    frame = f'<div class="mv-table" tabindex="0" role="group" aria-label="{html.escape(label)}">'
    st.html(f"{frame}{table_html(heading, rows, names)}</div>")
