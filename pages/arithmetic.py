"""Where does this number come from?"""

import streamlit as st

from mlpviz.ui import arithmetic, site
from mlpviz.ui.visitor import Visitor


def step_by_step(visitor: Visitor) -> None:
    desk = arithmetic.choose_place(visitor)
    diagram, working = st.columns([2, 3], gap="medium")
    with diagram:
        arithmetic.show_diagram(desk)
    with working:
        arithmetic.show_working(desk)
    arithmetic.show_seeds(desk)


site.page_body(site.begin_page(), step_by_step)
