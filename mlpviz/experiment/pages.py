"""The table of pages, by their paths."""

from dataclasses import dataclass

from mlpviz.text import Message


@dataclass(frozen=True)
class PageEntry:
    """A screen. Its script in `pages/` and its folder in `mlpviz/ui/` are both called `module`."""

    title: Message
    module: str
    shows_run: bool = True  # and so has the sidebar
    in_lessons: bool = True


PAGES = {
    "playground": PageEntry(Message("Playground"), "playground"),
    "gates": PageEntry(Message("Gates"), "gates", shows_run=False),
    "arithmetic": PageEntry(Message("Step by step"), "step_by_step"),
    "layers": PageEntry(Message("Inside the network"), "inside"),
    "compare": PageEntry(Message("Compare"), "compare"),
    "data": PageEntry(Message("Data"), "data", in_lessons=False),
    "lessons": PageEntry(Message("Lessons"), "lessons", shows_run=False, in_lessons=False),
}
HOME = "playground"  # its path is the app's root


def path_of(page: str) -> str:
    return "" if page == HOME else page
