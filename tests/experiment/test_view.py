import pytest

from mlpviz.experiment.link import read_link, write_link


@pytest.mark.parametrize(
    "query",
    [
        "variants=lr=0.3|act=relu,tanh;init=normal:0.1|hidden=&fork=3&until=9&at=0",
        "compare=sweep&sweep=init&values=pytorch,normal:1&repeats=5&success=loss:0.1&ran=1",
        "controls=lr,act&present=1&lang=zh&walk=3",
        "controls=none",
    ],
)
def test_a_view_survives_its_link(query):
    link = read_link(query).checked()
    assert link.view != read_link("").view
    assert read_link(write_link(link.experiment, link.view)).checked().view == link.view


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("variants=data=circle", "variants: “data” is not one of hidden"),
        ("variants=lr", "not a change such as lr=0.3"),
        ("variants=lr=fast", "variants: “fast” is not a number"),
        ("variants=lr=1|lr=2|lr=3|lr=4", "at most 3 variants"),
        ("seeds=201", "from 1 to 200"),
        ("success=accuracy:95", "from 0 to 1"),
        ("controls=colour", "controls: “colour” is not one of"),
    ],
)
def test_a_bad_view_key_is_named(query, words):
    (error,) = read_link(query).errors
    assert words in str(error)


def test_tensorflow_playgrounds_hidden_controls_stay_hidden():
    view = read_link("https://playground.tensorflow.org/#learningRate_hide=true").checked().view
    assert (view.shows("lr"), view.shows("act")) == (False, True)
