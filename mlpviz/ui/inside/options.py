"""What is measured: the epoch, the mode, and the rows or the picture that go in."""

from dataclasses import dataclass

import streamlit as st
from torch import Tensor

from mlpviz.analysis.comparisons import picture_examples
from mlpviz.analysis.layers import Report, measure_layers
from mlpviz.data.pictures import bundled_digits, read_picture
from mlpviz.experiment.limits import MAX_EPOCHS
from mlpviz.lazy import lazy
from mlpviz.text import InputError, _
from mlpviz.training.jobs import Job
from mlpviz.training.run import Moment
from mlpviz.training.trainer import dropout_masks
from mlpviz.ui.shell import widgets
from mlpviz.ui.shell.visitor import Visitor


@dataclass(frozen=True, eq=False)
class InspectOptions:
    """With a `picture`, that one row goes in instead of the sample of training rows."""

    visitor: Visitor
    moment: Moment
    training: bool
    picture: Tensor | None

    @lazy
    def report(self) -> Report:
        experiment = self.moment.experiment
        dropping = self.training and experiment.setting_at("dropout", self.moment.step) > 0
        as_diagnosed = self.training or "batch" not in experiment.architecture.norms
        if self.picture is None and as_diagnosed and not dropping:
            return self.visitor.diagnosis().report
        picture = None if self.picture is None else self.picture.numpy().tobytes()
        return self.visitor.measured("specimen", self._measure, self.training, picture)

    def _measure(self, moment: Moment) -> Job[Report]:
        rows = moment.run.sample if self.picture is None else picture_examples(moment, self.picture)
        masks = dropout_masks(moment.experiment, moment.step, len(rows)) if self.training else []
        return measure_layers(
            moment.layers,
            moment.experiment.objective,
            rows,
            batch_statistics=self.training,
            dropout_masks=[mask.to(moment.run.device) for mask in masks],
        )


def epoch_control(visitor: Visitor) -> None:
    epoch = visitor.current_view().epoch
    st.number_input(
        _("Epoch"),
        0,
        max(epoch, MAX_EPOCHS),
        epoch,
        width=130,
        disabled=visitor.experiment.why_untrainable is not None,
        help=_("The point of training to look at. Playground moves with it."),
        **widgets.bound(
            "epoch", epoch, lambda new: visitor.go_to(visitor.experiment.clock.step_at(new or 0))
        ),
    )


def choose_options(visitor: Visitor) -> InspectOptions:
    moment, experiment = visitor.moment(), visitor.experiment
    normed = "batch" in experiment.architecture.norms
    with st.container(horizontal=True, vertical_alignment="bottom"):
        training, picture = normed, None
        if not visitor.view.lesson:
            epoch_control(visitor)
        if visitor.view.shows("views"):
            training = widgets.choose(
                _("Mode"),
                f"mode-{normed}",
                {False: _("Evaluation"), True: _("Training")},
                default=normed,
                help=_("In training mode dropout is on, and BatchNorm uses the rows in hand."),
            )
            picture = _choose_picture(visitor)
        steps = moment.position.steps
        past = _("{steps} steps past that epoch. ", steps=steps) if steps else ""
        rows = _(
            "Measured on {count:,} of {all:,} training rows.",
            count=len(moment.run.sample),
            all=len(moment.run.train),
        )
        measured = (
            rows
            if picture is None
            else _("Measured on this one picture; the findings, on the data.")
        )
        st.caption(past + measured, width="stretch")
    return InspectOptions(visitor, moment, training, picture)


def _choose_picture(visitor: Visitor) -> Tensor | None:
    """Noise in the shape of an image can be swapped for a real one."""
    side = visitor.experiment.dataset.image_side
    if not side or visitor.experiment.data not in ("normal", "uniform"):
        return None
    options = {"noise": _("Noise"), "digit": _("Digit"), "upload": _("My picture")}
    source = widgets.choose(_("Input"), "picture", options, help=_("What goes into the network."))
    if source == "digit":
        digit = widgets.choices().get("digit", 3)
        widgets.select(
            _("Digit"), "digit", dict(enumerate(range(10))), digit, widgets.keep("digit"), width=70
        )
        return bundled_digits(side)[digit]
    if source == "upload":
        upload = st.file_uploader(
            _("Picture"),
            ["png", "jpg", "jpeg", "gif", "bmp", "webp"],
            max_upload_size=20,
            width=300,
            label_visibility="collapsed",
        )
        if upload:
            try:
                return visitor.remember(
                    "picture",
                    lambda: read_picture(upload.getvalue(), upload.name, side),
                    upload.file_id,
                    side,
                )
            except InputError as error:
                st.error(widgets.literal(error))
    return None
