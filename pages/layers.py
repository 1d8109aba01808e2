"""Is this network healthy?"""

from mlpviz.ui import findings, layers, site
from mlpviz.ui.visitor import Visitor


def inside_the_network(visitor: Visitor) -> None:
    specimen = layers.choose_specimen(visitor)
    findings.show_findings(visitor, visitor.diagnosis())
    layers.show_chosen_view(specimen)


site.page_body(site.begin_page(), inside_the_network)
