"""Takes in what a visitor brings. Whatever is refused, the current run stays."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field

import streamlit as st

from mlpviz.data.tables.table import Table
from mlpviz.experiment.link import Link, attaching, read_keys, split_query
from mlpviz.experiment.revise import revise
from mlpviz.experiment.uploads import NO_UPLOADS, Uploads, noise_for
from mlpviz.files.opening import read_uploads
from mlpviz.files.run_file import read_run_file
from mlpviz.files.weights import read_model
from mlpviz.server.shared import BUDGET
from mlpviz.text import InputError, Message
from mlpviz.ui.shell.hosting import allowance, check_rate
from mlpviz.ui.shell.visitor import Visitor


@dataclass
class _Start:
    """The files named on the command line, with which every visitor begins."""

    uploads: Uploads = NO_UPLOADS
    keys: dict[str, str] = field(default_factory=dict)


_start = _Start()
_BYTES_A_BYTE, _BYTES_A_CELL = 16, 100


@dataclass
class Draft:
    """A table and how to read it, kept while it is refused so that the settings can be mended."""

    table: Table
    changes: dict[str, str]


def start_with(table: str | None, target: str | None, weights: str | None) -> None:
    _start.uploads, _start.keys = read_uploads(table, weights), {"target": target} if target else {}
    _opening_link({}).checked()


def _opening_link(keys: dict[str, str]) -> Link:
    if not keys.keys() & {"data", "preset"}:
        keys = attaching(_start.keys | keys, _start.uploads)
    return read_keys(keys, _start.uploads)


def new_visitor(keys: dict[str, str]) -> Visitor:
    visitor = Visitor(link := _opening_link(keys))
    visitor.uploads = _start.uploads
    _wait_for_files(visitor, link, keys)
    return visitor


def _wait_for_files(visitor: Visitor, link: Link, keys: dict[str, str]) -> None:
    """A link whose file is missing stays in the address bar, and opens once that file comes."""
    wanted = [
        (keys.get("table"), link.experiment.table),
        (keys.get("model"), link.experiment.model),
    ]
    visitor.waiting = keys if any(checksum and not upload for checksum, upload in wanted) else {}


def take_link(visitor: Visitor, text: str) -> None:
    with visitor.refusing():
        if "lesson" in (keys := split_query(text)) and "v" not in keys:
            raise InputError("This is a lesson's link. Open it in the browser's address bar.")
        open_keys(visitor, keys)


def open_keys(visitor: Visitor, keys: dict[str, str]) -> None:
    visitor.open(link := read_keys(keys, visitor.uploads))
    _wait_for_files(visitor, link, keys)


def _room_for(content: bytes) -> AbstractContextManager[None]:
    """Reading a table takes many times its size, for a while."""
    return BUDGET.claiming(min(_BYTES_A_BYTE * len(content), _BYTES_A_CELL * allowance().cells))


def take_table(visitor: Visitor, name: str, content: bytes) -> None:
    with visitor.refusing():
        check_rate("upload")
        table = Table(name, content, allowance())
        if visitor.waiting.get("table") == table.checksum:
            visitor.uploads = visitor.uploads._replace(table=table)
            with _room_for(content):
                open_keys(visitor, visitor.waiting)
        else:
            read_table(visitor, Draft(table, {"data": "table", "table": table.checksum}))


def read_table(visitor: Visitor, draft: Draft) -> None:
    st.session_state["draft"] = draft
    with visitor.refusing(), _room_for(draft.table.content):
        visitor.start_over(revise(visitor.experiment, draft.changes, Uploads(draft.table)))
        visitor.uploads = visitor.uploads._replace(table=draft.table)
        del st.session_state["draft"]


def take_model(visitor: Visitor, name: str, content: bytes) -> None:
    with visitor.refusing():
        check_rate("upload")
        with BUDGET.claiming(3 * len(content)):
            model = read_model(name, content)
        visitor.uploads = uploads = visitor.uploads._replace(model=model)
        if visitor.waiting.get("model") == model.checksum:
            open_keys(visitor, visitor.waiting)
            return
        changes = {"model": model.checksum}
        try:
            visitor.start_over(revise(visitor.experiment, changes, uploads))
        except InputError as error:
            visitor.start_over(revise(visitor.experiment, changes | noise_for(model), uploads))
            visitor.notes = [error.message, Message("For now it runs on noise of the right shape.")]


def take_run_file(visitor: Visitor, name: str, content: bytes) -> None:
    with visitor.refusing():
        check_rate("upload")
        with _room_for(content):
            link, saved = read_run_file(name, content, allowance())
        visitor.open(link, saved)
        visitor.uploads = Uploads(link.experiment.table, link.experiment.model)
