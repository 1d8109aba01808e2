import pytest
import torch

from mlpviz.server.core import Server
from mlpviz.training.devices import THREADS

torch.set_num_threads(THREADS)


@pytest.fixture
def backend():
    """A server in this process, without Streamlit."""
    server = Server()
    server.start()
    return server


def pytest_addoption(parser):
    parser.addoption("--walk", type=int, default=26, help="actions in the browser's random walk")
    parser.addoption("--walk-seed", type=int, default=0)
