import pytest
import torch
import torch.nn.functional as F
from torch import nn

import mlpviz


class Own(nn.Module):
    def __init__(self):
        super().__init__()
        self.out, self.norm, self.second, self.first = (
            nn.Linear(5, 2),
            nn.BatchNorm1d(6),
            nn.Linear(6, 5),
            nn.Linear(12, 6),
        )

    def forward(self, x):
        x = F.dropout(F.relu(self.norm(self.first(x.flatten(1))), inplace=True), 0.5, self.training)
        return F.log_softmax(self.out(torch.sigmoid(self.second(x))), dim=1)


def test_a_module_is_measured_and_left_as_it_was():
    torch.manual_seed(0)
    module, rows, labels = Own(), torch.randn(50, 3, 4), torch.randint(2, (50,))
    module(rows).sum().backward()
    before = [
        tensor.clone()
        for tensor in [
            *module.state_dict().values(),
            module.first.weight.grad,
            torch.get_rng_state(),
        ]
    ]
    with torch.no_grad():
        found = mlpviz.inspect(module, rows, labels)
    assert [(layer.outputs, layer.activation, layer.norm) for layer in found.layers] == [
        (6, "relu", "batch"),
        (5, "sigmoid", "none"),
        (2, "softmax", "none"),
    ]
    assert all(
        map(
            torch.equal,
            before,
            [*module.state_dict().values(), module.first.weight.grad, torch.get_rng_state()],
        )
    )
    assert module.training and not module.first._forward_hooks
    assert found.figures["gradients"].data[0].y[0] == found.layers[0].deltas.std > 0


def test_a_modules_findings_and_gradients():
    torch.manual_seed(0)
    module, rows, targets = (
        nn.Sequential(nn.Linear(9, 40), nn.Tanh(), nn.Linear(40, 1)),
        30 * torch.randn(80, 9),
        torch.randn(80),
    )
    found = mlpviz.inspect(module, rows, targets)
    F.mse_loss(module(rows)[:, 0], targets).backward()
    assert found.layers[0].weight_gradients.std == pytest.approx(
        module[0].weight.grad.std(correction=0).item(), rel=1e-4
    )
    assert [(finding.kind, finding.layer) for finding in found.findings] == [("saturated", 1)]


@pytest.mark.parametrize(
    ("middle", "cause"), [(nn.PReLU(), "“1” has parameters"), (nn.Hardswish(), "What follows “0”")]
)
def test_other_modules_are_refused(middle, cause):
    with pytest.raises(mlpviz.InputError, match=cause):
        mlpviz.inspect(nn.Sequential(nn.Linear(2, 3), middle, nn.Linear(3, 1)), torch.randn(5, 2))


def test_running_a_link_gives_figures_and_restores_the_thread_count():
    torch.set_num_threads(2)
    try:
        result = mlpviz.run("data=circle", epochs=4)
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(1)
    assert result.figures["loss"].data[-1].y[-1] == result.summary["train_loss"]
    assert result.figures["boundary"].data[0].type == "heatmap"
