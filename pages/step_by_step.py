"""Where does this number come from?"""

from mlpviz.ui import step_by_step
from mlpviz.ui.shell.page import current

step_by_step.show(current.get())
