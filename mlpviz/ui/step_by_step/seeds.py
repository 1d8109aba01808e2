"""A layer is two things: an initializer that makes parameters from a seed, and a function."""

import streamlit as st

from mlpviz.experiment.keys import MAX_SEED
from mlpviz.experiment.link import read_link
from mlpviz.experiment.presets import PRESETS
from mlpviz.experiment.revise import revise
from mlpviz.network.forward import forward
from mlpviz.text import _, language
from mlpviz.training.examples import examples_of
from mlpviz.training.jobs import in_one_go
from mlpviz.training.snapshot import first_snapshot, layers_at
from mlpviz.ui.shell import browser
from mlpviz.ui.step_by_step.matrices import matrix_term
from mlpviz.ui.step_by_step.selection import StepSelection

_MAX_SHOWN = 3


def show_seeds(selection: StepSelection) -> None:
    single_layer = len(selection.worked.layers) == 1
    expander = st.expander(
        _("Where the parameters come from: two seeds"),
        single_layer,
        key=f"seeds-{single_layer}",
        on_change="rerun",
    )
    if not expander.open:
        return
    with expander:
        st.markdown(
            _(
                "A layer is an initializer, which makes parameters from a seed, and a function, which "
                "applies them. The same seed always makes the same parameters; another makes others."
            )
        )
        for index, column in enumerate(st.columns(2, border=True)):
            with column:
                _seed(selection, index)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(
                _("JAX's keys are not PyTorch's seeds, so two of its draws are given as weights:"),
                width="content",
            )
            for name in ("dense-jax-10", "dense-jax-20"):
                if st.button(str(PRESETS[name].label), key=name, size="small"):
                    selection.visitor.open(read_link(PRESETS[name].link))
                    st.rerun()


def _seed(selection: StepSelection, index: int) -> None:
    visitor = selection.visitor
    with st.container(horizontal=True, vertical_alignment="bottom"):
        seed = st.number_input(
            _("Seed"), 0, MAX_SEED, 10 * (index + 1), key=f"seed-{index}", width=140
        )
        changes = {"seed": str(seed), "weights": "", "model": ""}
        st.button(_("Use these"), key=f"use-seed-{index}", on_click=visitor.change, args=(changes,))

    def drawn() -> list[dict[str, object]]:
        experiment, digits = (
            revise(visitor.experiment, changes | {"edits": ""}),
            selection.formulas.digits,
        )
        layers = layers_at(experiment, first_snapshot(experiment))
        outputs = forward(layers, examples_of(experiment, slice(_MAX_SHOWN)).inputs).post
        parts = {
            "W": layers[selection.layer].weight.T,
            "b": layers[selection.layer].bias[None],
            _("output"): outputs,
        }
        return [
            matrix_term(
                name + (" (…)" if max(values.shape) > _MAX_SHOWN else ""),
                values,
                range(len(values))[:_MAX_SHOWN],
                range(values.shape[1])[:_MAX_SHOWN],
                digits,
            )
            for name, values in parts.items()
        ]

    terms = visitor.remember(
        f"seed-{index}",
        lambda: visitor.work(in_one_go(drawn)),
        seed,
        selection.layer,
        selection.formulas.digits,
        language.get(),
    )
    browser.mount("matrices", f"seed-matrices-{index}", {"terms": terms})
