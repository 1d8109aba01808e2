"""Where do I start?"""

from mlpviz.ui import lessons
from mlpviz.ui.shell import site

visitor = site.begin_page()
if visitor.view.lesson:
    lessons.show_step(visitor)
else:
    lessons.show_list()
