"""A run and up to three variants of it, on one timeline."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mlpviz.experiment import comparison
from mlpviz.experiment.comparison import Changes
from mlpviz.experiment.keys import LIVE_SETTINGS, SETTINGS
from mlpviz.experiment.limits import MAX_EPOCHS
from mlpviz.experiment.link import Link
from mlpviz.experiment.revise import revise
from mlpviz.experiment.settings import Experiment
from mlpviz.experiment.values import write_positions
from mlpviz.experiment.view import View
from mlpviz.figures.spread import VARIANT_COLOURS
from mlpviz.figures.words import in_words
from mlpviz.server.shared import JobCost, cost_of
from mlpviz.text import Message, _, exact, language, sentences
from mlpviz.training.forks import Fork, starting_from
from mlpviz.training.run import Run
from mlpviz.ui.compare.studies import count, study
from mlpviz.ui.shell import browser, visits
from mlpviz.ui.shell.controls import WORDING, control_for, value_label
from mlpviz.ui.shell.visitor import Visitor
from mlpviz.ui.shell.wire import pack
from mlpviz.views.variants import LETTERS, VariantFrames, loss_figures, variant_frames


def _variants(visitor: Visitor) -> tuple[Changes, ...]:
    return visitor.view.variants or (comparison.suggested_variant(visitor.experiment),)


def _set_variants(visitor: Visitor, variants: tuple[Changes, ...]) -> None:
    visitor.set("variants", comparison.write_variants(variants))


def _text_at(experiment: Experiment, key: str, epoch: int) -> str:
    if key in LIVE_SETTINGS:
        return exact(experiment.setting_at(key, experiment.clock.step_at(epoch)))
    return SETTINGS[key].write(getattr(experiment, key))


def show(visitor: Visitor, settings: DeltaGenerator) -> None:
    if (view := visitor.view).until <= view.fork:
        fork = min(view.fork, MAX_EPOCHS - 1)
        visitor.view = replace(view, fork=fork, until=min(MAX_EPOCHS, fork + View.until))
    if view.shows("views"):
        with settings:
            _choose(visitor)

    def plan() -> tuple[object, ...]:
        view = visitor.view
        return (visitor.run, _variants(visitor), view.fork, view.until, language.get())

    def settle(reel: VariantFrames | None) -> bool:
        view, clock = visitor.view, visitor.experiment.clock
        if reel and reel.epochs[-1] > view.fork:
            visitor.view = replace(view, until=reel.epochs[-1])
            return True
        fork = clock.position(visitor.run.reached_towards(clock.step_at(view.fork))).epoch
        visitor.view = replace(view, fork=fork, until=fork + 1)
        return False

    view = visitor.view
    run, load = _trunk_and_load(visitor)
    start = partial(variant_frames, run, _variants(visitor), view.fork, view.until)
    reel = study(visitor, plan, start, settle, load)
    packet = visitor.remember("reel", lambda: pack(_content(visitor, reel)), reel)
    if event := browser.mount("reel", "reel", packet):
        _take(visitor, reel, event, load)
    notes = [
        _("All have the same data and, unless its seed or batch size differs, the same batches.")
    ]
    if reel.forks[0].run.experiment != visitor.experiment:
        notes.append(_("The run's edits after the fork are left out of all."))
    if len({one.run.experiment.loss for one in reel.forks}) > 1:
        notes.append(_("Different losses are on different scales: compare the accuracies."))
    st.caption(sentences(*notes))


def _trunk_and_load(visitor: Visitor) -> tuple[Run, JobCost]:
    """A run belongs to one queue, so beside a much larger variant a copy of it stands in."""
    run = visitor.run

    def measure() -> JobCost:
        variants = [revise(run.experiment, dict(changes)) for changes in _variants(visitor)]
        loads = [cost_of(one) for one in (run.experiment, *variants)]
        return JobCost(any(load.heavy for load in loads), sum(load.size for load in loads))

    load = visitor.remember("variants-load", measure, _variants(visitor))
    if load.heavy != cost_of(run.experiment).heavy:
        run = Run(run.experiment, run.device, saved=run.saved)
    return run, load


def _choose(visitor: Visitor) -> None:
    view, variants, epoch = visitor.view, _variants(visitor), visitor.current_view().epoch
    count(
        visitor,
        "fork",
        _("Fork at epoch"),
        _("Until then, all are the current run."),
        0,
        MAX_EPOCHS,
    )
    count(visitor, "until", _("To epoch"), _("How far to train."), 1, MAX_EPOCHS)
    if epoch and epoch != view.fork:

        def fork_here() -> None:
            until = min(MAX_EPOCHS, epoch + max(1, view.until - view.fork))
            visitor.view = replace(visitor.view, fork=epoch, until=until)

        st.button(
            _("Fork at {epoch:,}", epoch=epoch),
            on_click=fork_here,
            help=_("Where the current run stands."),
        )
    for index in range(len(variants)):
        label = _("Change {letter}", letter=LETTERS[index + 1])
        popover = st.popover(label, on_change="rerun", key=f"variant-{index}")
        if popover.open:
            with popover, st.container(gap="xsmall", width=340):
                _edit(visitor, index)
    if len(variants) < comparison.MAX_VARIANTS:
        more = (*variants, comparison.suggested_variant(visitor.experiment, variants))
        st.button(_("Add a variant"), on_click=_set_variants, args=(visitor, more))


def _edit(visitor: Visitor, index: int) -> None:
    variants = _variants(visitor)
    changes = dict(variants[index])

    def commit(key: str, text: str) -> None:
        with visitor.refusing():
            ((new,),) = comparison.read_variants(
                f"{key}={text.replace(';', ',').replace('|', ',')}"
            )
            kept = {
                name: value
                for name, value in (dict(_variants(visitor)[index]) | dict([new])).items()
                if value != _text_at(visitor.experiment, name, visitor.view.fork)
            }
            changed = tuple(kept.items()) or (new,)
            _set_variants(visitor, (*variants[:index], changed, *variants[index + 1 :]))

    keys = [
        key for key in comparison.VARIED if key != "init" or not visitor.view.fork or key in changes
    ]
    for pair in [keys[at : at + 2] for at in range(0, 10, 2)] + [[key] for key in keys[10:]]:
        with st.container(horizontal=True, gap="xsmall", wrap=False):
            for key in pair:
                text = changes.get(key, _text_at(visitor.experiment, key, visitor.view.fork))
                control_for(key, f"variant-{index}-{key}", text, partial(commit, key))
    st.button(
        _("Remove this variant"),
        key=f"remove-variant-{index}",
        disabled=len(variants) == 1,
        on_click=_set_variants,
        args=(visitor, (*variants[:index], *variants[index + 1 :])),
    )


def _differences(reel: VariantFrames) -> list[str]:
    """What each variant does otherwise, and for the trunk what it does instead."""
    texts = [
        {
            key: _text_at(one.run.experiment, key, reel.fork_epoch)
            for key in (*comparison.VARIED, "bias")
        }
        for one in reel.forks
    ]
    keys = [[key for key, text in own.items() if text != texts[0][key]] for own in texts]
    keys[0] = [key for key in texts[0] if any(key in own for own in keys)]
    return [
        " · ".join(f"{WORDING[key][0]} {value_label(key, own[key])}" for key in named)
        or _("Nothing differs")
        for own, named in zip(texts, keys, strict=True)
    ]


def _origin(one: Fork) -> str:
    if len(one.shared) == one.run.experiment.architecture.depth:
        text = _("From A's weights")
    elif one.shared:
        text = _("From A's weights in layers {layers}", layers=write_positions(one.shared))
    else:
        text = _("From weights of its own")
    restarted = (
        one.run.experiment.optimizer_start
        and one.run.saved
        and one.run.saved.snapshot.optimizer_state
    )
    return text + (_(", with a fresh optimizer") if restarted else "")


def _content(visitor: Visitor, reel: VariantFrames) -> dict[str, Any]:
    origins = [_("The original"), *map(_origin, reel.forks[1:])]
    at = reel.epochs[-1] if visitor.view.at is None else visitor.view.at
    return {
        "panels": [
            {"letter": letter, "colour": colour, "title": title, "origin": origin}
            for letter, colour, title, origin in zip(
                LETTERS, VARIANT_COLOURS, _differences(reel), origins, strict=False
            )
        ],
        "backdrop": reel.backdrop,
        "legend": reel.legend,
        "epochs": reel.epochs,
        "frames": reel.frames,
        "at": min(range(len(reel.epochs)), key=lambda index: abs(reel.epochs[index] - at)),
        "curves": [figure | {"words": in_words(figure)} for figure in loss_figures(reel)],
        "words": {
            "play": _("Play"),
            "pause": _("Pause"),
            "epoch": _("Epoch"),
            "timeline": _("Timeline"),
            "open": _("Open in Playground"),
        },
    }


def _take(visitor: Visitor, reel: VariantFrames, event: Any, load: JobCost) -> None:
    """The timeline was let go at an epoch, or a variant is to be opened there."""
    match event:
        case {"epoch": int(epoch), "open": int(index)} if epoch in reel.epochs and index in range(
            len(reel.forks)
        ):
            _open(visitor, reel.fork_at(index, epoch), LETTERS[index], epoch, load)
        case {"epoch": int(epoch)} if epoch in reel.epochs:
            visitor.view = replace(visitor.view, at=None if epoch == reel.epochs[-1] else epoch)


def _open(visitor: Visitor, one: Fork, letter: str, epoch: int, load: JobCost) -> None:
    experiment = one.run.experiment
    link = Link(experiment, replace(visitor.view, epoch=epoch, step=0))
    if one.grafted:
        moment = visitor.work(one.run.seek(link.step), load=load)
        note = Message(
            "This is a new run that starts from the weights of variant {letter} at epoch {epoch:,}.",
            letter=letter,
            epoch=moment.position.epoch,
        )
        link = Link(starting_from(moment, letter), replace(link.view, epoch=0), notes=[note])
    visits.open_link(link, "playground", None if one.grafted else one.run.saved)
