"""Findings on the page, each with its fix, and what the last fix changed."""

from dataclasses import replace
from functools import partial

import streamlit as st

from mlpviz.analysis.diagnosis import Diagnosis
from mlpviz.analysis.findings import KINDS
from mlpviz.analysis.fixes import fix_for
from mlpviz.analysis.layers import Report
from mlpviz.server.core import cost_of
from mlpviz.state import actions
from mlpviz.text import _, percent, short
from mlpviz.training.examples import Scores
from mlpviz.ui.shell import browser, widgets
from mlpviz.ui.shell.page import Page
from mlpviz.ui.shell.widgets import literal
from mlpviz.views import depth


def show_findings(page: Page, diagnosis: Diagnosis) -> None:
    with st.container(gap="xsmall"):
        for finding in diagnosis.findings:
            with st.container(
                horizontal=True,
                wrap=False,
                vertical_alignment="center",
                key=f"finding-{finding.kind}",
            ):
                text = _("**{kind}.** {text}", kind=KINDS[finding.kind], text=literal(finding.text))
                st.markdown(text, width="stretch")
                if not page.view.shows("findings"):
                    continue
                fix = fix_for(finding, page.moment(), diagnosis)
                bare = replace(fix, experiment=replace(fix.experiment))  # without its data
                widgets.button(
                    literal(fix.label),
                    actions.unless_moved,
                    page.state.revision,
                    partial(actions.apply_fix, kind=finding.kind, fix=bare),
                    name=f"fix-{finding.kind}",
                    size="small",
                    help=_("Apply this, and compare before and after."),
                )
        if not diagnosis.findings:
            with st.container(key="healthy"):
                st.markdown(_("**No findings.** None of the usual faults shows in this network."))
        show_before_and_after(page)


def show_before_and_after(page: Page) -> None:
    state = page.state
    if state.fix is None or state.playing:
        return
    after, scores = page.diagnosis(), page.moment().scores
    run = page.server.run(place := state.work.undo[-1], state.device)
    moment = page.outcome(page.server.moment(run, place.step), cost_of(run.experiment))
    before = page.outcome(page.server.diagnosis(moment), cost_of(run.experiment))
    cleared = all(finding.kind != state.fix.kind for finding in after.findings)
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            kind = KINDS[state.fix.kind]
            outcome = (
                _("“{kind}” is gone.", kind=kind) if cleared else _("“{kind}” remains.", kind=kind)
            )
            st.markdown(
                f"**{_('Before and after')}** · {literal(state.fix.label)} · {outcome}",
                width="stretch",
            )
            widgets.button(_("Undo"), actions.undo, size="small")
        figures, *plots = st.columns([5, 6, 6])
        with figures:
            columns = zip(
                _vitals(before.report, moment.scores), _vitals(after.report, scores), strict=True
            )
            rows = [(name, old, new) for (name, old), (_name, new) in columns]
            widgets.table(["", _("Before"), _("After")], rows, _("Before and after"))
        reports = {_("before"): before.report, _("after"): after.report}
        for column, (name, figure) in zip(plots, depth.compared(reports).items(), strict=False):
            with column:
                browser.chart(figure, f"fixed-{name}", figure["layout"]["yaxis"]["title"]["text"])


def _vitals(report: Report, scores: Scores) -> list[tuple[str, str]]:
    layers = report.hidden or report.layers
    return [
        (_("Training loss"), short(scores.train_loss)),
        (_("Test loss"), short(scores.test_loss)),
        (_("Saturated, at worst"), percent(max(layer.saturated for layer in layers))),
        (_("Dead, at worst"), percent(max(layer.dead for layer in layers))),
        (_("Std of the output's sums"), short(report.layers[-1].pre_activations.std, 3)),
    ]
