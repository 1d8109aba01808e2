"""Is this network healthy?"""

from mlpviz.ui import inside
from mlpviz.ui.shell import site

site.page_body(site.begin_page(), inside.show)
