"""The server's side of the stage: it answers the player's requests.

Every answer names its run, and answering a request twice is harmless, so the player may retry.
"""

import hashlib
from dataclasses import replace
from typing import Any

from mlpviz.experiment.link import write_link
from mlpviz.experiment.settings import Experiment
from mlpviz.figures.words import in_words
from mlpviz.server.players import CROWD
from mlpviz.server.queue import JobHandle
from mlpviz.server.shared import cost_of, submit
from mlpviz.text import language
from mlpviz.training.jobs import Job
from mlpviz.training.run import Moment
from mlpviz.ui.playground import commands
from mlpviz.ui.playground.feed import FrameProducer, Settings
from mlpviz.ui.playground.request import Goal, Request
from mlpviz.ui.playground.scenery import describe_scenery
from mlpviz.ui.shell.visitor import Visitor
from mlpviz.ui.shell.wire import pack
from mlpviz.views.frames import FrameRenderer, Options
from mlpviz.views.progress import curve_figures

Reply = dict[str, Any]
_STILL_WAIT_SECONDS = 0.4


def _name(experiment: Experiment, *more: str) -> str:
    """The same in any process, so that a player can carry on with a restarted server."""
    return hashlib.sha256(" ".join([write_link(experiment), *more]).encode()).hexdigest()[:16]


