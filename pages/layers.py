"""Is this network healthy?"""

import streamlit as st

from mlpviz.ui import findings, layers, sidebar, site
from mlpviz.ui.visitor import Visitor


def inside_the_network(visitor: Visitor) -> None:
    specimen = layers.choose_specimen(visitor)
    findings.show_findings(visitor, visitor.diagnosis())
    layers.show_chosen_view(specimen)
    st.caption(sidebar.whereabouts(visitor))


site.page_body(site.begin_page(), inside_the_network)
