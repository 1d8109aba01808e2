import pytest
import torch
from torch import nn
from torch.nn import init

from tests.helpers import assert_same_weights, moment


@pytest.mark.parametrize("seed", [0, 99, 2**32 - 1])
@pytest.mark.parametrize("hidden", [(), (1,), (13, 8), (7, 300, 3)])
def test_pytorch_gives_exactly_the_weights_of_nn_linear(seed, hidden):
    at = moment(f"init=pytorch&seed={seed}&hidden={','.join(map(str, hidden))}")
    torch.manual_seed(seed)
    model = [nn.Linear(a, b) for a, b in zip((2, *hidden), (*hidden, 1), strict=True)]
    assert_same_weights(at, model, tolerance=0)


@pytest.mark.parametrize(
    ("name", "fill"),
    [
        ("xavier_uniform", init.xavier_uniform_),
        ("xavier_normal:2", lambda w: init.xavier_normal_(w, gain=2)),
        ("he_uniform", init.kaiming_uniform_),
        ("he_normal", init.kaiming_normal_),
        ("he_normal:0.5", lambda w: init.kaiming_normal_(w).mul_(0.5)),
        ("lecun_normal", lambda w: init.kaiming_normal_(w, nonlinearity="linear")),
        ("orthogonal:3", lambda w: init.orthogonal_(w, gain=3)),
        ("uniform:-1:2", lambda w: init.uniform_(w, -1, 2)),
        ("normal:0.01", lambda w: init.normal_(w, std=0.01)),
        ("constant:0.5", lambda w: init.constant_(w, 0.5)),
    ],
)
def test_each_draws_what_torch_nn_init_draws(name, fill):
    layers = moment(f"init={name}&hidden=9,5&seed=3").layers
    torch.manual_seed(3)
    for layer in layers:
        torch.testing.assert_close(layer.weight, fill(torch.empty(layer.weight.shape)))
        assert not layer.bias.any()


def test_float64_starts_from_the_same_weights():
    assert torch.equal(
        moment("precision=float64").snapshot.values, moment("").snapshot.values.double()
    )


def test_the_global_generator_is_left_alone():
    before = torch.get_rng_state()
    moment("data=spiral&init=orthogonal&dropout=0.2", epochs=2)
    assert torch.equal(torch.get_rng_state(), before)
