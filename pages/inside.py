"""Is this network healthy?"""

from mlpviz.ui import inside
from mlpviz.ui.shell.page import current

inside.show(current.get())
