import pytest

from mlpviz.ui.shell.public_url import public_url


@pytest.mark.parametrize(
    ("url", "listening_on", "expected"),
    [
        ("https://class.example/gates", "127.0.0.1", "https://class.example/gates"),
        ("http://localhost:8501/gates", "127.0.0.1", None),
        ("http://[::1]:8501/gates", "::1", None),
        ("http://app.localhost/gates", "localhost", None),
        ("http://127.0.0.1:8501/gates", "0.0.0.0", "http://192.168.1.7:8501/gates"),
        ("http://0.0.0.0:8501/gates", None, "http://192.168.1.7:8501/gates"),
    ],
)
def test_only_an_address_that_others_can_reach_is_offered(url, listening_on, expected):
    assert public_url(url, "gates", listening_on, lambda: "192.168.1.7") == expected


def test_a_machine_on_no_network_has_none():
    assert public_url("http://localhost:8501", "", "0.0.0.0", lambda: "") is None
