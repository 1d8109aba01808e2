"""The Lessons page: a list of lessons, or one step beside the real page that it is about."""

import streamlit as st

from mlpviz.lessons.files import all_lessons, find_step
from mlpviz.text import InputError, _, translated
from mlpviz.ui import compare, gates, inside, playground, step_by_step
from mlpviz.ui.lessons import card
from mlpviz.ui.shell import visits
from mlpviz.ui.shell.visitor import Visitor
from mlpviz.ui.shell.widgets import literal

_PAGES = {
    "playground": playground.show,
    "gates": gates.show,
    "arithmetic": step_by_step.show,
    "layers": inside.show,
    "compare": compare.show,
}


def _begin(name: str) -> None:
    visits.begin_lesson({"lesson": name})


def show_list() -> None:
    lessons, errors = all_lessons()
    for error in errors:
        st.error(literal(error), icon=":material/error:")
    st.markdown(
        _(
            "**From one neuron to deep networks, five minutes a lesson.** Predict, try it on the "
            "real page, then read why. Your own run stays as it is."
        )
    )
    with st.container(horizontal=True, key="lesson-list"):
        for number, lesson in enumerate(lessons.values(), start=1):
            done = sum(card.progress(step).phase == "explain" for step in lesson.steps)
            steps = _("{count} steps", count=len(lesson.steps))
            if done:
                steps = _("{done} of {count} steps done", done=done, count=len(lesson.steps))
            title, about = (literal(translated(text)) for text in (lesson.title, lesson.about))
            st.button(
                f"**{number} · {title}**\n\n{about}\n\n*{steps}*",
                key=f"lesson-entry-{lesson.name}",
                width="stretch",
                on_click=_begin,
                args=(lesson.steps[done % len(lesson.steps)].name,),
            )


def show_step(visitor: Visitor) -> None:
    lesson, step = find_step(visitor.view.lesson)
    with st.container(key="lesson"):
        text, page = st.columns([3, 8], gap="small")
    with text, st.container(key="lesson-card", gap="xsmall"):
        finish_card = card.show(visitor, lesson, step)
    try:
        with page:
            if step.covered and card.progress(step).phase == "ask":
                cover = _("Make your prediction, and the page will open.")
                st.html(f'<p class="mv-cover">{cover}</p>')
            else:
                _PAGES[step.page](visitor)
        finish_card()
    except InputError as error:
        page.error(literal(error), icon=":material/error:")
