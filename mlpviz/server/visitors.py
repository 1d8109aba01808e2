"""Who is here. A visitor is a state, and a secret token by which its browser tab finds it again."""

import secrets
import threading
from time import monotonic

from mlpviz.server.rates import Rates
from mlpviz.state.model import State

_KEPT_SECONDS = 120


class Visitor:
    """The owner of one state. `Server.dispatch` alone replaces it."""

    def __init__(self, state: State, last_event: int) -> None:
        self.token = secrets.token_urlsafe(16)
        self.state = state
        self.last_event = last_event  # the browser sends events again until they are confirmed
        self.serial = 0  # of the state, since news of it reaches the browser by two ways
        self.lock = threading.RLock()
        self.rates = Rates()
        # What its lesson (True) and its own run (False) last used of the store.
        self.shown: dict[bool, set[int]] = {}
        self.left_at: float | None = None

    def leave(self) -> None:
        self.left_at = monotonic()


class Visitors:
    """Those connected, and for a while those who have left, who may only be reloading."""

    def __init__(self) -> None:
        self._by_token: dict[str, Visitor] = {}

    def find(self, token: str) -> Visitor | None:
        return self._by_token.get(token)

    def add(self, visitor: Visitor) -> Visitor:
        return self._by_token.setdefault(visitor.token, visitor)

    def present(self, within: float = 0) -> list[Visitor]:
        """Those connected, or who were so many seconds ago."""
        everyone = self._by_token.copy().values()
        return [
            one for one in everyone if one.left_at is None or one.left_at > monotonic() - within
        ]

    def forget_those_who_left(self) -> None:
        for token, visitor in self._by_token.copy().items():
            if visitor.left_at is not None and visitor.left_at < monotonic() - _KEPT_SECONDS:
                del self._by_token[token]
