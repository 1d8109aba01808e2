"""Was that the setting, or luck?"""

from mlpviz.ui import compare
from mlpviz.ui.shell import site

site.page_body(site.begin_page(), compare.show)
