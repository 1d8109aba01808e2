"""The Streamlit app, with the stage's routes beside it."""

from functools import partial
from pathlib import Path

import streamlit as st

from mlpviz.server.core import Server
from mlpviz.ui.shell import hosting, site

server = Server()


def main() -> None:
    site.run(server, Path(__file__).with_name("pages"))


app = st.App(main, routes=hosting.routes(server), lifespan=partial(hosting.serving, server))
