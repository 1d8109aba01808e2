"""Why does XOR need a hidden layer?"""

from mlpviz.ui import gates
from mlpviz.ui.shell import site

site.page_body(site.begin_page(), gates.show)
