"""Actions on what a visitor brings. Whatever is refused, the current run stays."""

from dataclasses import replace

from mlpviz.data.pictures import read_picture
from mlpviz.data.tables.table import Allowance, Table
from mlpviz.experiment.keys import SETTINGS
from mlpviz.experiment.link import split_query
from mlpviz.experiment.uploads import Uploads
from mlpviz.experiment.view import VIEW_KEYS
from mlpviz.files.run_file import read_run_file
from mlpviz.files.weights import read_model
from mlpviz.state import actions
from mlpviz.state.model import Draft, Messages, Place, State
from mlpviz.text import InputError, quoted


def _with(state: State, new: Uploads) -> State:
    old = state.uploads
    return replace(state, uploads=Uploads(new.table or old.table, new.model or old.model))


def use_draft(state: State, draft: Draft) -> State:
    try:
        experiment = actions.revised(state, draft.changes, draft.uploads)
    except InputError as error:
        return replace(state, messages=Messages((error.detached(),), draft=draft))
    reread = draft.uploads == Uploads(table=state.place.settings.table)
    return (actions.move if reread else actions.replace_run)(
        _with(state, draft.uploads), Place(experiment)
    )


def _take(state: State, key: str, checksum: str, new: Uploads) -> State:
    """The file that a link was waiting for opens that link."""
    if state.work.missing.get(key) == checksum:
        return actions.open_keys(_with(state, new), state.work.missing)
    changes = {key: checksum} | ({"data": "table"} if new.table else {})
    return use_draft(state, Draft(new, changes))


def take_table(state: State, name: str, content: bytes, allowance: Allowance) -> State:
    table = Table(name, content, allowance)
    return _take(state, "table", table.checksum, Uploads(table=table))


def take_model(state: State, name: str, content: bytes, _allowance: Allowance) -> State:
    model = read_model(name, content)
    return _take(state, "model", model.checksum, Uploads(model=model))


def take_run_file(state: State, name: str, content: bytes, allowance: Allowance) -> State:
    link, saved = read_run_file(name, content, allowance)
    brought = Uploads(link.experiment.table, link.experiment.model)
    return actions.open_link(_with(state, brought), link, saved)


def take_picture(state: State, name: str, content: bytes, _allowance: Allowance) -> State:
    read_picture(content, name, side=8)  # to refuse it now, and not at every drawing
    return replace(state.changed(), picture=(name, content))


def take_link(state: State, text: str) -> State:
    if "lesson" in (keys := split_query(text)) and "v" not in keys:
        raise InputError("This is a lesson's link. Open it in the browser's address bar.")
    if not keys.keys() & {"v", "preset", *SETTINGS, *VIEW_KEYS}:
        raise InputError("{text} is not a link to a run.", text=quoted(text))
    return actions.open_keys(state, keys)
