"""Was that the setting, or luck?"""

from mlpviz.ui import compare, site

site.page_body(site.begin_page(), compare.show)
