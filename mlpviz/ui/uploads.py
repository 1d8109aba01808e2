"""Takes in what a visitor brings. Whatever is refused, the current run stays."""

import os
from dataclasses import dataclass, field

import streamlit as st

from mlpviz.data.tables.table import HOSTED, OWN_MACHINE, Allowance, Table
from mlpviz.experiment.link import Link, attaching, read_keys, split_query
from mlpviz.experiment.revise import revise
from mlpviz.experiment.uploads import NO_UPLOADS, Uploads, noise_for
from mlpviz.files.opening import read_uploads
from mlpviz.files.run_file import read_run_file
from mlpviz.files.weights import read_model
from mlpviz.text import InputError, Message
from mlpviz.ui.visitor import Visitor


@dataclass
class _Start:
    """The files named on the command line, with which every visitor begins."""

    uploads: Uploads = NO_UPLOADS
    keys: dict[str, str] = field(default_factory=dict)


_start = _Start()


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
        open_keys(visitor, split_query(text))


def open_keys(visitor: Visitor, keys: dict[str, str]) -> None:
    visitor.open(link := read_keys(keys, visitor.uploads))
    _wait_for_files(visitor, link, keys)


def allowance() -> Allowance:
    """The larger one only where nobody else can reach the app."""
    private = st.get_option("server.address") in ("127.0.0.1", "localhost", "::1")
    return OWN_MACHINE if private and not os.environ.get("MLPVIZ_HOSTED") else HOSTED


def take_table(visitor: Visitor, name: str, content: bytes) -> None:
    with visitor.refusing():
        table = Table(name, content, allowance())
        if visitor.waiting.get("table") == table.checksum:
            visitor.uploads = visitor.uploads._replace(table=table)
            open_keys(visitor, visitor.waiting)
        else:
            read_table(visitor, Draft(table, {"data": "table", "table": table.checksum}))


def read_table(visitor: Visitor, draft: Draft) -> None:
    st.session_state["draft"] = draft
    with visitor.refusing():
        visitor.start_over(revise(visitor.experiment, draft.changes, Uploads(draft.table)))
        visitor.uploads = visitor.uploads._replace(table=draft.table)
        del st.session_state["draft"]


def take_model(visitor: Visitor, name: str, content: bytes) -> None:
    with visitor.refusing():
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
        link, saved = read_run_file(name, content, allowance())
        visitor.open(link, saved)
        visitor.uploads = Uploads(link.experiment.table, link.experiment.model)
