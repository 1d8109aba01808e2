"""The settings that follow from a user's table or model. A link names them by checksum alone."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from mlpviz.data.tables.table import Table, natural_task, position_of, usual_inputs
from mlpviz.experiment.settings import Experiment
from mlpviz.experiment.values import collapsed
from mlpviz.network.model import Model
from mlpviz.text import InputError, quoted


class Uploads(NamedTuple):
    """The files that one visitor or command has brought."""

    table: Table | None = None
    model: Model | None = None


NO_UPLOADS = Uploads()


def _matching(key: str, checksum: str, *offered: Any) -> Any:
    for upload in filter(None, offered):
        if upload.checksum == checksum:
            return upload
    raise InputError(
        "This link was made with a file that is not open here (checksum {checksum}). "
        "Open that same file on the Data page, or with {option}.",
        keys=(key,),
        checksum=quoted(checksum),
        option="--table" if key == "table" else "--weights",
    )


def model_settings(base: Experiment, given: Mapping[str, Any], uploads: Uploads) -> dict[str, Any]:
    """A model's shapes override `hidden`. Other shapes or initializers put an earlier model aside."""
    if not given.get("model"):
        reshaped = any(
            given.get(key, getattr(base, key)) != getattr(base, key) for key in ("hidden", "norm")
        )
        return (
            {"model": None}
            if reshaped or given.keys() & {"model", "init", "bias"} or given.get("weights")
            else {}
        )
    model: Model = _matching("model", given["model"], uploads.model, base.model)
    norms = collapsed(layer.norm for layer in model.layers[:-1]) or ("none",)
    return {"model": model, "hidden": model.widths[1:-1], "norm": norms, "weights": ()}


def noise_for(model: Model) -> dict[str, str]:
    """Data of the model's shape, for when its own has not been named."""
    return {
        "data": "normal",
        "inputs": str(model.widths[0]),
        "classes": str(max(2, model.widths[-1])),
    }


def table_settings(base: Experiment, given: Mapping[str, Any], uploads: Uploads) -> dict[str, Any]:
    """The target, the inputs and the task follow the table, unless they are given."""
    if given.get("data", "table" if given.get("table") else base.data) != "table":
        return {}
    table = (
        _matching("table", given["table"], uploads.table, base.table)
        if given.get("table")
        else base.table or uploads.table
    )
    if table is None:
        return {}
    settings: dict[str, Any] = {"data": "table", "table": table}
    old = base if table is base.table else Experiment()
    settings |= {key: given.get(key, getattr(old, key)) for key in ("header", "decimal")}
    grid = table.grid(settings["header"], settings["decimal"])
    target = (
        position_of(table, grid, given["target"], "target")
        if "target" in given
        else old.target or len(grid.columns)
    )
    if (target, settings["header"], settings["decimal"]) != (old.target, old.header, old.decimal):
        settings["columns"] = given.get("columns", usual_inputs(grid, target))
        settings["task"] = given.get("task", natural_task(grid.columns[target - 1]))
    return settings | {"target": target}
