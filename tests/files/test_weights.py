import io
import zipfile
from itertools import pairwise

import numpy as np
import pytest
import safetensors.torch
import torch
from torch import nn

import mlpviz
from mlpviz.files.weights import read_model
from tests.helpers import experiment, linears


def network(*widths, bias=True, norm=None):
    torch.manual_seed(0)
    blocks = [
        [nn.Linear(a, b, bias), *([norm(b)] if norm else []), nn.Tanh()]
        for a, b in pairwise(widths)
    ]
    return nn.Sequential(*[part for block in blocks[:-1] for part in block], blocks[-1][0])


def named(model, weight, bias, change=lambda tensor: tensor):
    pairs = [
        ((weight(n), layer.weight), (bias(n), layer.bias)) for n, layer in enumerate(linears(model))
    ]
    return {name: change(tensor.detach()).contiguous() for pair in pairs for name, tensor in pair}


def assert_opens_as(model, tensors, path, data="iris"):
    if path.suffix == ".npz":
        np.savez(path, **{name: tensor.numpy() for name, tensor in tensors.items()})
    else:
        (safetensors.torch.save_file if path.suffix == ".safetensors" else torch.save)(
            tensors, path
        )
    summary = mlpviz.run(f"data={data}&scale=none&act=tanh&hidden=99", weights=path).summary
    expected = model.eval()(experiment(f"data={data}").dataset.raw.rows[:5]).softmax(dim=1)
    assert torch.allclose(torch.tensor(summary["outputs"]), expected[:, data == "xor" :], atol=1e-5)
    return " ".join(summary["notes"])


@pytest.mark.parametrize("suffix", [".safetensors", ".npz", ".pth"])
@pytest.mark.parametrize(
    "model",
    [
        network(4, *[6] * 12, 3),
        network(4, 3),
        network(4, 5, 3, bias=False),
        network(4, 5, 5, 3, norm=nn.LayerNorm),
        network(4, 5, 3, norm=nn.BatchNorm1d),
    ],
)
def test_state_dicts(model, suffix, tmp_path):
    model.train()(torch.randn(9, 4))
    assert "The layers, in order" in assert_opens_as(
        model, model.state_dict(), tmp_path / f"m{suffix}"
    )


@pytest.mark.parametrize(
    ("weight", "bias", "change", "suffix"),
    [
        (
            lambda n: f"W{n + 1}",
            lambda n: f"b{n + 1}",
            lambda t: torch.atleast_2d(t.t()).double(),
            ".npz",
        ),
        (
            lambda n: f"arr_{2 * n}",
            lambda n: f"arr_{2 * n + 1}",
            lambda t: torch.atleast_2d(t.t()),
            ".npz",
        ),
        (lambda n: f"fc_{'abc'[n]}.weight", lambda n: f"fc_{'abc'[n]}.bias", torch.clone, ".pt"),
        (
            lambda n: ["w_ih", "w_hh", "w_ho"][n],
            lambda n: ["b_h", "b_g", "b_o"][n],
            torch.t,
            ".npz",
        ),
        (lambda n: f"arr_{2 * n}", lambda n: f"arr_{2 * n + 1}", torch.t, ".npz"),
        (lambda n: f"dense_{n}/kernel:0", lambda n: f"dense_{n}/bias:0", torch.t, ".safetensors"),
        (
            lambda n: ["input", "hidden", "classifier"][n] + ".weight",
            lambda n: ["input", "hidden", "classifier"][n] + ".bias",
            torch.clone,
            ".safetensors",
        ),
        (lambda n: "zay"[n] + ".weight", lambda n: "zay"[n] + ".bias", torch.clone, ".safetensors"),
    ],
)
def test_any_naming(weight, bias, change, suffix, tmp_path):
    model = network(4, 7, 5, 3)
    assert assert_opens_as(model, named(model, weight, bias, change), tmp_path / f"m{suffix}")


