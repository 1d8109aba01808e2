"""Why does XOR need a hidden layer?"""

from mlpviz.ui import gates, site
from mlpviz.ui.visitor import Visitor


def logic_gates(visitor: Visitor) -> None:
    gates.choose_gate(visitor)
    if visitor.view.gate == "circuit":
        gates.show_circuit(visitor)
    else:
        gates.show_single_gate(visitor)


site.page_body(site.begin_page(), logic_gates)
