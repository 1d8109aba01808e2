"""How does the boundary form?"""

from mlpviz.ui import site, stage

stage.show(site.begin_page())
