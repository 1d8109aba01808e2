"""Many seeds of the current run, and of each value of one setting."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mlpviz.analysis import seed_stats
from mlpviz.experiment import comparison, limits
from mlpviz.experiment.comparison import SWEPT, Success
from mlpviz.experiment.link import Link
from mlpviz.experiment.values import cleaned, real, write_list
from mlpviz.files.exports import seeds_csv
from mlpviz.server.shared import JobCost
from mlpviz.text import _, exact, language, percent, sentences, short
from mlpviz.training.devices import choose_device
from mlpviz.training.jobs import Job
from mlpviz.training.sweep import Outcome, sweep
from mlpviz.ui.compare.studies import count, study
from mlpviz.ui.shell import browser, visits, widgets
from mlpviz.ui.shell.visitor import Visitor
from mlpviz.views import seeds as seed_views


def _success(visitor: Visitor) -> Success:
    usual = visitor.remember("success", lambda: seed_stats.usual_success(visitor.experiment))
    chosen = visitor.view.success
    return chosen if chosen and chosen.measure in ("loss", usual.measure) else usual


def _choose(visitor: Visitor, seeds_key: str) -> None:
    if visitor.view.shows("views"):
        _choose_counts(visitor, seeds_key)
    if not visitor.view.ran:
        st.button(_("Run"), type="primary", on_click=visitor.set, args=("ran", "1"))


def _choose_counts(visitor: Visitor, seeds_key: str) -> None:
    most = limits.MAX_SEEDS_SHOWN
    count(
        visitor,
        seeds_key,
        _("Seeds"),
        _("Seeds from 0 up: each has its own weights and batches."),
        1,
        most,
    )
    count(visitor, "until", _("To epoch"), _("How far to train."), 1, limits.MAX_EPOCHS)
    success = _success(visitor)
    share = success.measure == "accuracy"

    def commit(text: str) -> None:
        with visitor.refusing():
            if share:
                text = exact(round(real(0, 100)(cleaned(text).removesuffix("%")) / 100, 9))
            visitor.set("success", f"{success.measure}:{text}")

    widgets.field(
        _("Success, % right") if share else _("Success, loss"),
        "success",
        exact(round(100 * success.limit, 7) if share else success.limit),
        commit,
        width=130,
        help=_("What a seed must reach, on the test rows if there are any."),
    )


def _criterion(visitor: Visitor, epoch: int) -> str:
    success = _success(visitor)
    rows = _("test rows") if len(visitor.experiment.dataset.test) else _("training rows")
    if success == Success("accuracy", 1):
        return _("Success is all {rows} right at epoch {epoch:,}.", rows=rows, epoch=epoch)
    if success.measure == "accuracy":
        return _(
            "Success is at least {share} of the {rows} right at epoch {epoch:,}.",
            share=percent(success.limit),
            rows=rows,
            epoch=epoch,
        )
    return _(
        "Success is a loss of at most {loss} on the {rows} at epoch {epoch:,}.",
        loss=short(success.limit),
        rows=rows,
        epoch=epoch,
    )


def _download(content: bytes, name: str) -> None:
    st.download_button(
        _("Download CSV"), content, name, on_click="ignore", icon=":material/download:"
    )


def show_seeds(visitor: Visitor, settings: DeltaGenerator) -> None:
    with settings:
        _choose(visitor, "seeds")
    if not visitor.view.ran:
        st.markdown(
            _(
                "**One run proves little.** Press Run to train the current network from many seeds "
                "at once, and see how many of them succeed."
            )
        )
        return
    outcome, success = _many_seeds(visitor), _success(visitor)
    with settings:
        _download(seeds_csv({"": outcome}, success), "seeds.csv")
    left, right = st.columns([2, 3], gap="medium", vertical_alignment="center")
    with left:
        _share(visitor, outcome, success)
    with right:
        browser.chart(
            seed_views.loss_bands(outcome), "bands", _("Loss over the epochs, across seeds")
        )
    pictures = visitor.remember(
        "gallery", lambda: visitor.work(seed_views.pictures(outcome)), outcome, language.get()
    )
    opening = "" if visitor.view.lesson else _("Choose one to open it in Playground.")
    st.caption(sentences(pictures["about"], opening))
    tiles = pictures | {"verdicts": seed_views.verdicts(outcome, success), "label": _("Seeds")}
    seed = browser.mount("gallery", "gallery", tiles)
    if opening and isinstance(seed, int) and seed in range(len(outcome)):
        _open(visitor, outcome, seed)


def _many_seeds(visitor: Visitor) -> Outcome:
    experiment, view = replace(visitor.experiment, seed=0), visitor.view
    limits.check_kept_seeds(experiment, view.seeds)
    device = choose_device(visitor.device_choice, experiment, view.seeds)

    def start(publish: Callable[[Outcome], None]) -> Job[Outcome]:
        steps = [experiment.clock.step_at(epoch) for epoch in seed_stats.spaced_epochs(view.until)]
        return sweep(experiment, view.seeds, steps, device, keep_states=True, publish=publish)

    def settle(outcome: Outcome | None) -> bool:
        visitor.view = replace(view, ran=False)
        if outcome and outcome.epochs[-1]:
            visitor.view = replace(view, seeds=len(outcome), until=outcome.epochs[-1])
        return visitor.view.ran

    return study(
        visitor,
        lambda: (experiment, device, visitor.view.seeds, visitor.view.until, visitor.view.ran),
        start,
        settle,
        JobCost(True, limits.sweep_bytes(experiment) + view.seeds * limits.state_bytes(experiment)),
    )


def _share(visitor: Visitor, outcome: Outcome, success: Success) -> None:
    hits = int(seed_stats.succeeded(outcome, success).sum())
    low, high = seed_stats.wilson_interval(hits, len(outcome))
    headline = _("{hits} of {seeds} seeds succeed", hits=hits, seeds=len(outcome))
    st.html(f'<p class="mv-headline" role="status">{headline}</p>')
    text = _(
        "That is **{share}**. Over all possible seeds it is likely between {low} and {high} "
        "(Wilson's 95% interval).",
        share=percent(hits / len(outcome)),
        low=percent(low),
        high=percent(high),
    )
    lost = _("Seeds that diverged: **{count}**.", count=outcome.diverged) * bool(outcome.diverged)
    st.markdown(sentences(text, _criterion(visitor, outcome.epochs[-1]), lost))
    text = _(
        "Lines are medians over the seeds, and bands run from the 10th to the 90th percentile."
    )
    st.caption(sentences(text, _given_weights(outcome)))


def _given_weights(outcome: Outcome) -> str:
    if outcome.experiment.weights or outcome.experiment.model:
        return _("The starting weights are given, so seeds differ only in their batches.")
    return ""


def _open(visitor: Visitor, outcome: Outcome, seed: int) -> None:
    view = replace(visitor.view, epoch=outcome.epochs[-1], step=0)
    diverged = outcome.scores_of(seed).train_loss is None  # then its last finite epoch says more
    link = Link(replace(outcome.experiment, seed=seed), view)
    visits.open_link(link, "playground", None if diverged else outcome.saved(seed))


def show_sweep(visitor: Visitor, settings: DeltaGenerator) -> None:
    view, swept = visitor.view, SWEPT[visitor.view.sweep]

    def choose_setting(name: str) -> None:
        visitor.view = replace(visitor.view, sweep=name, values=(), ran=False)

    with settings:
        labels = {name: one.label for name, one in SWEPT.items()}
        widgets.select(
            _("Setting"),
            "sweep",
            labels,
            view.sweep,
            choose_setting,
            width=150,
            help=_("The one thing to vary."),
        )
        widgets.field(
            _("Values"),
            "values",
            write_list(view.values) or swept.usual,
            partial(visitor.set, "values"),
            help=_("The values to try, with commas between them."),
        )
    buttons = st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall")
    with buttons:
        _choose(visitor, "repeats")
    if not view.ran:
        st.markdown(
            _(
                "**Was it the setting, or luck?** Press Run to train each value from the same "
                "seeds, with all else as in the current run."
            )
        )
        return
    outcomes, success = _swept(visitor), _success(visitor)
    with buttons:
        _download(seeds_csv(outcomes, success, view.sweep), f"sweep-{view.sweep}.csv")
    figures = seed_views.sweep_figures(view.sweep, outcomes, success)
    for index, column in enumerate(st.columns(2)):
        with column:
            browser.chart(
                figures[index], f"sweep-{index}", figures[index]["layout"]["yaxis"]["title"]["text"]
            )
    text = _("Losses are medians, with the 10th to 90th percentile. Shares have a 95% interval.")
    notes = [text, _criterion(visitor, view.until)]
    notes += [_("The run's edits are left out.")] * bool(visitor.experiment.edits)
    st.caption(sentences(*notes, _given_weights(next(iter(outcomes.values())))))
    widgets.table(*seed_views.sweep_table(view.sweep, outcomes, success), _("The sweep's results"))


def _swept(visitor: Visitor) -> dict[str, Outcome]:
    base, view = replace(visitor.experiment, seed=0), visitor.view
    experiments = comparison.swept_experiments(base, view.sweep, view.values)

    def settle(outcomes: dict[str, Outcome] | None) -> bool:
        visitor.view = (
            replace(view, values=tuple(outcomes)) if outcomes else replace(view, ran=False)
        )
        return visitor.view.ran

    def plan() -> tuple[object, ...]:
        now = visitor.view
        return (base, visitor.device_choice, now.sweep, now.values, now.repeats, now.until, now.ran)

    start = partial(
        seed_stats.sweep_values, experiments, view.repeats, view.until, visitor.device_choice
    )
    return study(
        visitor,
        plan,
        start,
        settle,
        JobCost(True, max(map(limits.sweep_bytes, experiments.values()))),
    )
