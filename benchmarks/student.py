"""A student without a browser: speaks Streamlit's websocket protocol, and pulls frames as the player does."""

import asyncio
import json
import time
from collections import deque
from typing import Any

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.asyncio.client import ClientConnection, connect

_RETRY_SECONDS = 1.5  # as in player.js
_SYNC_SECONDS = 0.2
_LOW_BUFFER_SECONDS = 0.3
_PATIENCE_SECONDS = 60


def _unpacked(packet: memoryview) -> Any:
    """The JSON of a packet and of the packets in it. Arrays are only for painting."""
    start = 4 + int.from_bytes(packet[:4], "little")

    def opened(value: Any) -> Any:
        if isinstance(value, list):
            return [opened(item) for item in value]
        if isinstance(value, dict) and value.get("$") == "packet":
            return _unpacked(packet[start + value["at"] :])
        return value

    header = json.loads(bytes(packet[4:start]))
    return (
        {key: opened(value) for key, value in header.items()}
        if isinstance(header, dict)
        else header
    )


class Student:
    """`frame` is the one on screen, and `epochs_seen` sums the epochs of play."""

    _socket: ClientConnection

    def __init__(self, url: str, query: str, page: str = "") -> None:
        self.url, self.query, self._page = url, query, page
        self.errors: list[str] = []
        self.frame: dict[str, Any] = {}
        self.epochs_seen, self.frames_seen, self.bytes_received = 0.0, 0, 0
        self.has = {"scenery": "", "run": "", "cue": ""}
        self._widgets: dict[str, WidgetState] = {}
        self._ids: dict[str, str] = {}
        self._cached: dict[str, ForwardMsg] = {}
        self._port = ("", "")
        self._pages: dict[str, str] = {}
        self._buffer: deque[tuple[dict[str, Any], float]] = deque()
        self._playing = self._nudged = False
        self._goal: dict[str, Any] | None = None
        self._asked: tuple[int, float, bool] | None = None
        self._count = self._reached = self._step = 0
        self._drawing = self._drawn = ""
        self._due, self._speed, self._lead = 0.0, "normal", _LOW_BUFFER_SECONDS
        self._rest_until = 0.0
        self._sync_at: float | None = None
        self._news = asyncio.Event()

    async def arrive(self) -> None:
        address = self.url.replace("http", "ws") + "/_stcore/stream"
        self._socket = await connect(
            address, max_size=None, proxy=None, ping_interval=None, open_timeout=60
        )
        self._tasks = [asyncio.create_task(work) for work in (self._listen(), self._keep_time())]
        await self._rerun()
        await self.until(lambda: self._drawn and (self._page or (self.frame and self._at_rest)))

    async def leave(self) -> None:
        for task in self._tasks:
            if task.done():
                self.errors.append(f"The connection ended: {task.exception()!r}")
            task.cancel()
        await self._socket.close()

    async def play(self) -> None:
        self._playing, self._rest_until = True, 0
        await self._ask()

    async def pause(self) -> None:
        self._playing = False
        await self._aim(sharp=True)
        await self.until(lambda: self._at_rest)

    async def change(self, label: str, text: str) -> float:
        """Seconds from using a control to having a picture of the changed run."""
        before, began = self.has["run"], time.monotonic()
        self._widgets[label] = WidgetState(id=self._ids[label], string_value=text)
        await self._rerun()
        await self.until(lambda: self.has["run"] != before and not self._goal)
        return time.monotonic() - began

    async def open_page(self, page: str) -> float:
        """Seconds until the page is whole."""
        began, self._page = time.monotonic(), page
        await self._rerun()
        await self.until(lambda: self._drawn == self._pages[page])
        return time.monotonic() - began

    @property
    def _at_rest(self) -> bool:
        return not (self._goal or self._asked or self._sync_at)

    async def until(self, condition: Any) -> None:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            while not condition():
                await self._news.wait()
                self._news.clear()

    async def _rerun(self, request: dict[str, Any] | None = None) -> None:
        message = BackMsg()
        state = message.rerun_script
        state.query_string, state.page_name = self.query, self._page
        state.page_script_hash = self._pages.get(self._page or "playground", "")
        state.widget_states.widgets.extend(self._widgets.values())
        state.cached_message_hashes.extend(self._cached)
        if request:
            trigger = state.widget_states.widgets.add(
                id=f"$$STREAMLIT_INTERNAL_KEY_{self._port[0]}__events"
            )
            trigger.json_trigger_value = json.dumps([{"event": "event", "value": request}])
            state.fragment_id = self._port[1]
        await self._socket.send(message.SerializeToString())

    async def _listen(self) -> None:
        async for content in self._socket:
            assert isinstance(content, bytes)
            self.bytes_received += len(content)
            message = ForwardMsg.FromString(content)
            if message.ref_hash:
                message = self._cached[message.ref_hash]
            elif message.metadata.cacheable and not message.delta.fragment_id:
                self._cached[message.hash] = message
            match message.WhichOneof("type"):
                case "delta":
                    await self._take_element(message)
                case "navigation":
                    self._drawing = message.navigation.page_script_hash
                    pages = message.navigation.app_pages
                    self._pages = {
                        one.url_pathname or "playground": one.page_script_hash for one in pages
                    }
                case "page_info_changed":
                    self.query = message.page_info_changed.query_string
                case "script_finished":
                    if message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY:
                        self._drawn = self._drawing
                    self._news.set()

    async def _take_element(self, message: ForwardMsg) -> None:
        element = message.delta.new_element
        match kind := element.WhichOneof("type"):
            case "exception":
                self.errors.append(element.exception.message)
            case "alert" if element.alert.format == element.alert.ERROR:
                self.errors.append(element.alert.body)
            case "selectbox" | "text_input":
                widget = getattr(element, kind)
                if self._ids.get(widget.label) != widget.id:
                    self._widgets.pop(widget.label, None)
                self._ids[widget.label] = widget.id
            case "bidi_component" if element.bidi_component.id.endswith("stage-port"):
                self._port = (element.bidi_component.id, message.delta.fragment_id)
                await self._receive(_unpacked(memoryview(element.bidi_component.bytes))["content"])
                self._news.set()

    async def _receive(self, reply: dict[str, Any]) -> None:
        if "refusal" in reply:
            self.errors.append(reply["refusal"])
            return
        if "push" in reply:
            self._asked, self._nudged = None, self._playing
        elif self._asked and reply["number"] == self._asked[0]:
            self._sync_at, self._asked = None if self._asked[2] else self._sync_at, None
        names = {name: reply[name] for name in self.has}
        if names != self.has and "scene" in reply:
            scene, self.has = reply["scene"], names
            self._step, self._reached, self._speed = scene["step"], scene["reached"], scene["speed"]
            self._buffer.clear()
            self._goal, reply["goal"], self._rest_until = {"id": 0, "step": self._step}, 0, 0
            self._sync_at = self._sync_at if "push" in reply else time.monotonic() + _SYNC_SECONDS
        if self._goal and "still" in reply and reply["goal"] == self._goal["id"]:
            self.frame, sharp, self._goal = reply["still"], self._goal.get("sharp"), None
            if sharp:
                self._sync_at = time.monotonic() + _SYNC_SECONDS
            elif not self._playing:
                await self._aim(sharp=True)
        elif self._playing and not self._goal and "frames" in reply:
            end = self._buffer[-1][0]["step"] if self._buffer else self._step
            self._lead = max(_LOW_BUFFER_SECONDS, 1.5 * reply["rest"])
            self._rest_until = time.monotonic() + reply["rest"]
            self._due = self._due if self._buffer else max(self._due, time.monotonic())
            self._buffer += [
                (one, reply["seconds"]) for one in reply["frames"] if one["step"] > end
            ]
        await self._ask()

    async def _aim(self, *, sharp: bool) -> None:
        self._buffer.clear()
        self._count += 1
        self._goal, self._asked = {"id": self._count, "step": self._step, "sharp": sharp}, None
        await self._ask()

    async def _keep_time(self) -> None:
        while True:
            await asyncio.sleep(0.05)
            while self._buffer and self._due <= time.monotonic():
                before, (self.frame, seconds) = self.frame, self._buffer.popleft()
                self.epochs_seen += self.frame["time"] - before["time"]
                self.frames_seen += 1
                self._step, self._due = self.frame["step"], self._due + seconds
                self._reached = max(self._reached, self._step)
                self._news.set()
            await self._ask()

    async def _ask(self) -> None:
        now = time.monotonic()
        if (
            self._page
            or not self._port[0]
            or (self._asked and now - self._asked[1] < _RETRY_SECONDS)
        ):
            return
        hungry = self._playing and sum(seconds for _frame, seconds in self._buffer) < self._lead
        hungry &= now >= self._rest_until
        sync = self._sync_at is not None and now >= self._sync_at and not self._goal
        if not (hungry or sync or self._goal or self._nudged or self._asked):
            return
        after = self._buffer[-1][0]["step"] if self._buffer else self._step
        self._count += 1
        self._asked, self._nudged = (self._count, now, sync), False
        await self._rerun(
            {"client": "student", "number": self._count, **self.has, "sync": sync, "commands": []}
            | {
                "at": self._step,
                "reached": self._reached,
                "playing": self._playing,
                "speed": self._speed,
            }
            | {
                "options": {"panel": "network", "hard": False, "histograms": False},
                "goal": self._goal,
            }
            | {"after": after if hungry and not self._goal else None}
        )
