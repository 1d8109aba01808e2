"""Actions in a lesson. Its run is a workspace of its own, so the visitor's stays as it is."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from mlpviz.experiment.link import read_keys
from mlpviz.lessons.files import LessonStep, all_lessons, find_step
from mlpviz.state import actions
from mlpviz.state.model import Attempt, Place, State, Workspace


def _phases(step: LessonStep) -> list[str]:
    return ["try", "explain"] if step.goal else ["ask", "try", "explain"]


def phase_of(state: State) -> str:
    """Once the run has been touched it may give the answer away, so the question is over."""
    assert state.work.attempt
    phase = state.work.attempt.phase
    return "try" if phase == "ask" and not state.untouched() else phase


def with_attempt(state: State, **values: Any) -> State:
    attempt = state.work.attempt and replace(state.work.attempt, **values)
    return replace(state, work=replace(state.work, attempt=attempt))


def begin(state: State, keys: Mapping[str, str]) -> State:
    """A step, from its start. A link with a version says all; any other overrides the step's keys."""
    _lesson, step = find_step(keys["lesson"].strip().lower())
    start = read_keys(step.runs["start"])
    place, view = Place(start.experiment, start.step), replace(start.view, epoch=0, step=0)
    attempt = Attempt(step.page, (place, view), _phases(step)[0])
    state = actions.show_workspace(state, Workspace("lessons", place, view, attempt=attempt))
    return actions.open_afresh(state, {**({} if "v" in keys else step.runs["start"]), **keys})


def take_up(state: State, name: str) -> State:
    """A step from its start, or a challenge where the learner last left it unexplained."""
    visits = [
        work for _at, (work, _keys) in sorted(state.history.items()) if work.view.lesson == name
    ]
    if (
        find_step(name)[1].goal
        and visits
        and visits[-1].attempt
        and visits[-1].attempt.phase == "try"
    ):
        return actions.show_workspace(state, visits[-1])
    return begin(state, {"lesson": name})


def close(state: State) -> State:
    """Back to the list of lessons, with no step to take up again."""
    if not (state.work.attempt and state.aside):
        return state
    return replace(actions.show_workspace(state, replace(state.aside, page="lessons")), aside=None)


def show_run(state: State, run: str) -> State:
    """The step's `start` or its `result`."""
    _lesson, step = find_step(state.view.lesson)
    state = with_attempt(state, phase=phase_of(state), shown=run == "result", solved=False)
    return actions.open_link(state, read_keys(step.runs[run]))


def move(state: State, by: int) -> State:
    """On or back by one phase. The list of lessons lies before the first and after the last."""
    if not state.work.attempt:
        return state
    steps = [step for lesson in all_lessons()[0].values() for step in lesson.steps]
    route = [(step, phase) for step in steps for phase in _phases(step)]
    names = [(step.name, phase) for step, phase in route]
    here = (state.view.lesson, phase_of(state))
    if here not in names or not 0 <= (at := names.index(here) + by) < len(route):
        return close(state)
    step, phase = route[at]
    if step.name != state.view.lesson:
        state = take_up(state, step.name)
    elif phase == "ask":
        state = show_run(state, "start")
    if phase == "explain":
        state = replace(state, done=state.done | {step.name})
        # The explanation gives the result's numbers, so the page goes there, unless one has a solution.
        solved = state.work.attempt and state.work.attempt.solved
        if step.runs["result"] != step.runs["start"] and not solved:
            state = show_run(state, "result")
    return with_attempt(state.changed(), phase=phase)
