import psutil
import pytest
import torch

from mlpviz.server.workers import WorkerPool
from mlpviz.training.jobs import finish
from mlpviz.training.run import Run
from mlpviz.training.trainer import Trainer
from tests.helpers import experiment, moment


@pytest.fixture(scope="module")
def helpers():
    started = WorkerPool()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("loky.cpu_count", lambda: 2)
        started.adjust(runs=30, visitors=30)
    started._started.result(timeout=120)
    yield started
    if started._pool:
        started._pool.shutdown(kill_workers=True)


def helped(helpers, link, epochs):
    run = Run(experiment(link))
    run.helper = helpers.train
    return finish(run.seek(run.experiment.clock.step_at(epochs)))


def assert_same(at, straight):
    assert all(map(torch.equal, at.snapshot.tensors, straight.snapshot.tensors))
    assert (at.step, at.scores, at.run.diverged) == (
        straight.step,
        straight.scores,
        straight.run.diverged,
    )
    assert at.run.curve.until(at.position.epoch) == straight.run.curve


@pytest.mark.parametrize(
    "link",
    [
        "data=spiral&hidden=8,8,8&act=relu",
        "data=iris&opt=adam&norm=batch&dropout=0.2&batch=7",
        "edits=24:w.1.1.1:2,30:batch:7,100:mute.1.2:1,205:lr:0.1&precision=float64",
    ],
)
def test_a_helper_gives_the_same_numbers_to_the_bit(helpers, link, monkeypatch):
    straight = moment(link, 40)
    monkeypatch.setattr(Trainer, "take_step", None)  # none of it may be trained here
    assert_same(helped(helpers, link, 40), straight)


def test_a_run_diverges_at_the_same_epoch(helpers):
    link = "data=slope&hidden=&batch=240&lr=1"
    assert_same(helped(helpers, link, 100), moment(link, 100))


def test_a_run_goes_on_when_its_helper_is_killed(helpers):
    for pid in list(helpers._pool._processes):
        psutil.Process(pid).kill()
    assert_same(helped(helpers, "", 20), moment("", 20))
