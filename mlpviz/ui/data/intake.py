"""Bringing in a table, a model, a run file or a link."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from mlpviz.experiment.link import upload_notes
from mlpviz.experiment.values import write_positions
from mlpviz.text import InputError, _, percent
from mlpviz.ui.shell import hosting, uploads, widgets
from mlpviz.ui.shell.controls import control, control_for
from mlpviz.ui.shell.uploads import Draft
from mlpviz.ui.shell.visitor import Visitor
from mlpviz.ui.shell.widgets import literal

_PREVIEW_ROWS, _PREVIEW_COLUMNS = 5, 14
_MAX_PICKED_COLUMNS = 30


def show_intake(visitor: Visitor) -> None:
    parts = {"table": _("My table"), "model": _("My model"), "run": _("A run file or a link")}
    part = widgets.choose(_("What to bring"), "intake", parts, label_visibility="collapsed")
    {"table": _table, "model": _model, "run": _run}[part](visitor)
    if notes := visitor.remember("notes", lambda: upload_notes(visitor.experiment)):
        with st.container(border=True, height=200 if len(notes) > 9 else "content"):
            st.caption("  \n".join(map(literal, notes)))


def _uploader(label: str, name: str, take: Callable[[str, bytes], None]) -> None:
    key = f"upload-{name}"

    def receive() -> None:
        if upload := st.session_state[key]:
            take(upload.name, upload.getvalue())

    with st.container(key="upload"):
        st.file_uploader(
            label, key=key, on_change=receive, max_upload_size=hosting.allowance().megabytes
        )


def _table(visitor: Visitor) -> None:
    left, right = st.columns(2)
    with left:
        _uploader(_("A CSV, TSV, text or xlsx file"), "table", partial(uploads.take_table, visitor))

    def take_pasted() -> None:
        if text := st.session_state["pasted"]:
            uploads.take_table(visitor, _("pasted text"), text.encode())

    right.text_area(
        _("Or paste rows from a spreadsheet"), key="pasted", height=80, on_change=take_pasted
    )
    draft: Draft | None = st.session_state.get("draft")
    if draft is None and visitor.experiment.table:
        draft = Draft(visitor.experiment.table, {})
    if draft:
        _reading(visitor, draft)
    else:
        st.caption(
            _(
                "One row for each example, and one column to predict. "
                "The table stays yours: no other visitor can see it."
            )
        )


def _reading(visitor: Visitor, draft: Draft) -> None:
    """What was understood, all of it changeable."""
    in_use = draft.table is visitor.experiment.table

    def setting(key: str, otherwise: str) -> str:
        return draft.changes.get(key, visitor.setting(key) if in_use else otherwise)

    def commit(key: str, text: object) -> None:
        # Another target or reading brings its own inputs and task.
        kept = {
            k: v
            for k, v in draft.changes.items()
            if key in ("columns", "task") or k not in ("columns", "task")
        }
        uploads.read_table(visitor, Draft(draft.table, kept | {key: str(text)}))

    try:
        grid = draft.table.grid(setting("header", "auto"), setting("decimal", "auto"))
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
            _("Target"),
            f"target-{draft.table.checksum}-{grid.has_header}",
            names,
            target,
            partial(commit, "target"),
            help=_("The column to predict."),
        )
        control_for("task", "table-task", setting("task", "classes"), partial(commit, "task"))
    chosen = list(visitor.experiment.columns) if in_use else []
    if in_use and len(names) <= _MAX_PICKED_COLUMNS:
        st.pills(
            _("Inputs"),
            [position for position in names if position != visitor.experiment.target],
            selection_mode="multi",
            default=chosen,
            format_func=lambda position: literal(names[position][:24]),
            wrap=True,
            **widgets.bound(
                f"columns-{draft.table.checksum}-{target}",
                chosen,
                lambda new: commit("columns", write_positions(sorted(new))),
            ),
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
        name=draft.table.name,
        rows=grid.rows,
        columns=len(names),
        shown=len(shown),
    )
    st.caption(literal(f"{size} {header}"))


def _model(visitor: Visitor) -> None:
    _uploader(
        _("An MLP's weights, as .safetensors or .npz"),
        "model",
        partial(uploads.take_model, visitor),
    )
    if not (model := visitor.experiment.model):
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
            control(visitor, key, "model")
        st.button(_("Put the model aside"), on_click=visitor.change, args=({"model": ""},))
    scores, run = visitor.moment().scores, visitor.run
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


def _run(visitor: Visitor) -> None:
    left, right = st.columns(2)
    with left:
        _uploader(_("A run file (.mlpviz)"), "run", partial(uploads.take_run_file, visitor))
    right.text_input(
        _("A link to mlpviz or to TensorFlow Playground"),
        key="pasted-link",
        on_change=lambda: (
            uploads.take_link(visitor, text) if (text := st.session_state["pasted-link"]) else None
        ),
    )
