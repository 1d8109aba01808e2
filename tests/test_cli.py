import json
import socket

import pytest

from mlpviz.cli import main
from tests.helpers import moment


def refuse(constant):
    raise AssertionError(f"{constant} is not JSON")


@pytest.fixture
def run(capsys):
    def call(*arguments):
        assert main(["run", *arguments, "--json"]) == 0
        return json.loads(capsys.readouterr().out, parse_constant=refuse)

    return call


def test_the_report(run):
    report = run("http://localhost:8501/?data=iris&hidden=5&epoch=3")
    assert (report["epoch"], report["parameters"], report["device"]) == (3, 43, "cpu")
    assert report["data"] | {"rows": 150, "columns": 5, "classes": 3} == report["data"]
    assert [sum(row) for row in report["outputs"]] == pytest.approx([1] * 5)
    assert report["test_loss"] == moment("data=iris&hidden=5", 3).scores.test_loss
    assert [(layer["inputs"], layer["outputs"]) for layer in report["layers"]] == [(4, 5), (5, 3)]
    assert run(report["link"]) == report


def test_epochs_override_the_links_position(run):
    assert run("epoch=9&step=3", "--epochs", "2") == run("epoch=2")


def test_what_is_absent_or_not_finite_is_null(run):
    dense = run("preset=dense")
    assert (dense["train_loss"], dense["data"]["classes"], dense["layers"][0]["delta_std"]) == (
        None,
    ) * 3
    overflowed = run("hidden=50x60&act=identity&init=normal:1", "--epochs", "3")
    assert (overflowed["epoch"], overflowed["outputs"][0], overflowed["findings"][0]["kind"]) == (
        0,
        [None],
        "overflowed",
    )


def test_a_diverged_run_reports_its_last_finite_epoch(run):
    report = run("data=slope&hidden=&batch=999&lr=2", "--epochs", "500")
    assert 0 < report["epoch"] < 500
    assert report["train_loss"] > 1e30
    assert report["findings"][0]["kind"] == "diverged"


@pytest.mark.parametrize(
    ("arguments", "start"),
    [
        (["run", "hidden=9000"], "mlpviz: hidden: "),
        (["run", "act=a%0Ab"], "mlpviz: act: "),
        (["run", "", "--epochs", "-3"], "mlpviz: epochs: "),
        (["run", "", "--device", "tpu"], "mlpviz: device: There is no device “tpu”"),
        (["run", "x=" * 35_000], "mlpviz: A link has at most 60,000 characters."),
    ],
)
def test_bad_input_exits_2_with_one_line(arguments, start, capsys):
    assert main(arguments) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n"), err[: len(start)]) == ("", 1, start)


def test_a_busy_port_is_named(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["--port", str(port := taken.getsockname()[1])]) == 2
    assert f"Cannot listen on 127.0.0.1:{port}" in capsys.readouterr().err


def test_plain_output_and_notes(capsys):
    assert main(["run", "preset=dense&hiden=3"]) == 0
    out, err = capsys.readouterr()
    assert "  7.3\n  7.4\n" in out
    assert "“hiden” is unknown" in err
