"""The Lessons page: a list of lessons, or one step beside the real page that it is about."""

from importlib import import_module

import streamlit as st

from mlpviz.experiment.pages import PAGES
from mlpviz.lessons.files import all_lessons, find_step
from mlpviz.state import lessons as lesson_actions
from mlpviz.text import InputError, _, translated
from mlpviz.ui.lessons import card
from mlpviz.ui.shell import widgets
from mlpviz.ui.shell.page import Page
from mlpviz.ui.shell.widgets import literal


def show(page: Page) -> None:
    (_show_step if page.state.work.attempt else _show_list)(page)


def _show_list(page: Page) -> None:
    lessons, errors = all_lessons()
    for error in errors:
        widgets.error(error)
    st.markdown(
        _(
            "**From one neuron to deep networks, five minutes a lesson.** Predict, try it on the "
            "real page, then read why. Your own run stays as it is."
        )
    )
    with st.container(horizontal=True, key="lesson-list"):
        for number, lesson in enumerate(lessons.values(), start=1):
            left = [step for step in lesson.steps if step.name not in page.state.done]
            steps = _("{count} steps", count=len(lesson.steps))
            if done := len(lesson.steps) - len(left):
                steps = _("{done} of {count} steps done", done=done, count=len(lesson.steps))
            title, about = (literal(translated(text)) for text in (lesson.title, lesson.about))
            widgets.button(
                f"**{number} · {title}**\n\n{about}\n\n*{steps}*",
                lesson_actions.take_up,
                (left or lesson.steps)[0].name,
                name=f"lesson-entry-{lesson.name}",
                width="stretch",
            )


def _show_step(page: Page) -> None:
    lesson, step = find_step(page.view.lesson)
    with st.container(key="lesson"):
        text, screen = st.columns([3, 8], gap="small")
    with text, st.container(key="lesson-card", gap="xsmall"):
        finish_card = card.show(page, lesson, step)
    with screen:
        try:
            if step.covered and lesson_actions.phase_of(page.state) == "ask":
                cover = _("Make your prediction, and the page will open.")
                st.html(f'<p class="mv-cover">{cover}</p>')
            else:
                import_module(f"mlpviz.ui.{PAGES[step.page].module}").show(page)
            finish_card()
        except InputError as error:
            widgets.error(error)
