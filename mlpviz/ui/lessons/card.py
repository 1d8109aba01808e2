"""A step's card: its question, then its task and controls, then its explanation."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial

import streamlit as st

from mlpviz.experiment import limits
from mlpviz.experiment.link import Link, read_keys
from mlpviz.lessons.claims import QUANTITY, filled
from mlpviz.lessons.files import Lesson, LessonStep, all_lessons
from mlpviz.lessons.quantities import Values, own_quantities, step_quantities
from mlpviz.server.shared import JobCost
from mlpviz.text import _, translated
from mlpviz.training.jobs import SharedJob
from mlpviz.ui.shell import sidebar, visits
from mlpviz.ui.shell.visitor import Visitor
from mlpviz.ui.shell.widgets import literal


@dataclass
class Progress:
    """`phase` is ask, try or explain. A challenge has no ask. `shown` is a solution not one's own."""

    phase: str
    choice: int | None = None
    solved: bool = False
    shown: bool = False


def progress(step: LessonStep) -> Progress:
    kept: dict[str, Progress] = st.session_state.setdefault("lesson-progress", {})
    return kept.setdefault(step.name, Progress(_phases(step)[0]))


def _phases(step: LessonStep) -> list[str]:
    return ["try", "explain"] if step.goal else ["ask", "try", "explain"]


@lru_cache(maxsize=256)
def _effort(step: LessonStep, among: str) -> SharedJob[Values]:
    """A step's figures are the same for everyone, and a few numbers to keep."""
    return SharedJob(lambda _publish: step_quantities(step, among))


def _figures(step: LessonStep, among: str) -> Values:
    """In one queue whatever the learner's run is, since all learners share the work."""
    return visits.current().outcome(_effort(step, among), load=JobCost(heavy=True))


def _text(step: LessonStep, text: str, own: Values | None = None) -> str:
    figures = _figures(step, text) if _names_other_runs(text) else {}
    return filled(text, figures | (own or {}))


def _names_other_runs(text: str) -> bool:
    return any(not match[1].startswith("now.") for match in QUANTITY.finditer(text))


def show(visitor: Visitor, lesson: Lesson, step: LessonStep) -> Callable[[], None]:
    """Returns what fills in the parts that may take time, so that the page need not wait for them."""
    state, number = progress(step), lesson.steps.index(step) + 1
    if state.phase == "ask" and not visits.untouched(visitor):  # the page may give the answer away
        state.phase = "try"
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        st.caption(
            f"{literal(translated(lesson.title))} · {number}/{len(lesson.steps)}", width="stretch"
        )
        st.button(_("All lessons"), type="tertiary", size="small", on_click=visits.close_lesson)
    st.markdown(f"## {literal(translated(step.title))}", anchors=False)
    with st.container(gap="xsmall", key="lesson-text"):
        if (
            state.phase != "ask"
            and step.question
            and (state.phase == "try" or not visitor.view.present)
        ):
            st.caption(_text(step, step.question))
        if state.phase == "ask":
            _ask(step, state)
        elif state.phase == "try":
            _try(step, state)
        outcome = st.empty()
    with st.container(gap="xsmall"):  # always there, so that the buttons keep their place and focus
        if state.phase != "ask":
            sidebar.chosen_controls(visitor)
    _buttons(visitor, lesson, step)

    def finish() -> None:
        if state.phase == "explain" or step.goal:
            texts = _outcome(visitor, step, state)
            with outcome.container(gap="xsmall"):
                for key, text in texts.items():
                    st.container(key=key).markdown(text)

    return finish


def _ask(step: LessonStep, state: Progress) -> None:
    def choose(index: int) -> None:
        state.choice, state.phase = index, "try"

    st.markdown(_text(step, step.question))
    for index, option in enumerate(step.options):
        st.button(
            _text(step, option),
            key=f"option-{index}",
            width="stretch",
            on_click=choose,
            args=(index,),
        )


def _try(step: LessonStep, state: Progress) -> None:
    if state.choice is not None:
        st.caption(_("Your prediction: {choice}", choice=_text(step, step.options[state.choice])))
    st.markdown((_("**Challenge.** ") if step.goal else "") + _text(step, step.task))


