"""The server's side of the stage, without a browser."""

import json

import pytest

from mlpviz.experiment.link import read_link
from mlpviz.ui.playground.request import read_request
from mlpviz.ui.playground.session import StageSession
from mlpviz.ui.shell.visitor import Visitor

IDLE = {"client": "a", "number": 1, "at": 0, "reached": 0, "playing": False, "speed": "normal"}
IDLE |= {"options": {"panel": "network", "hard": False, "histograms": False}}
IDLE |= {"commands": [], "goal": None, "after": None, "sync": False}
IDLE |= {"scenery": "", "run": "", "cue": ""}


def header(packet):
    return json.loads(packet[4 : 4 + int.from_bytes(packet[:4], "little")])


def connected(link=""):
    session = StageSession(visitor := Visitor(read_link(link)))
    names = {key: value for key, value in header(session.push()).items() if key in IDLE}
    return visitor, lambda **more: header(session.answer(read_request(IDLE | names | more)))


def test_a_command_that_is_sent_twice_is_done_once():
    visitor, ask = connected()
    for _ in range(2):
        assert ask(commands=[{"id": 1, "kind": "widen", "layer": 0}])["done"] == 1
    assert visitor.experiment.hidden == (5, 4)


def test_a_setting_changed_in_play_applies_at_the_step_on_screen():
    visitor, ask = connected()
    ask(playing=True, at=24, after=24)
    visitor.set("lr", "0.5")
    assert not visitor.experiment.edits
    assert ask(playing=True, at=72)["scene"]["step"] == 72
    assert visitor.setting("edits") == "72:lr:0.5"


def test_an_edit_after_a_rewind_drops_later_ones_and_undo_returns_them():
    visitor, ask = connected("edits=100:lr:0.5&epoch=10")
    ask(at=48, commands=[{"id": 1, "kind": "bias", "layer": 0, "neuron": 0, "value": "2"}])
    assert visitor.setting("edits") == "48:b.1.1:2"
    visitor.undo()
    assert visitor.setting("edits") == "100:lr:0.5"


@pytest.mark.parametrize(
    "message",
    [
        None,
        "x",
        {},
        IDLE | {"at": -1},
        IDLE | {"speed": "warp"},
        IDLE | {"commands": [3]},
        IDLE | {"goal": {"id": 1, "epoch": 10**9}},
    ],
)
def test_what_the_player_could_not_have_sent_is_ignored(message):
    assert read_request(message) is None


@pytest.mark.parametrize(
    "command",
    [
        {"kind": "weight", "layer": 9, "neuron": 0, "input": 0, "value": 1},
        {"kind": "add-point", "x": "NaN"},
    ],
)
def test_a_bad_command_changes_nothing_and_says_why(command):
    visitor, ask = connected()
    before = visitor.experiment
    ask(commands=[{"id": 1} | command])
    assert (visitor.experiment, len(visitor.errors)) == (before, 1)
