"""How does the boundary form?"""

from mlpviz.ui import playground
from mlpviz.ui.shell import site

playground.show(site.begin_page())
