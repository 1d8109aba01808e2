"""How often one visitor may ask for something. A held key stays below these."""

from collections import defaultdict, deque
from time import monotonic

from mlpviz.text import InputError

# The most of each kind, within so many seconds.
LIMITS = {"page": (160, 5), "stage": (400, 5), "upload": (20, 60)}


class TooOften(InputError):
    """A refusal that only waiting mends."""


class Rates:
    """The times of one visitor's latest requests."""

    def __init__(self) -> None:
        self._times: dict[str, deque[float]] = defaultdict(deque)

    def check(self, kind: str) -> None:
        """A refused request does not count, so whoever slows down is soon served again."""
        (most, seconds), times, now = LIMITS[kind], self._times[kind], monotonic()
        while times and times[0] < now - seconds:
            times.popleft()
        if len(times) >= most:
            raise TooOften(
                "That is more than {most} requests in {seconds} seconds. Wait a moment, and try again.",
                most=most,
                seconds=seconds,
            )
        times.append(now)
