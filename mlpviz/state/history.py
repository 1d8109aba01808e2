"""The one way from a state to the next, and the browser's history that follows from it."""

from collections.abc import Hashable
from dataclasses import replace

from mlpviz.experiment.link import attaching, link_keys, split_query
from mlpviz.experiment.view import DISPLAY_KEYS
from mlpviz.state import actions, lessons
from mlpviz.state.model import Action, Entry, Messages, Place, State, Workspace
from mlpviz.text import InputError

_ENTRIES = 50
_FILES = 4  # uploads and saved states that Undo and Back may keep in memory


def advance(state: State, action: Action) -> State:
    """A refused action changes nothing but the messages.

    A new run or page adds an entry to the history. Any other change replaces the present one.
    """
    try:
        after = action(state)
    except InputError as error:
        return refused(state, error)
    history, index = dict(after.history), after.index
    if index in history and _identity(history[index].work) != _identity(after.work):
        history, index = {at: entry for at, entry in history.items() if at <= index}, index + 1
    history[index] = Entry(after.work, _address(after))
    return _bounded(replace(after, history=history, index=index))


def refused(state: State, error: InputError) -> State:
    return replace(state, messages=Messages(errors=(error.detached(),)))


def arrive(state: State, index: int, page: str, query: str) -> State:
    """The browser is at this entry: on a first visit, a reload, Back or Forward."""
    if index == state.index and index in state.history:
        return state
    # An entry that lacked its file is opened by its address, since the file may have come.
    if (entry := state.history.get(index)) and not entry.work.missing:
        return actions.show_workspace(replace(state, index=index), entry.work)
    state = replace(
        state, index=index, history={at: one for at, one in state.history.items() if at != index}
    )
    state = actions.set_view(state, lang="", present=False)
    try:
        if "lesson" in (keys := split_query(f"?{query}")):
            return lessons.begin(state, keys)
        if not keys.keys() & {"data", "preset"}:
            keys = attaching({**state.opening.changes, **keys}, state.opening.uploads)
        return actions.open_afresh(actions.show_workspace(state, Workspace(page)), keys)
    except InputError as error:
        return refused(lessons.close(state).changed(page=page), error)


def _identity(work: Workspace) -> Hashable:
    return (work.page, work.place.settings, work.place.saved, work.view.lesson, bool(work.missing))


def _address(state: State) -> dict[str, str]:
    """A lesson's step, as it begins, needs only its name."""
    keys = link_keys(state.place.settings, state.view_here())
    display = {key: keys[key] for key in DISPLAY_KEYS if key in keys}
    if missing := state.work.missing:
        return {key: text for key, text in missing.items() if key not in DISPLAY_KEYS} | display
    return {"lesson": state.view.lesson} | display if state.untouched() else keys


def _files(*places: Place) -> set[object]:
    held: set[object] = {
        part for at in places for part in (at.settings.table, at.settings.model, at.saved)
    }
    return held - {None}


def _bounded(state: State) -> State:
    """Forgets the past from the farthest on. Back still opens a forgotten entry, by its address."""
    undo = state.work.undo
    while len(_files(state.place, *undo)) > _FILES:
        undo = undo[1:]
    present = replace(state.work, undo=undo)
    history = {state.index: Entry(present, state.address)}
    files = _files(state.place, *undo)
    for at in sorted(state.history, key=lambda at: abs(at - state.index))[1:_ENTRIES]:
        work = state.history[at].work
        if len(more := files | _files(work.place, *work.undo)) <= _FILES:
            history[at], files = state.history[at], more
    return replace(state, work=present, history=history)
