"""What the commands do, and how they print it."""

import json
import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

import torch

from mlpviz.analysis.diagnosis import diagnose
from mlpviz.analysis.summary import summarize
from mlpviz.experiment.keys import read_key
from mlpviz.experiment.link import Link, read_link
from mlpviz.experiment.view import VIEW_KEYS
from mlpviz.text import percent, short
from mlpviz.training.devices import THREADS, choose_device
from mlpviz.training.jobs import Job, finish
from mlpviz.training.run import Run

T = TypeVar("T")


def perform(arguments: Namespace) -> None:
    torch.set_num_threads(THREADS)
    link = read_link(arguments.link).checked()
    if arguments.epochs is not None:
        epoch = read_key("--epochs", arguments.epochs, {"--epochs": VIEW_KEYS["epoch"]})
        link.view = replace(link.view, epoch=epoch, step=0)
    device = choose_device(arguments.device, link.experiment)
    if link.step and (reason := link.experiment.why_untrainable):
        link.notes.append(reason)
    for note in link.notes:
        print(f"mlpviz: note: {note}", file=sys.stderr)
    _run(link, device, arguments)


def _run(link: Link, device: str, arguments: Namespace) -> None:
    moment = _with_progress(Run(link.experiment, device).seek(link.step))
    summary = summarize(moment, finish(diagnose(moment)))
    print(json.dumps(summary) if arguments.json else _described(summary))


def _with_progress(job: Job[T]) -> T:
    if not sys.stderr.isatty():
        return finish(job)
    shown = -1

    def show(progress: float) -> None:
        nonlocal shown
        if int(100 * progress) != shown:
            shown = int(100 * progress)
            print(f"\rTraining: {shown}%", end="", file=sys.stderr, flush=True)

    try:
        return finish(job, show)
    finally:
        print("\r" + " " * 16 + "\r", end="", file=sys.stderr)


def _table(rows: Sequence[Sequence[object]]) -> list[str]:
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.rjust, map(str, row), widths)) for row in rows]


def _described(summary: dict[str, Any]) -> str:
    data = summary["data"]
    lines = [
        f"Epoch {summary['epoch']:,}; {summary['parameters']:,} parameters on {summary['device']}; "
        f"{data['train_rows']:,} training and {data['test_rows']:,} test rows"
    ]
    for part, title in (("train", "Training"), ("test", "Test")):
        if (loss := summary[f"{part}_loss"]) is not None:
            accuracy = summary[f"{part}_accuracy"]
            ending = "" if accuracy is None else f", accuracy {percent(accuracy)}"
            lines.append(f"{title} loss {short(loss)}{ending}")
    lines += ["", "Outputs for the first rows:"]
    for row in summary["outputs"]:
        lines.append(
            "  " + "  ".join(short(value, 6) for value in row[:8]) + "  ..." * (len(row) > 8)
        )
    numbers = ("weight_mean", "weight_std", "bias_mean", "activation_std", "delta_std")
    heading = ["layer", "shape", "activation", *numbers, "saturated", "dead"]
    rows = [
        [number, f"{layer['inputs']} -> {layer['outputs']}", layer["activation"]]
        + [short(layer[key]) for key in numbers]
        + [percent(layer["saturated"]), percent(layer["dead"])]
        for number, layer in enumerate(summary["layers"], start=1)
    ]
    lines += [
        "",
        f"Layers, on {data['measured_rows']:,} training rows:",
        *_table([heading, *rows]),
        "",
    ]
    findings = [f"{finding['kind']}: {finding['text']}" for finding in summary["findings"]]
    return "\n".join(lines + (findings or ["No findings."]))
