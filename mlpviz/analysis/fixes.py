"""A fix for each finding: settings to change, and the epoch at which to look again."""

from collections.abc import Callable
from dataclasses import dataclass

from mlpviz.analysis.diagnosis import Diagnosis, best_epoch
from mlpviz.analysis.findings import Finding, layer_findings
from mlpviz.experiment.revise import as_text, revise
from mlpviz.experiment.settings import Experiment, per_layer
from mlpviz.experiment.values import collapsed, write_list
from mlpviz.network.activations import ACTIVATIONS
from mlpviz.network.optimizers import OPTIMIZERS
from mlpviz.text import Message, _, exact
from mlpviz.training.run import Moment

Changes = dict[str, str]


@dataclass(frozen=True)
class Fix:
    label: Message
    experiment: Experiment
    epoch: int


def fix_for(finding: Finding, moment: Moment, diagnosis: Diagnosis) -> Fix:
    experiment, epoch = moment.experiment, moment.position.epoch
    if finding.kind == "overfitting":
        best = best_epoch(moment)
        return Fix(Message("Stop early, at epoch {epoch:,}", epoch=best), experiment, best)
    # A fix starts again with the settings now in force, and without hand-made weights.
    changes = {"edits": "", "lr": exact(experiment.setting_at("lr", moment.step))}
    fixed = revise(experiment, changes | _REMEDIES[finding.kind](moment, diagnosis))
    if fixed == experiment:
        fixed = revise(experiment, _last_resort(finding.kind, experiment))
    before, after = as_text(experiment), as_text(fixed)
    news = [f"{key}={text}" for key, text in after.items() if before.get(key) != text]
    label = Message("Start again without the edits")
    if news:
        label = Message("Fix: {changes}", changes=", ".join(map(_shortened, news)))
    return Fix(label, fixed, epoch + (finding.kind == "diverged"))


def _shortened(change: str) -> str:
    """A list for each layer is too long for a button."""
    key, _equals, text = change.partition("=")
    return _("{key} to suit each layer", key=key) if "," in text else change


def _swapped(experiment: Experiment, swaps: dict[str, str]) -> tuple[str, ...]:
    return tuple(
        swaps.get(name, name) for name in per_layer(experiment.act, len(experiment.hidden))
    )


def _suited(experiment: Experiment, swaps: dict[str, str] | None = None) -> Changes:
    """The hidden activations after `swaps`, each with the initializer that suits it."""
    hidden = _swapped(experiment, swaps or {})
    inits = collapsed(ACTIVATIONS[name].suits for name in hidden) or ("xavier_normal",)
    changes = {"init": write_list(inits if len(inits) == 1 else (*inits, "xavier_normal"))}
    return changes | {"bias": "0"} | ({"act": write_list(hidden)} if hidden else {})


def _calmer(moment: Moment, diagnosis: Diagnosis) -> Changes:
    """Inputs of about unit size, and no more than the optimizer's usual learning rate."""
    experiment, changes = moment.experiment, {}
    if diagnosis.report.inputs.rms > 4:
        changes["scale"] = "standard"
    for penalty in ("l1", "l2"):
        if moment.step and getattr(experiment, penalty) > 0.01:  # enough to crush the weights
            changes[penalty] = "0"
    usual = OPTIMIZERS[experiment.opt].usual_lr
    if moment.step and experiment.setting_at("lr", moment.step) > usual:
        changes["lr"] = exact(usual)
    return changes


def _fresh_weights(moment: Moment, diagnosis: Diagnosis) -> Changes:
    return _suited(moment.experiment) | _calmer(moment, diagnosis)


def _steeper(moment: Moment, diagnosis: Diagnosis) -> Changes:
    # A sigmoid's slope is at most 1/4, which no initializer makes up for in a stack.
    return _suited(moment.experiment, {"sigmoid": "tanh", "softplus": "relu"}) | _calmer(
        moment, diagnosis
    )


def _slower(moment: Moment, diagnosis: Diagnosis) -> Changes:
    experiment = moment.experiment
    if any(edit.place and abs(edit.value) > 1e3 for edit in experiment.edits):
        return {}
    lr = min(experiment.setting_at("lr", moment.step) / 10, OPTIMIZERS[experiment.opt].usual_lr)
    changes = _calmer(moment, diagnosis) | {"lr": exact(float(f"{lr:.1g}"))}
    started_badly = moment.step == 0 and any(
        finding.kind == "exploding" for finding in layer_findings(diagnosis.report)
    )
    return _suited(experiment) | changes if started_badly else changes


def _smooth(moment: Moment, diagnosis: Diagnosis) -> Changes:
    experiment = moment.experiment
    changes = {"act": write_list(_swapped(experiment, {"step": "sigmoid"}) or experiment.act)}
    return changes | ({"out": "sigmoid"} if experiment.out == "step" else {})


def _last_resort(kind: str, experiment: Experiment) -> Changes:
    """For a network whose weights already suit it."""
    if kind == "dead":
        return {"act": write_list(_swapped(experiment, {"relu": "leaky_relu"}))}
    if kind == "saturated" and experiment.scale == "none":
        return {"scale": "standard", "init": "xavier_normal:0.5"}
    return {"act": "tanh", "norm": "none", "init": "orthogonal"}


_REMEDIES: dict[str, Callable[[Moment, Diagnosis], Changes]] = {
    "overflowed": _fresh_weights,
    "diverged": _slower,
    "no_gradient": _smooth,
    "symmetric": _fresh_weights,
    "learning_rate": _slower,
    "saturated": _fresh_weights,
    "dead": _fresh_weights,
    "exploding": _fresh_weights,
    "vanishing": _steeper,
    "linear": lambda moment, _diagnosis: _suited(moment.experiment, {"identity": "tanh"}),
}
