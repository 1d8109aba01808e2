"""The Streamlit app: navigation, and what every page shares."""

from mlpviz.ui import sidebar, site, toolbar

visitor, page = site.enter()
if site.shows_current_run(page):
    sidebar.show(visitor)
toolbar.show(visitor)
site.run(page, visitor)
