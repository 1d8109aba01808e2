"""Work that can be cut into slices, and the one fair queue that does it.

A job is a generator that yields often (its progress from 0 to 1, or None) and returns its result.
It must not yield inside `torch.no_grad()` or the like, which would leak into other jobs.
"""

import threading
import time
from collections.abc import Callable, Generator
from contextvars import copy_context
from functools import partial
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

T = TypeVar("T")
Job = Generator[float | None, None, T]
SLICE_SECONDS = 0.02
# A job that nobody has asked after for this long has lost its visitor.
ABANDONED_SECONDS = 5.0


def finish(job: Job[T], on_progress: Callable[[float], None] | None = None) -> T:
    """Do a whole job in this thread."""
    while True:
        try:
            progress = next(job)
        except StopIteration as end:
            result: T = end.value
            return result
        if on_progress and progress is not None:
            on_progress(progress)


def portion(job: Job[T], start: float, share: float) -> Job[T]:
    """A job as part of a larger one, whose progress it moves from `start` on by `share`."""
    try:
        while True:
            progress = next(job)
            yield None if progress is None else start + share * progress
    except StopIteration as end:
        result: T = end.value
        return result


class Effort(Generic[T]):
    """A job that outlasts its tickets: whoever wants the result takes it further.

    `start` is given a function with which the job can publish what it has so far, as `latest`.
    """

    def __init__(self, start: Callable[[Callable[[T], None]], Job[T]]) -> None:
        self._published: list[T] = []
        self._error: Exception | None = None
        # The job holds the list, not the effort, so that an abandoned effort is freed at once.
        self._job: Job[T] | None = start(partial(_replace_content, self._published))

    @classmethod
    def finished(cls, result: T) -> "Effort[T]":
        def job() -> Job[T]:
            yield None
            return result

        return cls(lambda _publish: job())

    @property
    def latest(self) -> T | None:
        return self._published[0] if self._published else None

    def join(self) -> Job[T]:
        while self._job:
            try:
                progress = next(self._job)
            except StopIteration as end:
                self._published[:], self._job = [end.value], None
            except Exception as error:  # raised again for everyone who joins
                self._error, self._job = error, None
            else:
                yield progress
        if self._error:
            raise self._error
        return self._published[0]


def _replace_content(box: list[T], value: T) -> None:
    box[:] = [value]


class Ticket(Generic[T]):
    """A job in the queue."""

    _result: T

    def __init__(self, job: Job[T]) -> None:
        self.progress = 0.0
        self.done = threading.Event()
        self.dropped = False
        self.context = copy_context()  # carries the visitor's language to the queue's thread
        self._job = job
        self._error: Exception | None = None
        self._wanted_until = time.monotonic() + ABANDONED_SECONDS

    def cancel(self) -> None:
        self._wanted_until = 0

    def wait(self, seconds: float) -> bool:
        """Whether the job has ended. It goes on only while somebody keeps waiting for it."""
        self._wanted_until = time.monotonic() + seconds + ABANDONED_SECONDS
        return self.done.wait(seconds)

    def result(self) -> T:
        """Of a job that has ended and was not dropped."""
        if self._error:
            raise self._error
        return self._result

    def work(self) -> None:
        """One slice."""
        deadline = time.monotonic() + SLICE_SECONDS
        try:
            while (now := time.monotonic()) < self._wanted_until:
                if now > deadline:
                    return
                self.progress = next(self._job) or self.progress
            self.dropped = True
            self._job.close()
        except StopIteration as end:
            self._result = end.value
        except Exception as error:  # raised again in the thread that waits
            self._error = error
        self.done.set()


class FairQueue:
    """Gives each waiting job a slice in turn, on one thread.

    One thread means that runs need no locks, and that trainers do not fight over the GIL.
    """

    def __init__(self) -> None:
        self._waiting: SimpleQueue[Ticket[Any]] = SimpleQueue()
        threading.Thread(target=self._serve, name="mlpviz-queue", daemon=True).start()

    def submit(self, job: Job[T]) -> Ticket[T]:
        ticket = Ticket(job)
        self._waiting.put(ticket)
        return ticket

    def _serve(self) -> None:
        while True:
            ticket = self._waiting.get()
            ticket.context.run(ticket.work)
            if not ticket.done.is_set():
                self._waiting.put(ticket)
            del ticket  # or an idle queue would keep the last result alive
