"""Why does XOR need a hidden layer?"""

from mlpviz.ui import gates
from mlpviz.ui.shell.page import current

gates.show(current.get())
