"""What the player sends. Anyone can send anything, so all of it is checked here."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from mlpviz.experiment.limits import MAX_EPOCHS
from mlpviz.experiment.values import choice, whole
from mlpviz.experiment.view import SPEEDS
from mlpviz.text import InputError
from mlpviz.views.frames import Options

_MAX_COMMANDS = 50
_number = whole(0, 10**13)


@dataclass(frozen=True)
class Goal:
    """A step to show: `epoch` if given, else `step` moved on by some epochs or batches."""

    id: int
    step: int
    epoch: int | None
    epochs: int
    batches: int
    sharp: bool


@dataclass(frozen=True)
class Request:
    """`scenery`, `run` and `cue` name what the player has. `at` is the step on its screen.

    With `after`, it wants the frames that follow that step. `sync` asks for the rest of the page.
    """

    client: str
    number: int
    scenery: str
    run: str
    cue: str
    at: int
    reached: int
    playing: bool
    speed: str
    options: Options
    commands: list[dict[str, str]]
    goal: Goal | None
    after: int | None
    sync: bool


def _move(value: Any) -> int:
    return whole(0, 2000)(str(value + 1000)) - 1000


def _goal(goal: Mapping[str, Any]) -> Goal:
    return Goal(
        id=_number(str(goal["id"])),
        step=_number(str(goal.get("step", 0))),
        epoch=whole(0, MAX_EPOCHS)(str(goal["epoch"])) if "epoch" in goal else None,
        epochs=_move(goal.get("epochs", 0)),
        batches=_move(goal.get("batches", 0)),
        sharp=bool(goal.get("sharp")),
    )


def read_request(message: Any) -> Request | None:
    """None for a message that the player could not have sent."""
    try:
        options = message["options"]
        return Request(
            client=str(message["client"])[:40],
            number=_number(str(message["number"])),
            scenery=str(message["scenery"])[:40],
            run=str(message["run"])[:40],
            cue=str(message["cue"])[:40],
            at=_number(str(message["at"])),
            reached=_number(str(message["reached"])),
            playing=bool(message["playing"]),
            speed=choice(SPEEDS)(str(message["speed"])),
            options=Options(
                str(options["panel"])[:20],
                bool(options["hard"]),
                bool(options["histograms"]),
                bool(options.get("gradients")),
            ),
            commands=[
                {str(key): str(value)[:100] for key, value in command.items()}
                | {"id": str(_number(str(command["id"])))}
                for command in message["commands"][:_MAX_COMMANDS]
            ],
            goal=_goal(message["goal"]) if message["goal"] else None,
            after=None if message["after"] is None else _number(str(message["after"])),
            sync=bool(message["sync"]),
        )
    except (InputError, KeyError, TypeError, AttributeError):
        return None
