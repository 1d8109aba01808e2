import json

import pytest
import torch
from torch import nn

from mlpviz.cli import main
from mlpviz.experiment import limits
from tests.helpers import moment


def swept(capsys, link, seeds, epochs):
    assert main(["sweep", link, "--seeds", str(seeds), "--epochs", str(epochs), "--json"]) == 0
    return json.loads(capsys.readouterr().out)["runs"]


@pytest.mark.parametrize(
    "link",
    [
        "",
        "data=iris&opt=adam&dropout=0.1&norm=layer",
        "data=hills&hidden=&train=1&edits=3:b.1.1:2",
        "preset=gates-xor",
    ],
)
def test_seed_k_is_the_run_with_seed_k(link, capsys, monkeypatch):
    monkeypatch.setattr(limits, "seeds_at_once", lambda *_: 3)
    for seed, run in enumerate(swept(capsys, link, 4, 3)):
        assert run == pytest.approx(
            {"seed": seed, **moment(f"{link}&seed={seed}", 3).scores._asdict()}, abs=1e-4
        )


def test_the_same_seeds_solve_xor_as_in_plain_pytorch(capsys):
    runs = swept(capsys, "data=gate-xor&opt=adam&lr=0.05&hidden=2&act=relu", 12, 500)
    rows, labels = (
        torch.tensor([[0.0, 0], [0, 1], [1, 0], [1, 1]]),
        torch.tensor([[0.0], [1], [1], [0]]),
    )
    solved = []
    for seed in range(12):
        torch.manual_seed(seed)
        model = nn.Sequential(nn.Linear(2, 2), nn.ReLU(), nn.Linear(2, 1))
        optimizer = torch.optim.Adam(model.parameters(), 0.05)
        for _ in range(500):
            optimizer.zero_grad()
            nn.BCEWithLogitsLoss()(model(rows), labels).backward()
            optimizer.step()
        solved.append(torch.equal((model(rows) > 0).float(), labels))
    assert [run["train_accuracy"] == 1 for run in runs] == solved
    assert 0 < sum(solved) < 12


def test_a_diverged_seed_has_no_scores(capsys):
    (run,) = swept(capsys, "act=identity&lr=1e9", 1, 5)
    assert run == {
        "seed": 0,
        "train_loss": None,
        "test_loss": None,
        "train_accuracy": None,
        "test_accuracy": None,
    }
