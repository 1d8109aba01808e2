"""One visitor's current run. `apply` is the only thing that changes it."""

import math
import secrets
import time
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from mlpviz.analysis.diagnosis import Diagnosis, diagnose
from mlpviz.data.dataset import Dataset
from mlpviz.experiment.edits import Edit
from mlpviz.experiment.keys import LIVE_SETTINGS, SETTINGS, read_key
from mlpviz.experiment.link import Link
from mlpviz.experiment.revise import edited, revise
from mlpviz.experiment.settings import Experiment
from mlpviz.experiment.uploads import NO_UPLOADS
from mlpviz.experiment.view import QUESTION_KEYS, VIEW_KEYS, View
from mlpviz.server.shared import BUDGET, JobCost, cost_of, shared_effort, shared_run
from mlpviz.text import InputError, _, exact
from mlpviz.training.devices import choose_device
from mlpviz.training.jobs import Job, SharedJob, finish
from mlpviz.training.run import Moment, Run, SavedState
from mlpviz.ui.shell.waiting import work

T = TypeVar("T")
_UNDO_STEPS = 50


class Place(NamedTuple):
    """An experiment, the step on screen, and the farthest step that the visitor has seen."""

    experiment: Experiment
    step: int = 0
    reached: int = 0
    saved: SavedState | None = None


