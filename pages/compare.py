"""Was that the setting, or luck?"""

from mlpviz.ui import compare
from mlpviz.ui.shell.page import current

compare.show(current.get())
