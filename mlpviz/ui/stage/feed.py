"""Frames of a run that is playing, made a little ahead of the screen."""

import time
from typing import NamedTuple

from mlpviz.experiment.limits import MOST_EPOCHS
from mlpviz.experiment.view import SPEEDS, Stop
from mlpviz.text import Message, short
from mlpviz.training.jobs import Job, Ticket
from mlpviz.training.run import Moment, Run
from mlpviz.ui.shared import QUEUE
from mlpviz.ui.wire import pack
from mlpviz.views.frames import Camera, Options

# How far ahead frames are made. When nobody takes them the work stops there.
LEAD_SECONDS = 0.9
_SLOW_PARTS_SECONDS = 0.2
_LONGEST_WAIT_SECONDS = 0.2
# An epoch that takes longer than this is shown in parts, so that the picture keeps moving.
_LONGEST_FRAME_SECONDS = 0.12


class Shot(NamedTuple):
    """A packed frame, how long it took to make, and its moment: holding that makes Pause instant."""

    moment: Moment
    packet: bytes
    cost: float


class Settings(NamedTuple):
    run: Run
    options: Options
    speed: str
    stop: Stop


class Feed:
    """`ending` says why play stops after the last shot, once it does."""

    def __init__(self, settings: Settings, camera: Camera, start: int) -> None:
        self.settings = settings
        self.ending: Message | None = None
        self._camera, self._speed = camera, SPEEDS[settings.speed]
        self._stop = settings.stop
        self._patience = 0.025
        self._shots: list[Shot] = []
        self._start = self._taken = start
        self._head: Moment | None = None
        self._step_seconds = self._since_slow_parts = self._frame_cost = 0.0
        self._ticket: Ticket[None] | None = None

    def continues(self, after: int) -> bool:
        return after == self._start or any(shot.moment.step == after for shot in self._shots)

    def close(self) -> None:
        if self._ticket:
            self._ticket.cancel()

    @property
    def progress(self) -> float:
        """Of catching up with the screen, as after a server's restart."""
        return self._ticket.progress if self._ticket and not self._head else 0.0

    def take(self, after: int, on_screen: int) -> tuple[list[Shot], Message | None]:
        """The shots past `after`. Asking twice gives them again, so a lost answer does no harm."""
        while len(self._shots) > 1 and self._shots[1].moment.step <= on_screen:
            self._start = self._shots.pop(0).moment.step
        self._taken = after
        ticket = self._keep_working()
        # The first answers come quickly so that Play moves at once; later ones are worth a trip.
        wait, self._patience = self._patience, min(_LONGEST_WAIT_SECONDS, 2 * self._patience)
        deadline = time.monotonic() + 0.25
        while not ticket.wait(wait) and not self._ahead() and time.monotonic() < deadline:
            wait = 0.01
        if ticket.done.is_set() and not ticket.dropped:
            ticket.result()  # raises what the job raised
        ending, shots = self.ending, self._ahead()
        if shots:
            self._taken = shots[-1].moment.step
        self._keep_working()
        return shots, ending

    def seconds_each(self, shots: list[Shot]) -> float:
        """Playback keeps to the pace at which frames can be made."""
        return max(self._speed.seconds, sum(shot.cost for shot in shots) / max(1, len(shots)))

    def _ahead(self) -> list[Shot]:
        return [shot for shot in list(self._shots) if shot.moment.step > self._taken]

    def _keep_working(self) -> Ticket[None]:
        if self._ticket is None or self._ticket.done.is_set():
            self._ticket = QUEUE.submit(self._produce())
        return self._ticket

    def _produce(self) -> Job[None]:
        if self._head is None:
            self._head = yield from self.settings.run.seek(self._start)
            self._drop_goals_already_met(self._head)
        while (
            not self.ending
            and len(ahead := self._ahead()) * self.seconds_each(ahead) < LEAD_SECONDS
        ):
            began = time.monotonic()
            moment, ending = yield from self._advance(self._head)
            trained = time.monotonic()
            if moment.step > self._head.step:
                slow_parts = self._since_slow_parts >= _SLOW_PARTS_SECONDS
                frame = yield from self._camera.frame(
                    moment, self.settings.options, slow_parts=slow_parts
                )
                shot = Shot(moment, pack(frame), time.monotonic() - began)
                self._frame_cost = time.monotonic() - trained
                self._since_slow_parts = self.seconds_each([shot]) + self._since_slow_parts * (
                    not slow_parts
                )
                self._shots.append(shot)
                self._head = moment
            self.ending = ending

    def _advance(self, moment: Moment) -> Job[tuple[Moment, Message | None]]:
        """Trains for one frame, an epoch at a time, so that play stops exactly where it should."""
        run, calendar = self.settings.run, moment.experiment.calendar
        # However dear a frame is, as on a big table, most of the time goes to training.
        budget = max(_LONGEST_FRAME_SECONDS, 2 * (self._frame_cost + run.scoring_seconds))
        deadline = time.monotonic() + max(
            self._speed.seconds - self._frame_cost, 2 * self._frame_cost
        )
        while True:
            steps = calendar.step_at(moment.position.epoch + 1) - moment.step
            affordable = (
                int(budget / self._step_seconds)
                if self._step_seconds
                else self._first_steps(moment)
            )
            steps = 1 if self._speed.epochs == 0 else max(1, min(steps, affordable))
            began, wanted = time.monotonic(), moment.step + steps
            moment = yield from run.seek(wanted)
            now = time.monotonic()
            # The fastest pace seen lately: one wait in the queue should not split an epoch.
            training = max(now - began - run.scoring_seconds, (now - began) / 10)
            self._step_seconds = min(training / steps, 1.5 * self._step_seconds or 1e9)
            if moment.step < wanted:
                return moment, moment.experiment.why_untrainable or Message(
                    "The numbers overflowed."
                )
            ending = self._reached_goal(moment)
            if ending or self._speed.epochs is not None or now + (now - began) / 2 > deadline:
                return moment, ending

    @staticmethod
    def _first_steps(moment: Moment) -> int:
        """A guess at what fits in a frame, before anything has been timed."""
        experiment = moment.experiment
        rows = min(experiment.setting_at("batch", moment.step), len(moment.run.train))
        return min(400, int(3e8 / (experiment.architecture.parameter_count * (rows + 20))))

    def _drop_goals_already_met(self, moment: Moment) -> None:
        """Pressing Play after a stop means going on."""
        if self._stop.epoch and moment.position.epoch >= self._stop.epoch:
            self._stop = self._stop._replace(epoch=None)
        if self._stop.loss and (moment.scores.train_loss or 0) <= self._stop.loss:
            self._stop = self._stop._replace(loss=None)

    def _reached_goal(self, moment: Moment) -> Message | None:
        epoch, steps, _rows = moment.position
        if epoch >= (self._stop.epoch or MOST_EPOCHS):
            return Message("Stopped at epoch {epoch:,}. Press Play to go on.", epoch=epoch)
        if not steps and self._stop.loss and (moment.scores.train_loss or 0) <= self._stop.loss:
            return Message(
                "Stopped at a training loss of {loss}. Press Play to go on.",
                loss=short(self._stop.loss),
            )
        return None