class Visitor:
    """While the stage is `playing`, only the browser knows the step on screen.

    Live settings changed then wait in `pending` until it says. A new `cue` tells it to jump.
    An idle visitor's run may be `shed` from another thread, and is rebuilt when it is next wanted.
    """

    def __init__(self, link: Link) -> None:
        self.view = link.view
        self.device_choice = "auto"
        self.page = ""
        self.playing = False
        self.pending: dict[str, float] = {}
        self.step = self.reached = link.step
        self.cue = ""
        self.opened_cue = ""  # of the last link opened, which halts play
        self.study: tuple[Hashable, SharedJob[Any]] | None = None  # Compare's, kept across runs
        self.lesson_page = ""
        self.lesson_start: tuple[Experiment, View] | None = None
        self.uploads = NO_UPLOADS
        self.waiting: dict[str, str] = {}  # the keys of a link whose file has not come yet
        self.errors = list(link.errors)
        self.notes = list(link.notes)
        self.experiment = link.experiment
        self._saved: SavedState | None = None
        self._run: Run | None = None
        self.stage: Any = None  # the stage's session, while that page is open
        self.active_at = time.monotonic()
        self.held: Moment | None = None  # keeps the snapshot on screen from being forgotten
        self._undo: deque[Place] = deque(maxlen=_UNDO_STEPS)
        self._remembered: dict[str, tuple[Hashable, Any]] = {}
        BUDGET.admit(self)

    @property
    def run(self) -> Run:
        self.active_at = time.monotonic()
        if (run := self._run) is None:
            device = choose_device(self.device_choice, self.experiment)
            saved = self._saved
            run = (
                Run(self.experiment, device, saved=saved)
                if saved
                else shared_run(self.experiment, device)
            )
            self._run = run
        return run

    def wake(self) -> Dataset:
        """Marks the visitor as active, and brings back data that was shed."""
        self.active_at = time.monotonic()
        return self.experiment.dataset

    def shed(self) -> bool:
        """Keeps the settings, the uploads and any saved state, from which all else follows."""
        held = bool(self._run or self.study or self._remembered)
        if run := self._run:
            self._saved = run.saved
        self._run = self.held = self.study = self.stage = None
        self._remembered = {}
        if held:  # a copy has no data cached on it
            self.experiment = replace(self.experiment)
        return held

    def work(
        self,
        job: Job[T],
        text: str = "",
        on_stop: Callable[[], None] | None = None,
        load: JobCost | None = None,
    ) -> T:
        """Waits for a job on the current run, or for one of another `load`."""
        self.active_at = math.inf  # never idle while waiting
        try:
            return work(job, load or cost_of(self.experiment), text, on_stop)
        finally:
            self.active_at = time.monotonic()

    def outcome(
        self,
        effort: SharedJob[T],
        text: str = "",
        on_stop: Callable[[], None] | None = None,
        load: JobCost | None = None,
    ) -> T:
        """One that is done needs no turn in a queue, and no memory."""
        return (
            finish(effort.join()) if effort.done else self.work(effort.join(), text, on_stop, load)
        )

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    def apply(self, place: Place, *, undoable: bool = True) -> None:
        device = choose_device(self.device_choice, place.experiment)
        before = self.run
        if undoable and place.experiment != self.experiment:
            # A copy has no data cached on it, so the history stays small.
            self._undo.append(
                Place(replace(self.experiment), self.step, self.reached, before.saved)
            )
        if place.saved:
            self._run = Run(place.experiment, device, saved=place.saved)
        elif (place.experiment, device) != (self.experiment, before.device):
            private = before.private and before.experiment.same_but_edits(place.experiment)
            self._run = (Run if private else shared_run)(place.experiment, device, before)
        self.experiment = self.run.experiment
        self.step, self.reached = place.step, max(place.step, place.reached)
        self.cue = secrets.token_hex(4)
        self.errors, self.notes, self.pending, self._remembered = [], [], {}, {}
        self.waiting = {}

    @contextmanager
    def refusing(self) -> Iterator[None]:
        """Bad input changes nothing, and leaves its message for the page to show."""
        try:
            yield
        except InputError as error:
            self.errors = [error.with_traceback(None)]

    def open(self, link: Link, saved: SavedState | None = None) -> None:
        with self.refusing():
            self.apply(Place(link.experiment, link.step, saved=saved))
            self.view = replace(link.view.displayed_as(self.view), lesson=self.view.lesson)
            self.opened_cue = self.cue
            self.errors, self.notes = list(link.errors), list(link.notes)

    def change(self, changes: Mapping[str, str]) -> None:
        """Starts again with other settings."""
        with self.refusing():
            in_force = {name: self.setting(name) for name in LIVE_SETTINGS if name not in changes}
            if (changed := revise(self.experiment, changes, self.uploads)) != self.experiment:
                self.start_over(revise(changed, in_force))

    def start_over(self, experiment: Experiment) -> None:
        self.apply(Place(experiment))

    def set(self, key: str, text: str) -> None:
        """One link key. A live setting changes from the step on screen, without a reset."""
        with self.refusing():
            if key in VIEW_KEYS:
                self.view = replace(self.view, **{key: read_key(key, text, VIEW_KEYS)})
                self.view = replace(self.view, ran=self.view.ran and key not in QUESTION_KEYS)
                self.errors = []
            elif key not in LIVE_SETTINGS:
                self.change({key: text})
            elif self.playing:
                self.pending[key] = read_key(key, text)
            else:
                self.edit(key, (), read_key(key, text))

    def setting(self, key: str) -> str:
        """One link key's text, as it stands at the step on screen."""
        if key in VIEW_KEYS:
            return VIEW_KEYS[key].write(getattr(self.view, key))
        if key in LIVE_SETTINGS:
            return exact(self.pending.get(key, self.experiment.setting_at(key, self.step)))
        return SETTINGS[key].write(getattr(self.experiment, key))

    def edit(self, kind: str, place: tuple[int, ...], value: float) -> None:
        with self.refusing():
            self.apply(
                Place(edited(self.experiment, Edit(self.step, kind, place, value)), self.step)
            )

    def move_to(self, device: str) -> None:
        with self.refusing():
            choose_device(device, self.experiment)
            self.device_choice = device
            self.apply(Place(self.experiment, self.step, self.reached, self.run.saved))

    def go_to(self, step: int) -> None:
        self.apply(Place(self.experiment, step, self.reached))

    def stop_seeking(self) -> None:
        """Settles for the last epoch that has been trained."""
        self.apply(Place(self.experiment, self.run.reached_towards(self.step)))

    def undo(self) -> None:
        if self._undo:
            with self.refusing():
                self.apply(self._undo.pop(), undoable=False)

    def arrive(self, moment: Moment) -> None:
        self.held, self.step = moment, moment.step
        self.reached = max(self.reached, moment.step)
        if self.run.last_step is not None:
            self.reached = min(self.reached, self.run.last_step)

    @property
    def has_arrived(self) -> bool:
        """Whether the current step has been trained to and is held."""
        held = self.held
        return held is not None and (held.run, held.step) == (self.run, self.step)

    def moment(self) -> Moment:
        """The current run at the current step, trained that far if need be."""
        if (moment := self.held) is None or not self.has_arrived:
            text = _("Training to epoch {epoch:,}…", epoch=self.current_view().epoch)
            self.arrive(moment := self.work(self.run.seek(self.step), text, self.stop_seeking))
        return moment

    def remember(self, name: str, compute: Callable[[], T], *key: Hashable) -> T:
        """A value that is kept until the run or the key changes."""
        if (kept := self._remembered.get(name)) is None or kept[0] != key:
            self._remembered[name] = kept = (key, compute())
        result: T = kept[1]
        return result

    def measured(self, name: str, job: Callable[[Moment], Job[T]], *options: Hashable) -> T:
        """A measurement of the current moment, made once for all who look at that moment."""
        moment = self.moment()
        key = (moment.run, moment.step, name, options)
        effort = self.remember(name, lambda: shared_effort(key, lambda _publish: job(moment)), key)
        return self.outcome(effort)

    def diagnosis(self) -> Diagnosis:
        return self.measured("diagnosis", diagnose)

    def current_view(self) -> View:
        epoch, steps, _rows = self.experiment.clock.position(self.step)
        return replace(self.view, epoch=epoch, step=steps)
