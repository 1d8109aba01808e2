"""The page "Inside the network"."""

import streamlit as st

from mlpviz.ui.inside.options import choose_options
from mlpviz.ui.inside.views import show_chosen_view
from mlpviz.ui.shell import findings, sidebar
from mlpviz.ui.shell.visitor import Visitor


def show(visitor: Visitor) -> None:
    options = choose_options(visitor)
    findings.show_findings(visitor, visitor.diagnosis())
    show_chosen_view(options)
    st.caption(sidebar.whereabouts(visitor))
