"""The controls of the current run."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from mlpviz.data.encoding import FEATURES
from mlpviz.data.sources import SOURCES
from mlpviz.experiment import layer_edits
from mlpviz.experiment.link import split_query
from mlpviz.experiment.revise import unused_keys
from mlpviz.text import _, short
from mlpviz.training.devices import present_devices, time_forward
from mlpviz.ui.shell import widgets
from mlpviz.ui.shell.controls import WORDING, control, control_for
from mlpviz.ui.shell.thumbnails import PICTURED, thumbnail
from mlpviz.ui.shell.visitor import Visitor

# Typed rows need the whole width, and a table is set up on the Data page.
_NOT_IN_PAIRS = ("rows", "targets", "table", "header", "decimal", "target", "columns")


def show(visitor: Visitor) -> None:
    with st.sidebar, st.container(gap="xsmall"):
        controls(visitor)


def controls(visitor: Visitor) -> None:
    if visitor.view.controls is not None:
        chosen_controls(visitor)
        st.button(
            _("Show all controls"), type="tertiary", on_click=visitor.set, args=("controls", "all")
        )
        return
    _data(visitor)
    _widths(visitor)
    for key in ("act", "init", "lr"):
        control(visitor, key)
    _drawer(_("More about the data"), "data", partial(_data_options, visitor))
    _drawer(_("Each layer"), "layers", partial(_each_layer, visitor))
    _drawer(_("Training"), "training", partial(_training, visitor))
    _drawer(_("Device"), "device", partial(_device, visitor))


def chosen_controls(visitor: Visitor) -> None:
    """Those that the link shows, as far as this data has them."""
    special = {"data": _data, "hidden": _widths, "features": _features}
    unused = unused_keys(visitor.experiment, {})
    for key in visitor.view.controls or ():
        if key in special:
            special[key](visitor)
        elif key in WORDING and key not in unused:
            control(visitor, key)


def _drawer(label: str, key: str, content: Callable[[], None]) -> None:
    expander = st.expander(label, key=f"drawer-{key}", on_change="rerun", type="compact")
    if expander.open:
        with expander, st.container(gap="xsmall"):
            content()


def _pairs(visitor: Visitor, keys: list[str]) -> None:
    for start in range(0, len(keys), 2):
        with st.container(horizontal=True, gap="xsmall", wrap=False):
            for key in keys[start : start + 2]:
                control(visitor, key)


def _data(visitor: Visitor) -> None:
    current = visitor.experiment.data

    def choose(name: str | None) -> None:
        if name:
            visitor.change({"data": name} | ({"rows": "0,0;1,2;2,1"} if name == "typed" else {}))

    labels = {name: str(source.label) for name, source in SOURCES.items()}
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="bottom", wrap=False):
        label, help_text = map(str, WORDING["data"])
        widgets.select(label, "data", labels, current, choose, help=help_text)
        if visitor.view.controls is None:  # a recipe changes settings that a link may have hidden
            st.button(
                _("Recipe"),
                help=_("Use a network and training settings that fit this data quickly."),
                disabled=not SOURCES[current].recipe,
                on_click=visitor.change,
                args=(split_query(f"{SOURCES[current].recipe}&out=auto&l1=0&l2=0&dropout=0"),),
            )
    pictured = current if current in PICTURED else None
    st.pills(
        _("Data, by picture"),
        PICTURED,
        default=pictured,
        format_func=lambda name: f'![{labels[name]}]({thumbnail(name)} "{labels[name]}")',
        label_visibility="collapsed",
        wrap=True,
        **widgets.bound("thumbnails", pictured, choose),
    )


def _widths(visitor: Visitor) -> None:
    experiment = visitor.experiment
    with st.container(horizontal=True, gap="xxsmall", vertical_alignment="bottom", wrap=False):
        control(visitor, "hidden", placeholder=_("none"))
        st.button(
            "−",
            help=_("Remove the last hidden layer."),
            disabled=not experiment.hidden,
            on_click=lambda: visitor.change(
                layer_edits.without_layer(visitor.experiment, len(visitor.experiment.hidden) - 1)
            ),
        )
        st.button(
            "＋",
            help=_("Add a hidden layer."),
            on_click=lambda: visitor.change(layer_edits.with_another_layer(visitor.experiment)),
        )


def _data_options(visitor: Visitor) -> None:
    experiment = visitor.experiment
    uses = SOURCES[experiment.data].uses
    for key in ("rows", "targets"):
        if key in uses:
            control(visitor, key)
    _pairs(visitor, [*(key for key in uses if key not in _NOT_IN_PAIRS), "scale"])
    _features(visitor)
    if experiment.add or experiment.remove:
        st.button(_("Undo all drawing"), on_click=visitor.change, args=({"add": "", "remove": ""},))


def _features(visitor: Visitor) -> None:
    experiment = visitor.experiment
    if experiment.dataset.columns != 2:
        return
    names = [widgets.literal(name) for name in experiment.dataset.raw.column_names]
    chosen, (label, help_text) = list(experiment.features), map(str, WORDING["features"])
    st.pills(
        label,
        list(FEATURES),
        selection_mode="multi",
        default=chosen,
        format_func=lambda name: FEATURES[name].label.format(*names),
        help=help_text,
        wrap=True,
        **widgets.bound("features", chosen, lambda new: visitor.set("features", ",".join(new))),
    )


def _each_layer(visitor: Visitor) -> None:
    experiment = visitor.experiment
    depth = experiment.architecture.depth
    help_text = _("The layer to set. The last is the output layer.")
    layer = widgets.count(_("Layer"), "edited-layer", depth, help=help_text, width="stretch") - 1

    def commit(key: str, text: str) -> None:
        visitor.change(layer_edits.with_layer_value(visitor.experiment, key, layer, text))

    if layer == depth - 1:
        control(visitor, "out")
    for key in layer_edits.LAYER_KEYS:
        if layer >= len(values := layer_edits.layer_values(experiment, key)):
            continue
        if key == "hidden":
            help_text = _("The number of neurons in this layer.")
            widgets.field(
                _("Width"), "layer-width", values[layer], partial(commit, key), help=help_text
            )
        else:
            control_for(key, f"layer-{key}", values[layer], partial(commit, key))


def _training(visitor: Visitor) -> None:
    control(visitor, "loss")
    _pairs(visitor, ["opt", "batch", "l1", "l2", "dropout", "seed", "freeze", "precision"])
    control(visitor, "norm")
    control(visitor, "stop")


def _device(visitor: Visitor) -> None:
    widgets.select(
        _("Run the network on"),
        "device",
        {"auto": _("Auto")} | {name: name.upper() for name in present_devices()},
        visitor.device_choice,
        visitor.move_to,
        help=_("Auto keeps small networks on the CPU, where they are faster."),
    )
    if len(present_devices()) == 1:
        st.caption(_("This machine has no GPU that PyTorch can use."))
    if not visitor.playing:
        st.caption(whereabouts(visitor))


def whereabouts(visitor: Visitor) -> str:
    seconds = visitor.measured("timing", time_forward)
    return _(
        "The network is on the {device}. A forward pass of {rows:,} rows took {time} ms.",
        device=visitor.run.device.upper(),
        rows=len(visitor.run.sample),
        time=short(1000 * seconds, 2),
    )
