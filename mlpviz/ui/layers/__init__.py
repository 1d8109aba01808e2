"""The parts of the page "Inside the network"."""

from mlpviz.ui.layers.specimen import choose_specimen
from mlpviz.ui.layers.views import show_chosen_view

__all__ = ["choose_specimen", "show_chosen_view"]
