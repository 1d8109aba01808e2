"""The Data page: what a visitor brings, and how the network does on it."""

from mlpviz.ui.data.intake import show_intake
from mlpviz.ui.data.results import show_results
from mlpviz.ui.shell.page import Page


def show(page: Page) -> None:
    show_intake(page)
    if not page.state.work.missing:
        show_results(page)
