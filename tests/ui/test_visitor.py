"""A saved state stays its visitor's own, whatever is done to it."""

import pytest

from mlpviz.experiment.link import Link, read_link
from mlpviz.training.jobs import finish
from mlpviz.training.sweep import sweep
from mlpviz.ui.shell.visitor import Visitor
from tests.helpers import experiment, moment


@pytest.fixture
def opened():
    """With seed 0's state, which the link would not give."""
    saved = finish(sweep(experiment("lr=0.3"), 1, [0, 120, 240], keep_states=True)).saved(0)
    visitor = Visitor(read_link(""))
    visitor.open(read_link("lr=0.3&seed=1&epoch=10"), saved)
    return visitor


@pytest.mark.parametrize("step", [240, 200])
def test_it_never_reaches_another_visitor_on_the_same_link(opened, step):
    opened.go_to(step)
    opened.set("lr", "0.1")
    opened.set("l2", "0.01")
    opened.moment()
    other = Visitor(Link(opened.experiment, opened.current_view()))
    expected = moment(f"lr=0.3&seed=1&edits={step}:lr:0.1,{step}:l2:0.01", steps=step)
    assert other.moment().scores == expected.scores
    assert other.run.curve.until(8) == expected.run.curve.until(8)


def test_it_outlasts_shedding_and_an_edit(opened):
    before = opened.moment().scores
    opened.shed()
    opened.set("lr", "0.1")
    opened.shed()
    assert opened.moment().scores == before


def test_going_back_from_it_can_be_stopped_on_the_way(opened):
    seeking = opened.run.seek(216)
    for _ in range(80):
        next(seeking)
    opened.go_to(216)
    opened.stop_seeking()
    assert opened.step == 72


def test_a_pasted_link_cannot_turn_a_run_into_a_lesson(opened):
    opened.open(read_link("v=1&lesson=none:1"))
    assert opened.view.lesson == ""
