"""What about my table, my model?"""

from mlpviz.ui import data
from mlpviz.ui.shell import site

visitor = site.begin_page()
data.show_intake(visitor)
site.page_body(visitor, data.show_results)
