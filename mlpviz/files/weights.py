"""Works out an MLP's layers from the names and shapes of its tensors."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import PurePath

import torch
from torch import Tensor

from mlpviz.data.tables.table import checksum
from mlpviz.experiment.limits import MOST_HIDDEN_LAYERS, MOST_WIDTH
from mlpviz.files.tensors import read_tensors
from mlpviz.network.model import Model
from mlpviz.network.parameters import Layer
from mlpviz.network.sequential import modules_of, named_tensors
from mlpviz.text import InputError, Message, quoted

_ROLES = {
    "weight": ("weight", "weights", "w", "kernel", "coef", "coefs", "gamma"),
    "bias": ("bias", "biases", "b", "intercept", "intercepts", "beta"),
    "mean": ("running", "mean"),
    "variance": ("running", "var"),
}
_FIRST, _LAST = (
    {"in", "input", "first"},
    {"out", "output", "head", "classifier", "last", "final", "logits"},
)


@dataclass
class _Group:
    """The tensors of one module, by role."""

    name: str
    words: tuple[str, ...]
    parts: dict[str, Tensor] = field(default_factory=dict)

    @property
    def is_linear(self) -> bool:
        return self.parts["weight"].dim() == 2


def _misfit(name: str, tensor: Tensor) -> InputError:
    return InputError(
        "The tensor {name} of shape {shape} is no part of an MLP.",
        name=quoted(name),
        shape=tuple(tensor.shape),
    )


def _grouped(tensors: Mapping[str, Tensor]) -> list[_Group]:
    groups: dict[tuple[str, ...], _Group] = {}
    for name, tensor in tensors.items():
        if name.endswith("num_batches_tracked"):
            continue
        words = re.findall(
            r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.removesuffix(":0")).lower()
        )
        role = next(
            (
                role
                for word in reversed(words)
                for role, marks in _ROLES.items()
                if word in marks and word != "running"
            ),
            None,
        )
        stem = tuple(word for word in words if role is None or word not in _ROLES[role])
        if (
            role is None and tensor.dim() == 1 and groups
        ):  # unnamed arrays: a bias follows its matrix
            role, stem = "bias", next(reversed(groups))
        role = role or "weight"
        if role == "bias" and tensor.dim() == 2 and 1 in tensor.shape:
            tensor = tensor.flatten()
        group = groups.setdefault(stem, _Group(name, stem))
        if (
            role in group.parts
            or not tensor.numel()
            or tensor.is_complex()
            or tensor.is_sparse
            or tensor.dim() not in ((1, 2) if role == "weight" else (1,))
        ):
            raise _misfit(name, tensor)
        group.parts[role] = tensor
        group.name = name if role == "weight" else group.name
    for group in groups.values():
        if "weight" not in group.parts:
            raise _misfit(group.name, next(iter(group.parts.values())))
    return list(groups.values())


def _by_name(group: _Group) -> tuple[object, ...]:
    """So that layer 10 follows layer 9, and the output comes last."""
    rank = bool(_LAST.intersection(group.words)) - bool(_FIRST.intersection(group.words))
    return (rank, [word.zfill(12) if word.isdigit() else word for word in group.words])


def _chains(linears: Sequence[_Group], transposed: bool) -> bool:
    shapes = [tuple(group.parts["weight"].shape)[:: -1 if transposed else 1] for group in linears]
    biases_fit = all(
        len(group.parts.get("bias", range(shape[0]))) == shape[0]
        for group, shape in zip(linears, shapes, strict=True)
    )
    return biases_fit and all(before[0] == after[1] for before, after in pairwise(shapes))


def _orders(linears: list[_Group], ordered: bool) -> Iterator[list[_Group]]:
    """The file's own order where it has one, that of the names, then what the shapes force."""
    by_name = sorted(linears, key=_by_name)
    numbered = (
        len({tuple(word for word in group.words if not word.isdigit()) for group in linears}) == 1
    )
    yield from [by_name] if numbered or not ordered else [linears, by_name]
    for side in (0, 1):
        following = {group.parts["weight"].shape[1 - side]: group for group in linears}
        outputs = {group.parts["weight"].shape[side] for group in linears}
        chain = [group for size, group in following.items() if size not in outputs][:1]
        while (
            chain
            and len(chain) < len(linears)
            and (group := following.get(chain[-1].parts["weight"].shape[side]))
        ):
            chain.append(group)
        if len({id(group) for group in chain}) == len(linears):
            yield chain


