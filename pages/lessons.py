"""Where do I start?"""

from mlpviz.ui import lessons
from mlpviz.ui.shell.page import current

lessons.show(current.get())
