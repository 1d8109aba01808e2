"""The process's one memory budget. Large work claims its memory first, and idle runs make way."""

import ctypes
import gc
import platform
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Protocol, TypeVar
from weakref import WeakSet

import psutil

from mlpviz.experiment.limits import MEGABYTE
from mlpviz.text import InputError
from mlpviz.training.jobs import Job, finish

T = TypeVar("T")

_FREE_BYTES = 16 * MEGABYTE  # smaller work is never held up
_SPARED_SECONDS = 3  # a visitor who did something this recently keeps their run, whatever the need
_IDLE_SECONDS = 180
_PATIENCE_SECONDS = 20
_TIGHT_SHARE = 0.8


class Tenant(Protocol):
    active_at: float

    def shed(self) -> bool:
        """Lets go of all that can be rebuilt. Returns whether there was any."""


def resident_bytes() -> int:
    """Of this process and its helpers."""
    return psutil.Process().memory_info().rss + _helpers_bytes(int(time.monotonic()))


@lru_cache(maxsize=1)
def _helpers_bytes(_second: int) -> int:
    """Finding them means reading every process's entry, so once a second will do."""
    total = 0
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if "loky" in " ".join(child.cmdline()):  # and not the browser that Streamlit opened
                total += child.memory_info().rss
    return total


def release_freed() -> None:
    gc.collect()
    if platform.libc_ver()[0] == "glibc":  # which otherwise keeps freed memory for itself
        ctypes.CDLL(None).malloc_trim(0)


class Budget:
    """`measure` gives the bytes in use, of which there may be `limit`."""

    def __init__(self, limit: float, measure: Callable[[], int] = resident_bytes) -> None:
        self.limit, self._measure = limit, measure
        self._tenants: WeakSet[Tenant] = WeakSet()
        self._claimed = 0
        self._granted_at = 0.0
        self._changed: Future[None] = Future()
        self._lock = threading.RLock()

    def admit(self, tenant: Tenant) -> None:
        with self._lock:
            self._tenants.add(tenant)

    def present(self, seconds: float) -> int:
        """How many visitors have done something within that time."""
        with self._lock:
            return sum(tenant.active_at > time.monotonic() - seconds for tenant in self._tenants)

    def tidy(self) -> None:
        """Called every second or so."""
        if self._shed(_IDLE_SECONDS, everyone=True):
            release_freed()
        self._make_room((1 - _TIGHT_SHARE) * self.limit)
        self._announce()

    def claimed(self, job: Job[T], size: int) -> Job[T]:
        """The job, once there are `size` bytes for it."""
        if size <= _FREE_BYTES:
            return (yield from job)
        yield from self._claim(size)
        try:
            return (yield from job)
        finally:
            self._release(size)

    @contextmanager
    def claiming(self, size: int) -> Iterator[None]:
        """The same for work in the caller's own thread, which waits."""
        if size <= _FREE_BYTES:
            yield
            return
        finish(self._claim(size))
        try:
            yield
        finally:
            self._release(size)

    def _claim(self, size: int) -> Job[None]:
        began = time.monotonic()
        while True:
            with self._lock:
                changed = self._changed
                # While other work runs, waiting for it is cheaper than rebuilding someone's run.
                if self._room() >= size or (not self._claimed and self._make_room(size)):
                    self._claimed += size
                    self._granted_at = time.monotonic()
                    return
            waited = time.monotonic() - max(began, self._granted_at)
            if size > self.limit or waited > (
                _PATIENCE_SECONDS if self._claimed else _SPARED_SECONDS + 1
            ):
                raise InputError(
                    "The server has no memory free for this just now: it needs about {needed:,} MB. "
                    "Try again in a minute, or use a smaller network or less data.",
                    needed=size // MEGABYTE,
                )
            yield changed

    def _release(self, size: int) -> None:
        with self._lock:
            self._claimed -= size
        self._announce()

    def _announce(self) -> None:
        with self._lock:
            changed, self._changed = self._changed, Future()
        changed.set_result(None)

    def _room(self) -> float:
        return self.limit - self._measure() - self._claimed

    def _make_room(self, size: float) -> bool:
        while self._room() < size:
            if not self._shed(_SPARED_SECONDS, everyone=False):
                return False
            release_freed()
        return True

    def _shed(self, idle_seconds: float, *, everyone: bool) -> bool:
        """Those idle the longest go first, a few at a time."""
        with self._lock:
            tenants = sorted(self._tenants, key=lambda tenant: tenant.active_at)
        count = 0
        for tenant in tenants:
            if tenant.active_at < time.monotonic() - idle_seconds and (everyone or count < 8):
                count += tenant.shed()
        return count > 0
