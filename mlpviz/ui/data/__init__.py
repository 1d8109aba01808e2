"""The parts of the Data page."""

from mlpviz.ui.data.intake import show_intake
from mlpviz.ui.data.results import show_results

__all__ = ["show_intake", "show_results"]
