"""Is this network healthy?"""

from mlpviz.ui import findings, layers, site

visitor = site.begin_page()
specimen = layers.choose_specimen(visitor)
findings.show_findings(visitor, visitor.diagnosis())
layers.show_chosen_view(specimen)
