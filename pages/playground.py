"""How does the boundary form?"""

from mlpviz.ui import playground
from mlpviz.ui.shell.page import current

playground.show(current.get())
