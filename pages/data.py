"""What about my table, my model?"""

from mlpviz.ui import data
from mlpviz.ui.shell.page import current

data.show(current.get())
