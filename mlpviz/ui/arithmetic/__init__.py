"""The page "Step by step"."""

import streamlit as st

from mlpviz.ui import browser
from mlpviz.ui.arithmetic.desk import choose_place
from mlpviz.ui.arithmetic.seeds import show_seeds
from mlpviz.ui.arithmetic.working import show_diagram, show_working
from mlpviz.ui.visitor import Visitor


def show(visitor: Visitor) -> None:
    desk = choose_place(visitor)
    diagram, working = st.columns([2, 3], gap="medium")
    with diagram:
        show_diagram(desk)
    with working:
        show_working(desk)
    if visitor.view.shows("views"):
        show_seeds(desk)
    browser.mount("formulas", "formulas", None)
