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
