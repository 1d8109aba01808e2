"""The views of "Inside the network"."""

import numpy as np
import streamlit as st

from mlpviz.analysis.comparisons import picture_examples, same_as_negative
from mlpviz.analysis.plane import outputs_for, readings, to_numpy
from mlpviz.analysis.summary import first_outputs
from mlpviz.experiment.view import INSIDE_VIEWS
from mlpviz.figures import layers
from mlpviz.network.activations import ACTIVATIONS
from mlpviz.network.sequential import Module, modules_of, sequential_code
from mlpviz.text import _, percent, short
from mlpviz.training.examples import examples_of
from mlpviz.ui.inside import health
from mlpviz.ui.inside.options import InspectOptions
from mlpviz.ui.shell import browser, widgets
from mlpviz.views import anatomy

_LAYERS_A_PAGE = 3
_MAX_OUTPUT_COLUMNS = 10


def _modules(options: InspectOptions) -> list[Module]:
    moment = options.moment
    return modules_of(moment.layers, moment.experiment.dropout_module_at(moment.step))


def _overview(options: InspectOptions) -> None:
    # A projector has room for one of the two, and a room reads pictures better than a table.
    parts = (_steps, _histograms)
    for part in reversed(parts) if options.page.view.present else parts:
        part(options)


def _steps(options: InspectOptions) -> None:
    side = options.moment.experiment.dataset.image_side
    table = anatomy.steps_table(options.report, _modules(options), side)
    widgets.table(*table, _("The network's steps"), names=2)
    if side and not options.page.view.lesson:
        _picture(options, side)


def _histograms(options: InspectOptions) -> None:
    report = options.report
    depth, first = len(report.layers), 0
    if depth > _LAYERS_A_PAGE + 1:
        label = _(
            "Histograms of {shown} of {depth} layers, from layer", shown=_LAYERS_A_PAGE, depth=depth
        )
        first = widgets.count(label, "first-layer", depth - _LAYERS_A_PAGE + 1, width=300) - 1
    shown = report.layers[first : first + _LAYERS_A_PAGE + (depth == _LAYERS_A_PAGE + 1)]
    with st.container(key="wide-chart"):
        browser.chart(anatomy.layer_histograms(shown), "histograms", _("Histograms for each layer"))


def _picture(options: InspectOptions, side: int) -> None:
    own = options.picture
    pixels = to_numpy(options.moment.experiment.dataset.raw.rows[0] if own is None else own)
    if own is not None and same_as_negative(options.moment, own):
        text = _(
            "With pixels from 0 to 1, {share} of layer 1 is saturated, and the network has stopped "
            "looking: this picture and its negative give the same output.",
            share=percent(options.report.layers[0].saturated),
        )
        st.warning(text)
    left, right = st.columns([1, 4])
    with left:
        browser.chart(
            layers.picture_figure(pixels.reshape(side, side)), "picture", _("The input picture")
        )
    with right:
        browser.chart(layers.vector_figure(pixels), "vector", _("The picture, flattened"))


def _matrices(options: InspectOptions) -> None:
    index = health.choose_layer(options)
    left, right = st.columns(2)
    with left:
        st.markdown(_("**Activations**, one line for each row that goes in"))
        figure = anatomy.activation_heatmap(options.report.layers[index], options.report.rows)
        browser.chart(figure, "activation-matrix", _("Activations by row and neuron"))
    with right:
        st.markdown(_("**Weights**, outputs × inputs, as PyTorch stores them"))
        browser.chart(
            anatomy.weight_heatmap(options.moment.layers[index].weight),
            "weight-matrix",
            _("The weight matrix"),
        )


def _outputs(options: InspectOptions) -> None:
    moment, experiment = options.moment, options.moment.experiment
    dataset, width = experiment.dataset, experiment.architecture.widths[-1]
    if not len(dataset.raw.rows):
        st.info(str(experiment.why_untrainable))
        return
    names = dataset.raw.class_names[-width:] or [str(number + 1) for number in range(width)]
    if options.picture is None:
        row = (
            widgets.count(
                _("Row"), "row", len(dataset.raw.rows), help=_("In the data's own order.")
            )
            - 1
        )
        inputs = examples_of(experiment, slice(row, row + 1), moment.run.device).inputs
    else:
        inputs = picture_examples(moment, options.picture).inputs
    shares = experiment.loss == "cross_entropy"
    values = to_numpy(
        readings(experiment, options.page.work(outputs_for(moment.layers, inputs)))[0]
    )
    if dataset.classes == 2 and shares:  # one output, but two probabilities
        values = np.array([1 - values[0], values[0]])
    titles = (
        _("Class") if dataset.classes else _("Output"),
        _("Probability") if shares else _("Value"),
    )
    browser.chart(
        layers.bars_figure(
            values, dataset.raw.class_names[-len(values) :] or names, titles, shares=shares
        ),
        "outputs",
        titles[1],
    )
    shown = min(width, _MAX_OUTPUT_COLUMNS)
    st.caption(
        _(
            "The first rows' outputs, after {out}. Outputs shown: {shown} of {width}.",
            shown=shown,
            width=width,
            out=ACTIVATIONS[experiment.objective.out].label,
        )
    )
    rows = [
        [number, *(short(value, 6) for value in row[:shown])]
        for number, row in enumerate(first_outputs(moment), start=1)
    ]
    widgets.table(
        [
            _("Row"),
            *(_("Class {name}", name=name) if dataset.classes else name for name in names[:shown]),
        ],
        rows,
        _("Outputs for the first rows"),
    )


def _curves(options: InspectOptions) -> None:
    with st.container(horizontal=True):
        for name in dict.fromkeys(options.moment.experiment.architecture.activations):
            activation = ACTIVATIONS[name]
            with st.container(width=440, border=True, gap="xsmall"):
                st.markdown(f"**{activation.label}**")
                st.latex(rf"f(z) = {activation.formula} \qquad f' = {activation.derivative}")
                if name == "softmax":
                    st.caption(
                        _("Softmax has no single curve: each output depends on all the sums.")
                    )
                else:
                    browser.chart(
                        anatomy.activation_curve(name), f"curve-{name}", str(activation.label)
                    )


def _parameters(options: InspectOptions) -> None:
    modules = _modules(options)
    widgets.table(
        *anatomy.parameters_table(modules), _("The parameters, as PyTorch names them"), names=3
    )
    mode = (
        "model.train()  # model.training is True"
        if options.training
        else "model.eval()  # model.training is False"
    )
    code = f'model = {sequential_code(modules)}\nmodel.to("{options.moment.run.device}")\n{mode}'
    st.code(code, height=300 if len(modules) > 10 else "content")


_VIEWS = {
    "overview": _overview,
    "depth": health.across_depth,
    "epochs": health.over_the_epochs,
    "initializers": health.initializers,
    "matrices": _matrices,
    "outputs": _outputs,
    "curves": _curves,
    "parameters": _parameters,
}


def show_chosen_view(options: InspectOptions) -> None:
    page = options.page
    if page.view.shows("views"):
        choose = widgets.setter("view")
        widgets.buttons(
            _("View"),
            "view",
            INSIDE_VIEWS,
            page.view.view,
            choose,
            label_visibility="collapsed",
            wrap=True,
        )
    _VIEWS[page.view.view](options)
