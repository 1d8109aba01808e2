"""Where does this number come from?"""

from mlpviz.ui import arithmetic, site

site.page_body(site.begin_page(), arithmetic.show)
