"""Why does XOR need a hidden layer?"""

from mlpviz.ui import gates, site

visitor = site.begin_page()
gates.choose_gate(visitor)
if visitor.view.gate == "circuit":
    gates.show_circuit(visitor)
else:
    gates.show_single_gate(visitor)