def _outcome(visitor: Visitor, step: LessonStep, state: Progress) -> dict[str, str]:
    """Texts by the key of their box, which gives its colour."""
    texts, own = {}, None
    if step.goal:
        if step.page == "playground" and (visitor.playing or not visitor.has_arrived):
            texts["lesson-pending"] = _("It is checked whenever the run is paused.")
        else:
            own = _own_figures(visitor, step)
            named = " ".join(f"{{{name}}}" for claim in step.goal for name in claim.quantities)
            known = own | (_figures(step, named) if _names_other_runs(named) else {})
            met = all(claim.holds(known) for claim in step.goal)
            state.solved = met
            verdict = _("**One solution.** ") if state.shown else _("**Solved.** ")
            verdict = verdict if met else _("**Not yet.** ")
            texts["lesson-right" if met else "lesson-pending"] = verdict + _text(
                step, step.status, own
            )
    else:
        answer = _text(step, step.options[step.answer])
        if state.choice == step.answer:
            texts["lesson-right"] = _("**As you predicted:** {answer}", answer=answer)
        elif state.choice is not None:
            texts["lesson-pending"] = _(
                "You said: {choice}. **The answer:** {answer}",
                choice=_text(step, step.options[state.choice]),
                answer=answer,
            )
        else:
            texts["lesson-pending"] = _("**The answer:** {answer}", answer=answer)
    if state.phase == "explain":
        texts["lesson-explanation"] = _text(step, step.explanation)
    return texts


def _own_figures(visitor: Visitor, step: LessonStep) -> Values:
    link = Link(visitor.experiment, visitor.current_view())
    if step.page in ("playground", "arithmetic", "layers"):
        return visitor.measured(step.name, partial(own_quantities, step, link))
    load = (
        JobCost(True, limits.sweep_bytes(link.experiment)) if step.page == "compare" else JobCost()
    )
    return visitor.remember(
        "challenge", lambda: visitor.work(own_quantities(step, link), load=load), link.view
    )


def _show_run(visitor: Visitor, step: LessonStep, run: str) -> None:
    progress(step).shown = run == "result"
    visitor.open(read_keys(step.runs[run]))


def _move(name: str, phase: str, by: int) -> None:
    """On or back by one phase. The list of lessons lies before the first and after the last."""
    visitor = visits.current()
    steps = [step for lesson in all_lessons()[0].values() for step in lesson.steps]
    places = [(step, one) for step in steps for one in _phases(step)]
    names = [(step.name, one) for step, one in places]
    if (name, phase) not in names or not 0 <= (at := names.index((name, phase)) + by) < len(places):
        visits.close_lesson()
        return
    step, new_phase = places[at]
    progress(step).phase = new_phase
    if step.name != name:
        visitor = visits.begin_lesson({"lesson": step.name})
    # The explanation gives the result's figures, so the page goes there, unless one has a solution.
    own_solution = step.name == name and progress(step).solved
    if new_phase == "explain" and step.runs["result"] != step.runs["start"] and not own_solution:
        _show_run(visitor, step, "result")
    elif new_phase == "ask" and step.name == name:
        _show_run(visitor, step, "start")


def _buttons(visitor: Visitor, lesson: Lesson, step: LessonStep) -> None:
    phase = progress(step).phase
    onward = {"ask": _("Skip"), "try": _("Explain"), "explain": _("Continue")}[phase]
    if phase == "explain" and step is lesson.steps[-1]:
        onward = _("Next lesson") if lesson is not [*all_lessons()[0].values()][-1] else _("Finish")
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        st.button(_("Previous"), key="lesson-back", on_click=_move, args=(step.name, phase, -1))
        kind = "secondary" if phase == "ask" else "primary"
        st.button(onward, key="lesson-next", type=kind, on_click=_move, args=(step.name, phase, 1))  # type: ignore[arg-type]
    if phase == "ask":
        return
    with st.container(horizontal=True, gap="small", key="lesson-extras"):
        if step.runs["result"] != step.runs["start"]:
            st.button(
                _("Show me"), type="tertiary", on_click=_show_run, args=(visitor, step, "result")
            )
        st.button(
            _("Start over"), type="tertiary", on_click=_show_run, args=(visitor, step, "start")
        )
        if step.page != "gates" and st.button(
            _("Open in Playground"), type="tertiary", key="lesson-open"
        ):
            visits.open_link(Link(visitor.experiment, visitor.current_view()), "playground")
