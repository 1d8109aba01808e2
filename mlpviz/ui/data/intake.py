"""Bringing in a table, a model, a run file or a link."""

from functools import partial

import streamlit as st

from mlpviz.data.tables.table import Table
from mlpviz.experiment.keys import SETTINGS
from mlpviz.experiment.link import upload_notes
from mlpviz.experiment.uploads import Uploads, noise_for
from mlpviz.experiment.values import write_positions
from mlpviz.state import actions, uploads
from mlpviz.state.model import Draft, State
from mlpviz.text import InputError, _, percent
from mlpviz.training.jobs import in_one_go
from mlpviz.ui.shell import widgets
from mlpviz.ui.shell.controls import control, control_for
from mlpviz.ui.shell.page import Page
from mlpviz.ui.shell.uploader import guarded, reading_bytes, uploader
from mlpviz.ui.shell.widgets import literal

_PREVIEW_ROWS, _PREVIEW_COLUMNS = 5, 14
_MAX_PICKED_COLUMNS = 30


def show_intake(page: Page) -> None:
    parts = {"table": _("My table"), "model": _("My model"), "run": _("A run file or a link")}
    usual = "model" if page.state.work.missing.keys() & parts.keys() == {"model"} else "table"
    part = widgets.choose(_("What to bring"), "intake", parts, usual, label_visibility="collapsed")
    {"table": _table, "model": _model, "run": _run}[part](page)
    if page.state.messages.draft or not (page.experiment.table or page.experiment.model):
        return
    if notes := page.result(
        (page.run, "notes"), partial(in_one_go, partial(upload_notes, page.experiment))
    ):
        with st.container(border=True, height=200 if len(notes) > 9 else "content"):
            st.caption("  \n".join(map(literal, notes)))


def _table(page: Page) -> None:
    left, right = st.columns(2)
    with left:
        uploader(page, _("A CSV, TSV, text or xlsx file"), "table", uploads.take_table)
    take = guarded(page, uploads.take_table)

    def take_pasted(state: State, text: str) -> State:
        return take(state, _("pasted text"), text.encode()) if text else state

    key = widgets.bound("pasted", "", take_pasted, keep_typed=True)
    right.text_area(_("Or paste rows from a spreadsheet"), key=key, height=80)
    draft = page.state.messages.draft or Draft(Uploads(page.experiment.table), {})
    if draft.uploads.table:
        _reading(page, draft.uploads.table, dict(draft.changes))
    else:
        st.caption(
            _(
                "One row for each example, and one column to predict. "
                "The table stays yours: no other visitor can see it."
            )
        )


def _reading(page: Page, table: Table, changes: dict[str, str]) -> None:
    """What was understood, all of it changeable."""
    in_use, budget = table is page.experiment.table, page.server.budget

    def setting(key: str, otherwise: str) -> str:
        return changes.get(key, page.state.setting(key) if in_use else otherwise)

    def commit(key: str, state: State, text: object) -> State:
        # Another target or reading brings its own inputs and task.
        own = ("columns", "task")
        kept = {name: old for name, old in changes.items() if key in own or name not in own}
        with budget.claiming(reading_bytes(table.content)):
            return uploads.use_draft(state, Draft(Uploads(table), kept | {key: str(text)}))

    try:
        grid = table.grid(setting("header", "auto"), setting("decimal", "auto"))
    except InputError:  # its message is already at the top of the page
        grid = None
    with st.container(horizontal=True):
        for key in ("header", "decimal"):
            control_for(key, key, setting(key, "auto"), partial(commit, key))
        if grid is None:
            return
        names = {position: column.name for position, column in enumerate(grid.columns, start=1)}
        target = int(setting("target", str(len(names))))
        widgets.select(
            str(SETTINGS["target"].label),
            f"target-{table.checksum}-{grid.has_header}",
            names,
            target,
            partial(commit, "target"),
            help=str(SETTINGS["target"].help),
        )
        control_for("task", "table-task", setting("task", "classes"), partial(commit, "task"))
    chosen = list(page.experiment.columns) if in_use else []
    if in_use and len(names) <= _MAX_PICKED_COLUMNS:
        widgets.pills(
            _("Inputs"),
            f"columns-{table.checksum}-{target}",
            {at: literal(name[:24]) for at, name in names.items() if at != page.experiment.target},
            chosen,
            lambda state, new: commit("columns", state, write_positions(sorted(new))),
        )
    elif in_use:
        control_for("columns", "columns", setting("columns", ""), partial(commit, "columns"))
    shown = [*range(1, min(len(names), _PREVIEW_COLUMNS) + 1)]
    shown[-1] = max(shown[-1], target)
    roles = [
        _("target")
        if at == target
        else _("left out")
        if in_use and at not in chosen
        else _("number")
        if grid.columns[at - 1].is_numeric
        else _("text")
        for at in shown
    ]
    rows = [
        [grid.columns[at - 1].cell(row)[:24] for at in shown]
        for row in range(min(grid.rows, _PREVIEW_ROWS))
    ]
    widgets.table(
        [f"{names[at][:24]} ({role})" for at, role in zip(shown, roles, strict=True)],
        rows,
        _("The first rows"),
        names=0,
    )
    header = _("The first line is a header.") if grid.has_header else _("There is no header.")
    size = _(
        "{name}: {rows:,} rows and {columns:,} columns, {shown} of them shown.",
        name=table.name,
        rows=grid.rows,
        columns=len(names),
        shown=len(shown),
    )
    st.caption(literal(f"{size} {header}"))


def _model(page: Page) -> None:
    uploader(page, _("An MLP's weights, as .safetensors or .npz"), "model", uploads.take_model)
    if (draft := page.state.messages.draft) and draft.uploads.model:
        on_noise = draft._replace(changes={**draft.changes, **noise_for(draft.uploads.model)})
        widgets.button(_("Run it on noise of the right shape"), uploads.use_draft, on_noise)
        return
    if not (model := page.experiment.model) or page.state.work.missing:
        st.caption(
            _("Choose the data that it was trained on first, in the sidebar or under My table.")
        )
        return
    widths = " → ".join(map(str, model.widths[:12]))
    st.markdown(
        literal(
            _(
                "{name}: {widths}. The file holds no activations or scaling, so set them as in training.",
                name=model.name,
                widths=widths,
            )
        )
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for key in ("act", "out", "scale"):
            control(page, key, "model")
        widgets.button(_("Put the model aside"), actions.change, {"model": ""})
    scores, run = page.moment().scores, page.run
    if scores.train_accuracy is not None:
        right = round(
            scores.train_accuracy * len(run.train) + (scores.test_accuracy or 0) * len(run.test)
        )
        text = _(
            "It gets **{right:,} of {rows:,}** rows right: {share}.",
            right=right,
            rows=len(run.examples),
            share=percent(right / len(run.examples)),
        )
        st.markdown(text)


def _run(page: Page) -> None:
    left, right = st.columns(2)
    with left:
        uploader(page, _("A run file (.mlpviz)"), "run", uploads.take_run_file)
    key = widgets.bound(
        "pasted-link",
        "",
        lambda state, text: uploads.take_link(state, text) if text else state,
        keep_typed=True,
    )
    right.text_input(_("A link to mlpviz or to TensorFlow Playground"), key=key)