class StageSession:
    def __init__(self, visitor: Visitor) -> None:
        self._visitor = visitor
        self._options = Options()
        self._camera: tuple[str, FrameRenderer] | None = None
        self._names: tuple[object, str, str] = (None, "", "")
        self._feed: FrameProducer | None = None
        self._still: tuple[object, JobHandle[tuple[Moment, bytes]]] | None = None
        self._client, self._commands_done, self._pushes = "", 0, 0
        self._player_has = ("", "", "")

    def push(self) -> bytes:
        """For a rerun of the page, which may have changed the run or swallowed a request."""
        self._pushes += 1
        reply: Reply = {"push": self._pushes}
        # In play only the player knows the step, so for a new language it is left to ask.
        if not (self._on_run() if self._visitor.playing else self._in_step()):
            reply |= self._scene()
        return pack(reply | self._heading())

    def answer(self, request: Request) -> bytes:
        visitor = self._visitor
        self._player_has = (request.scenery, request.run, request.cue)
        self._options, visitor.playing = request.options, request.playing
        if self._on_run():
            visitor.step, visitor.reached = request.at, max(request.reached, request.at)
            visitor.view = replace(visitor.view, speed=request.speed)
        self._obey(request)
        reply: Reply = {
            "client": request.client,
            "number": request.number,
            "done": self._commands_done,
        }
        if not self._in_step():
            reply |= self._scene()
        elif request.goal:
            reply |= self._show(self._step_of(request.goal), request.goal.sharp) | {
                "goal": request.goal.id
            }
        elif request.after is not None:
            reply |= self._play(request.after, request.at)
        return pack(reply | self._heading())

    def _obey(self, request: Request) -> None:
        visitor = self._visitor
        if request.client != self._client:
            self._client, self._commands_done = request.client, 0
        for name, value in list(visitor.pending.items()):
            visitor.pending = {}
            visitor.edit(name, (), value)
        for command in request.commands:
            if int(command["id"]) > self._commands_done:
                self._commands_done = int(command["id"])
                commands.perform(visitor, command, self._current_camera().plot.bounds)

    def _current_names(self) -> tuple[str, str]:
        """Of the scenery, which edits leave alone, and of the run."""
        run = self._visitor.run
        if self._names[0] != (key := (run, language.get())):
            scenery = _name(replace(run.experiment, edits=()), run.device, language.get())
            self._names = (key, scenery, _name(run.experiment))
        return self._names[1:]

    def _on_run(self) -> bool:
        _scenery, run, cue = self._player_has
        # A visitor without a cue is new, as after a restart, and takes the player's word.
        return run == self._current_names()[1] and self._visitor.cue in ("", cue)

    def _in_step(self) -> bool:
        return self._on_run() and self._player_has[0] == self._current_names()[0]

    def _heading(self) -> Reply:
        visitor = self._visitor
        scenery, run = self._current_names()
        return {"scenery": scenery, "run": run, "cue": visitor.cue, "undo": visitor.can_undo}

    def _current_camera(self) -> FrameRenderer:
        scenery = self._current_names()[0]
        if self._camera is None or self._camera[0] != scenery:
            self._camera = (scenery, FrameRenderer(self._visitor.run))
        return self._camera[1]

    def _scene(self) -> Reply:
        """All that a player needs to take up the current run at the visitor's step."""
        visitor = self._visitor
        still = self._show(visitor.step, sharp=False)  # quick; a paused player then asks for more
        scene: Reply = {
            "step": visitor.step,
            "speed": visitor.view.speed,
            "reached": visitor.reached,
            "halt": bool(visitor.waiting)
            or self._player_has[2] != visitor.cue == visitor.opened_cue,
        }
        scene["reachedTime"] = visitor.experiment.clock.epochs(visitor.reached)
        if self._player_has[0] != self._current_names()[0]:
            scene["scenery"] = describe_scenery(self._current_camera())
        self._player_has = (*self._current_names(), visitor.cue)
        return {"scene": scene, **still}

    def _step_of(self, goal: Goal) -> int:
        clock = self._visitor.experiment.clock
        if goal.epoch is not None:
            return clock.step_at(goal.epoch)
        step = goal.step
        if goal.epochs:
            epoch, steps, _rows = clock.position(step)
            step = clock.step_at(max(0, epoch + goal.epochs + (steps > 0 and goal.epochs < 0)))
        return max(0, step + goal.batches)

    def _show(self, step: int, sharp: bool) -> Reply:
        """One frame, or how far the training towards it has come."""
        visitor = self._visitor
        key = (visitor.run, step, sharp, self._options, language.get())
        if self._still is None or self._still[0] != key or self._still[1].dropped:
            if self._still:
                self._still[1].cancel()
            self._still = (key, submit(self._take_still(step, sharp), cost_of(visitor.experiment)))
        if self._feed:
            self._feed.close()
        ticket = self._still[1]
        if not ticket.wait(_STILL_WAIT_SECONDS) or ticket.dropped:
            visitor.step = step
            return {"progress": ticket.progress}
        self._still = None  # or a refusal would stand for good
        moment, packet = ticket.result()
        self._still = (key, ticket)
        self._feed = None  # only now: until the still was taken, its snapshots were needed
        visitor.arrive(moment)
        curves = curve_figures(moment, visitor.reached)
        for figure in curves.values() if sharp else ():
            figure["words"] = in_words(figure)
        return {"still": packet, "curves": curves}

    def _take_still(self, step: int, sharp: bool) -> Job[tuple[Moment, bytes]]:
        run, camera, options = self._visitor.run, self._current_camera(), self._options

        def job() -> Job[tuple[Moment, bytes]]:
            moment = yield from run.seek(step)
            wanted = replace(options, histograms=options.histograms or sharp)
            return moment, pack((yield from camera.frame(moment, wanted, sharp=sharp)))

        return job()

    def _play(self, after: int, on_screen: int) -> Reply:
        visitor = self._visitor
        settings = Settings(visitor.run, self._options, visitor.view.speed, visitor.view.stop)
        CROWD.note(visitor, settings.run, heavy=cost_of(visitor.experiment).heavy)
        old = self._feed
        if old is None or old.settings != settings or not old.continues(after):
            self._feed = FrameProducer(settings, self._current_camera(), after)
            if old:
                old.close()
        assert self._feed
        shots, ending = self._feed.take(after, on_screen)
        reply: Reply = {"after": after, "frames": [shot.packet for shot in shots], "ending": ending}
        reply |= {
            "seconds": self._feed.seconds_each(shots),
            "speed": settings.speed,
            "rest": self._feed.rest,
        }
        if shots:
            reply["curves"] = curve_figures(shots[-1].moment, visitor.reached, moving=True)
        elif self._feed.progress:
            reply["progress"] = self._feed.progress
        return reply
