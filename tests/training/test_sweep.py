import json

import pytest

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
    monkeypatch.setattr(limits, "seeds_at_once", lambda _: 3)
    for seed, run in enumerate(swept(capsys, link, 4, 3)):
        assert run == pytest.approx(
            {"seed": seed, **moment(f"{link}&seed={seed}", 3).scores._asdict()}, abs=1e-4
        )


@pytest.mark.parametrize(
    ("keys", "solved"),
    [("hidden=2&act=relu", 39), ("hidden=2&act=sigmoid", 116), ("hidden=4&act=tanh", 196)],
)
def test_how_many_of_200_seeds_solve_xor(keys, solved, capsys):
    runs = swept(capsys, f"data=gate-xor&opt=adam&lr=0.05&{keys}", 200, 500)
    assert sum(run["train_accuracy"] == 1 for run in runs) == pytest.approx(solved, abs=3)


def test_a_diverged_seed_has_no_scores(capsys):
    (run,) = swept(capsys, "act=identity&lr=1e9", 1, 5)
    assert run == {
        "seed": 0,
        "train_loss": None,
        "test_loss": None,
        "train_accuracy": None,
        "test_accuracy": None,
    }
