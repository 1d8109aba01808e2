"""What the player asks, and what it is told. Anyone can send anything, so all is checked here."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypedDict

from mlpviz.experiment.keys import read_key
from mlpviz.experiment.limits import MAX_EPOCHS, MAX_STEP
from mlpviz.experiment.values import whole
from mlpviz.experiment.view import VIEW_KEYS, StopRule
from mlpviz.figures.style import Figure
from mlpviz.text import InputError, Message
from mlpviz.views.frames import Options

_MAX_MOVE = 1000


@dataclass(frozen=True)
class Goal:
    """One frame to show: at `epoch` if given, else at the step moved on by some epochs or batches."""

    epoch: int | None
    epochs: int
    batches: int
    sharp: bool


@dataclass(frozen=True)
class Request:
    """A frame at a `goal`, or without one the frames of play that follow `step`.

    It says all that the answer depends on. The `token` is needed only for a run with an upload.
    """

    token: str
    player: str
    link: str
    device: str
    lang: str
    scene: str  # the name of the one that the player has
    options: Options
    speed: str
    stop: StopRule
    step: int
    on_screen: int
    reached: int
    goal: Goal | None


class Reply(TypedDict, total=False):
    """A `still` or `frames`, or else the `progress` of training up to them, which is at `trained`."""

    scene: dict[str, Any]
    still: bytes
    reached: tuple[int, float]  # the end of the timeline, in steps and in epochs
    finding: dict[str, str]
    frames: list[bytes]
    curves: dict[str, Figure]
    seconds: float  # for which to show each frame
    rest: float  # seconds before the next request
    ending: Message | None
    progress: float
    trained: int


def _count(fields: Mapping[str, Any], name: str, most: int = MAX_STEP) -> int:
    return whole(0, most)(str(fields[name]))


def _goal(goal: Mapping[str, Any]) -> Goal:
    epochs, batches = (
        whole(0, 2 * _MAX_MOVE)(str(goal.get(unit, 0) + _MAX_MOVE)) - _MAX_MOVE
        for unit in ("epochs", "batches")
    )
    epoch = _count(goal, "epoch", MAX_EPOCHS) if "epoch" in goal else None
    return Goal(epoch, epochs, batches, bool(goal.get("sharp")))


def read_request(body: bytes) -> Request:
    try:
        fields = json.loads(body)
        options = fields["options"]
        switches = (bool(options.get(name)) for name in ("hard", "histograms", "gradients"))
        token, player, device, scene = (
            str(fields[name])[:40] for name in ("token", "player", "device", "scene")
        )
        lang, speed, stop = (
            read_key(key, str(fields[key]), VIEW_KEYS) for key in ("lang", "speed", "stop")
        )
        return Request(
            token=token,
            player=player,
            device=device,
            lang=lang,
            scene=scene,
            speed=speed,
            stop=stop,
            link=str(fields["link"]),
            options=Options(str(options["panel"])[:20], *switches),
            step=_count(fields, "step"),
            on_screen=_count(fields, "onScreen"),
            reached=_count(fields, "reached"),
            goal=None if fields.get("goal") is None else _goal(fields["goal"]),
        )
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise InputError("This is not a request that the player makes.") from None
