"""Is this network healthy?"""

from mlpviz.ui import layers, site

site.page_body(site.begin_page(), layers.show)
