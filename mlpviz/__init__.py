"""An interactive visualizer of multilayer perceptrons."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mlpviz.api import Inspection, Result, inspect, run, sweep
    from mlpviz.text import InputError

__all__ = ["InputError", "Inspection", "Result", "inspect", "run", "sweep"]


def __getattr__(name: str) -> object:
    # On first use, so that `mlpviz --help` does not wait for PyTorch.
    if name not in __all__:
        raise AttributeError(f"module 'mlpviz' has no attribute {name!r}")
    from mlpviz import api

    return getattr(api, name)
