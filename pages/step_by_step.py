"""Where does this number come from?"""

from mlpviz.ui import step_by_step
from mlpviz.ui.shell import site

site.page_body(site.begin_page(), step_by_step.show)
