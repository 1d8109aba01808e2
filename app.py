"""The Streamlit app: navigation, and what every page shares."""

from mlpviz.ui.shell import sidebar, site, toolbar

visitor, page = site.enter()
if site.SCREENS[visitor.page].shows_current_run and not visitor.view.present:
    sidebar.show(visitor)
toolbar.show(visitor)
site.run(page, visitor)
