"""Findings on the page, each with its fix, and what the last fix changed."""

from dataclasses import dataclass

import streamlit as st

from mlpviz.analysis.diagnosis import Diagnosis
from mlpviz.analysis.findings import KINDS, Finding
from mlpviz.analysis.fixes import fix_for
from mlpviz.analysis.layers import Report
from mlpviz.text import Message, _, percent, short
from mlpviz.training.examples import Scores
from mlpviz.ui.shell import browser, widgets
from mlpviz.ui.shell.visitor import Place, Visitor
from mlpviz.ui.shell.widgets import literal
from mlpviz.views import depth


@dataclass(frozen=True)
class BeforeFix:
    """How things stood before a fix. It is shown for as long as the `cue` is the visitor's."""

    cue: str
    finding: Finding
    fix: Message
    report: Report
    scores: Scores


def apply_fix(visitor: Visitor, finding: Finding) -> None:
    moment, diagnosis = visitor.moment(), visitor.diagnosis()
    with visitor.refusing():
        fix = fix_for(finding, moment, diagnosis)
        reached = visitor.reached if fix.experiment == moment.experiment else 0
        visitor.apply(Place(fix.experiment, fix.experiment.clock.step_at(fix.epoch), reached))
        st.session_state["mended"] = BeforeFix(
            visitor.cue, finding, fix.label, diagnosis.report, moment.scores
        )


def show_findings(visitor: Visitor, diagnosis: Diagnosis) -> None:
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
                if not visitor.view.shows("findings"):
                    continue
                st.button(
                    literal(fix_for(finding, visitor.moment(), diagnosis).label),
                    key=f"fix-{finding.kind}",
                    size="small",
                    help=_("Apply this, and compare before and after."),
                    on_click=apply_fix,
                    args=(visitor, finding),
                )
        if not diagnosis.findings:
            with st.container(key="healthy"):
                st.markdown(_("**No findings.** None of the usual faults shows in this network."))
        show_before_and_after(visitor)


def show_before_and_after(visitor: Visitor) -> None:
    before: BeforeFix | None = st.session_state.get("mended")
    if before is None or before.cue != visitor.cue or visitor.playing:
        return
    after, scores = visitor.diagnosis(), visitor.moment().scores
    cleared = all(finding.kind != before.finding.kind for finding in after.findings)
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            kind = KINDS[before.finding.kind]
            outcome = (
                _("“{kind}” is gone.", kind=kind) if cleared else _("“{kind}” remains.", kind=kind)
            )
            st.markdown(
                f"**{_('Before and after')}** · {literal(before.fix)} · {outcome}", width="stretch"
            )
            st.button(
                _("Undo"),
                key="undo-fix",
                size="small",
                on_click=visitor.undo,
                disabled=not visitor.can_undo,
            )
        figures, *plots = st.columns([5, 6, 6])
        with figures:
            columns = zip(
                _vitals(before.report, before.scores), _vitals(after.report, scores), strict=True
            )
            rows = [(name, old, new) for (name, old), (_name, new) in columns]
            widgets.table(["", _("Before"), _("After")], rows, _("Before and after"))
        reports = {_("before"): before.report, _("after"): after.report}
        for column, (name, figure) in zip(plots, depth.compared(reports).items(), strict=False):
            with column:
                browser.chart(figure, f"mended-{name}", figure["layout"]["yaxis"]["title"]["text"])


def _vitals(report: Report, scores: Scores) -> list[tuple[str, str]]:
    layers = report.hidden or report.layers
    return [
        (_("Training loss"), short(scores.train_loss)),
        (_("Test loss"), short(scores.test_loss)),
        (_("Saturated, at worst"), percent(max(layer.saturated for layer in layers))),
        (_("Dead, at worst"), percent(max(layer.dead for layer in layers))),
        (_("Std of the output's sums"), short(report.layers[-1].pre_activations.std, 3)),
    ]
