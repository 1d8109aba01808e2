"""A network as the modules of an `nn.Sequential`, with the names that PyTorch gives its tensors."""

from collections.abc import Sequence
from typing import NamedTuple

from torch import Tensor

from mlpviz.network.activations import ACTIVATIONS
from mlpviz.network.forward import NORMS
from mlpviz.network.parameters import Layer
from mlpviz.text import exact


class Module(NamedTuple):
    """One entry of the equivalent `nn.Sequential`.

    `role` is linear, norm, activation or dropout. `layer` counts from 0.
    """

    code: str
    role: str
    layer: int
    parameters: dict[str, Tensor]
    buffers: dict[str, Tensor]


def modules_of(layers: Sequence[Layer], dropout: float | None = None) -> list[Module]:
    """With `dropout`, even of 0, each hidden layer ends in an `nn.Dropout`."""
    modules = []
    for index, layer in enumerate(layers):
        outputs, inputs = layer.weight.shape
        linear = {"weight": layer.weight, "bias": layer.bias}
        modules.append(Module(f"nn.Linear({inputs}, {outputs})", "linear", index, linear, {}))
        if layer.affine:
            affine = dict(zip(("weight", "bias"), layer.affine, strict=True))
            running = dict(zip(("running_mean", "running_var"), layer.running or (), strict=False))
            modules.append(
                Module(f"{NORMS[layer.norm].module}({outputs})", "norm", index, affine, running)
            )
        is_output = index == len(layers) - 1
        if layer.activation != "identity" or not is_output:
            modules.append(
                Module(ACTIVATIONS[layer.activation].module, "activation", index, {}, {})
            )
        if dropout is not None and not is_output:
            modules.append(Module(f"nn.Dropout({exact(dropout)})", "dropout", index, {}, {}))
    return modules


def named_tensors(modules: Sequence[Module], *, buffers: bool = False) -> dict[str, Tensor]:
    return {
        f"{position}.{name}": tensor
        for position, module in enumerate(modules)
        for name, tensor in (module.parameters | (module.buffers if buffers else {})).items()
    }


def sequential_code(modules: Sequence[Module]) -> str:
    return "nn.Sequential(\n" + "".join(f"    {module.code},\n" for module in modules) + ")"
