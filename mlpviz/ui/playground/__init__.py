"""The live stage: Python computes frames, and a small player in the browser shows them."""

from mlpviz.ui.playground.page import show

__all__ = ["show"]
