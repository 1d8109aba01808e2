"""The page "Inside the network"."""

import streamlit as st

from mlpviz.ui import findings, sidebar
from mlpviz.ui.layers.specimen import choose_specimen
from mlpviz.ui.layers.views import show_chosen_view
from mlpviz.ui.visitor import Visitor


def show(visitor: Visitor) -> None:
    specimen = choose_specimen(visitor)
    findings.show_findings(visitor, visitor.diagnosis())
    show_chosen_view(specimen)
    st.caption(sidebar.whereabouts(visitor))