def _arranged(
    linears: list[_Group], ordered: bool, notes: list[Message]
) -> tuple[list[_Group], bool]:
    """The layers in order, and whether their matrices are inputs × outputs."""
    hinted = any(re.search("kernel|coef", group.name) for group in linears)
    for order in _orders(linears, ordered):
        if fitting := [
            transposed for transposed in (hinted, not hinted) if _chains(order, transposed)
        ]:
            if len(fitting) > 1 or fitting[0]:
                notes.append(
                    Message("The matrices were read as inputs × outputs.")
                    if fitting[0]
                    else Message(
                        "The matrices were read as outputs × inputs, as PyTorch stores them."
                    )
                )
            return order, fitting[0]
    order = next(_orders(linears, ordered))
    count = next(
        n
        for n in range(1, len(order) + 1)
        if not (_chains(order[:n], False) or _chains(order[:n], True))
    )
    group = order[count - 1]
    raise InputError(
        "The tensor {name} of shape {shape} fits neither its bias nor the layer before it.",
        name=quoted(group.name),
        shape=tuple(group.parts["weight"].shape),
    )


def _attach_norms(groups: list[_Group], order: list[_Group], layers: list[Layer]) -> None:
    """Each norm goes to the next hidden layer of its width: the one just before it, where known."""
    hidden = list(zip(order[:-1], layers, strict=False))
    for norm in (group for group in groups if not group.is_linear):
        gain = norm.parts["weight"]
        free = [
            (group, layer)
            for group, layer in hidden
            if not layer.affine and len(layer.bias) == len(gain)
        ]
        before = [layer for group, layer in free if groups.index(group) == groups.index(norm) - 1]
        if (
            not free
            or norm.parts.keys() not in ({"weight", "bias"}, set(_ROLES))
            or any(len(part) != len(gain) for part in norm.parts.values())
        ):
            raise _misfit(norm.name, gain)
        layer = before[0] if before else free[0][1]
        layer.norm, layer.affine = "layer", (gain, norm.parts["bias"])
        if "mean" in norm.parts:
            layer.norm, layer.running = "batch", (norm.parts["mean"], norm.parts["variance"])


def _layers(tensors: Mapping[str, Tensor], ordered: bool, notes: list[Message]) -> list[Layer]:
    if not ordered:
        tensors = dict(
            sorted(
                tensors.items(),
                key=lambda item: re.sub(r"\d+", lambda digits: digits[0].zfill(12), item[0]),
            )
        )
    groups = _grouped(tensors)
    if (
        not 1
        <= len(linears := [group for group in groups if group.is_linear])
        <= MOST_HIDDEN_LAYERS + 1
    ):
        raise InputError(
            "It holds {count} weight matrices; an MLP here has from 1 to {most}.",
            count=len(linears),
            most=MOST_HIDDEN_LAYERS + 1,
        )
    order, transposed = _arranged(linears, ordered, notes)
    layers = []
    for group in order:
        weight = group.parts["weight"].T if transposed else group.parts["weight"]
        if max(weight.shape) > MOST_WIDTH:
            raise InputError(
                "The tensor {name} is wider than {most:,}.",
                name=quoted(group.name),
                most=MOST_WIDTH,
            )
        if "bias" not in group.parts:
            notes.append(Message("{name} has no bias, so it starts at 0.", name=quoted(group.name)))
        layers.append(
            Layer(weight, group.parts.get("bias", torch.zeros(len(weight))), "identity", "none")
        )
    _attach_norms(groups, order, layers)
    notes.append(
        Message(
            "The layers, in order: {names}.",
            names=", ".join(quoted(group.name, 24) for group in order[:12]),
        )
    )
    return layers


def read_model(name: str, content: bytes, *, trusted: bool = False) -> Model:
    notes: list[Message] = []
    try:
        tensors = read_tensors(name, content, notes, trusted=trusted)
        layers = _layers(tensors, PurePath(name).suffix.lower() != ".safetensors", notes)
    except InputError as error:
        raise InputError("{name}: {cause}", name=quoted(name, 80), cause=error.message) from None
    return Model(name, checksum(content), layers, notes)


def model_tensors(layers: Sequence[Layer], dropout: float | None = None) -> dict[str, Tensor]:
    """The state dict of the exported script's `nn.Sequential`."""
    tensors = named_tensors(modules_of(layers, dropout), buffers=True)
    counters = {
        name.replace("running_var", "num_batches_tracked"): torch.tensor(0)
        for name in tensors
        if name.endswith("running_var")
    }
    return {
        name: tensor.cpu().clone(memory_format=torch.contiguous_format)
        for name, tensor in (tensors | counters).items()
    }