def test_a_training_checkpoint_says_what_it_leaves_out(tmp_path):
    model = network(4, 7, 3)
    saved = {
        "epoch": 3,
        "model_state_dict": model.state_dict(),
        "optimizer": torch.optim.SGD(model.parameters()).state_dict(),
    }
    assert "left out: “epoch”, “optimizer”" in assert_opens_as(model, saved, tmp_path / "m.pt")


def test_a_numbered_norm_goes_to_the_layer_of_its_number():
    parts = {
        "fc1": nn.Linear(4, 8),
        "fc2": nn.Linear(8, 8),
        "bn2": nn.BatchNorm1d(8),
        "fc3": nn.Linear(8, 3),
    }
    model = read_model("m.safetensors", safetensors.torch.save(nn.ModuleDict(parts).state_dict()))
    assert [layer.norm for layer in model.layers] == ["none", "batch", "none"]


def test_two_logits_become_one(tmp_path):
    model = network(2, 4, 2)
    assert "two logits became one" in assert_opens_as(
        model, model.state_dict(), tmp_path / "m.pt", "xor"
    )


def test_weights_without_their_data_run_on_noise_and_with_other_data_are_refused(tmp_path):
    torch.save(network(9, 4, 3).state_dict(), path := tmp_path / "m.pt")
    assert mlpviz.run("", weights=path).summary["parameters"] == 55
    with pytest.raises(
        mlpviz.InputError, match="takes 9 inputs and gives 3 outputs, but this data has 4"
    ):
        mlpviz.run("data=iris", weights=path)


def pickled(value):
    torch.save(value, content := io.BytesIO())
    return content.getvalue()


def npz_declaring(shape):
    with (
        zipfile.ZipFile(content := io.BytesIO(), "w") as archive,
        archive.open("w.npy", "w") as entry,
    ):
        np.lib.format.write_array_header_1_0(
            entry, {"descr": "<f4", "fortran_order": False, "shape": shape}
        )
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (
            "m.pt",
            pickled(nn.Sequential(nn.Conv2d(1, 2, 3)).state_dict()),
            r"“0\.weight” of shape \(2, 1, 3, 3\)",
        ),
        (
            "m.pt",
            pickled({"a.weight": torch.ones(3, 2), "b2.weight": torch.ones(5, 7)}),
            r"“b2\.weight” .* fits neither",
        ),
        (
            "m.pt",
            pickled({"fc.weight": torch.ones(3, 2), "prelu.weight": torch.ones(1)}),
            r"“prelu\.weight”",
        ),
        (
            "m.pt",
            pickled({"fc.weight": torch.ones(3, 2), "class_counts": torch.ones(3)}),
            "“class_counts”",
        ),
        (
            "m.pt",
            pickled(
                nn.Sequential(
                    nn.Linear(2, 3), nn.ReLU(), nn.LayerNorm(3), nn.Linear(3, 1)
                ).state_dict()
            ),
            "The norm “2",
        ),
        ("m.pt", pickled(network(2, 2)), "holds Python objects"),
        (
            "m.pt",
            pickled({"w": torch.ones(1).expand(100_000, 100_000)}),
            "declares 10,000,000,000 values",
        ),
        ("m.pt", pickled({"w": torch.ones(9, 9)})[:200], r"not a whole \.pt"),
        ("m.npz", npz_declaring((100_000, 100_000)), "declares 10,000,000,000 values"),
        ("m.safetensors", b"", "not a whole"),
        ("m.onnx", b"x", "Weights are read from"),
    ],
    ids=lambda value: value[:9] if isinstance(value, str) else "",
)
def test_what_is_no_mlp_is_refused(name, content, cause):
    with pytest.raises(mlpviz.InputError, match=cause):
        read_model(name, content, trusted=True)


def test_an_upload_is_never_unpickled(monkeypatch):
    monkeypatch.setattr(torch, "load", None)
    with pytest.raises(
        mlpviz.InputError, match=r"mlpviz --weights FILE.*safetensors\.torch\.save_file"
    ):
        read_model("m.PTH", pickled(network(2, 2).state_dict()))
    with pytest.raises(mlpviz.InputError, match="not a whole"):
        read_model("m.safetensors", pickled(network(2, 2).state_dict()))
