"""The parts of the page "Step by step"."""

from mlpviz.ui.arithmetic.desk import choose_place
from mlpviz.ui.arithmetic.seeds import show_seeds
from mlpviz.ui.arithmetic.working import show_diagram, show_working

__all__ = ["choose_place", "show_diagram", "show_seeds", "show_working"]
