"""A student without a browser: speaks Streamlit's websocket protocol, and fetches frames as the player does."""

import asyncio
import json
import time
from collections import deque
from typing import Any

import aiohttp
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState

_LOW_BUFFER_SECONDS = 0.3  # as in player.js
_PATIENCE_SECONDS = 60


def unpacked(packet: memoryview) -> Any:
    """The JSON of a packet and of the packets in it. Arrays are only for painting."""
    start = 4 + int.from_bytes(packet[:4], "little")

    def opened(value: Any) -> Any:
        if isinstance(value, list):
            return [opened(item) for item in value]
        if isinstance(value, dict) and value.get("$") == "packet":
            return unpacked(packet[start + value["at"] :])
        return value

    header = json.loads(bytes(packet[4:start]))
    return (
        {key: opened(value) for key, value in header.items()}
        if isinstance(header, dict)
        else header
    )


class Student:
    """A tab. `frame` is the one on screen, and `epochs_seen` sums the epochs of play."""

    def __init__(self, url: str, query: str, page: str = "") -> None:
        self.url, self._first_address = url, {"page": page, "query": query}
        self.errors: list[str] = []
        self.frame: dict[str, Any] = {}
        self.summary: dict[str, Any] = {}  # of its state, as `web/session.js` gets it
        self.epochs_seen, self.frames_seen, self.bytes_received = 0.0, 0, 0
        self._page, self._pages = page, {"": ""}
        self._widgets: dict[str, WidgetState] = {}
        self._ids: dict[str, str] = {}
        self._sent: dict[str, Any] = {"hello": None, "events": []}
        self._buffer: deque[tuple[dict[str, Any], float]] = deque()
        self._goal: dict[str, Any] | None = None
        self._scene, self._playing, self._drawn = "", False, False
        self._count = self._step = self._reached = 0
        self._due = self._rest = self._rest_until = 0.0
        self._news, self._wanting = asyncio.Event(), asyncio.Event()

    @property
    def query(self) -> str:
        return str([*self.summary["addresses"].values()][-1].partition("?")[2])

    async def arrive(self) -> None:
        self._http = aiohttp.ClientSession(self.url)
        self._socket = await self._http.ws_connect("/_stcore/stream", max_msg_size=0, compress=15)
        self._tasks = [
            asyncio.create_task(work) for work in (self._listen(), self._keep_time(), self._fetch())
        ]
        await self._rerun()
        await self.until(lambda: self._drawn and not self._goal)

    async def leave(self) -> None:
        for task in self._tasks:
            if task.done():
                self.errors.append(f"The connection ended: {task.exception()!r}")
            task.cancel()
        await self._http.close()

    async def play(self) -> None:
        self._playing, self._rest_until = True, 0
        self._wanting.set()
        await self._rerun()

    async def pause(self) -> None:
        self._playing = False
        self._aim(sharp=True)
        await self.until(lambda: not self._goal)
        await self._rerun()
        await self.until(lambda: self._drawn)

    async def change(self, label: str, text: str) -> float:
        """Seconds from using a control to having a picture of the changed run."""
        before, began = self.summary["revision"], time.monotonic()
        self._widgets[label] = WidgetState(id=self._ids[label], string_value=text)
        await self._rerun()
        await self.until(lambda: self.summary["revision"] != before and not self._goal)
        return time.monotonic() - began

    async def open_page(self, page: str) -> float:
        """Seconds until the page is whole."""
        began, self._page = time.monotonic(), page
        await self._rerun({"kind": "page", "page": page})
        await self.until(lambda: self._drawn)
        return time.monotonic() - began

    async def until(self, condition: Any) -> None:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            while not condition():
                await self._news.wait()
                self._news.clear()

    async def _rerun(self, *events: dict[str, Any]) -> None:
        """Each message takes the position on screen with it."""
        if self.summary.get("staged"):
            position = {"step": self._step, "reached": self._reached, "playing": self._playing}
            events = ({"kind": "position", **self.summary["position"], **position}, *events)
        for event in events:
            self._count += 1
            named = {name: self.summary[name] for name in ("generation", "revision")}
            self._sent["events"].append({"id": self._count, **named, **event})
        message, self._drawn = BackMsg(), False
        state = message.rerun_script
        state.page_name, state.page_script_hash = self._page, self._pages.get(self._page, "")
        state.widget_states.widgets.extend(self._widgets.values())
        if session := self._ids.get("session"):
            state.widget_states.widgets.add(id=session, json_value=json.dumps({"sent": self._sent}))
        await self._socket.send_bytes(message.SerializeToString())

    async def _listen(self) -> None:
        async for received in self._socket:
            self.bytes_received += len(received.data)
            message = ForwardMsg.FromString(received.data)
            match message.WhichOneof("type"):
                case "delta":
                    await self._take_element(message.delta.new_element)
                case "navigation":
                    self._pages = {
                        one.url_pathname: one.page_script_hash
                        for one in message.navigation.app_pages
                    }
                case "script_finished" if (
                    message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY
                ):
                    self._drawn = bool(self.summary) and not self._sent["events"]
            self._news.set()

    async def _take_element(self, element: Any) -> None:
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
            case "bidi_component" if element.bidi_component.id.endswith("-session"):
                self._ids["session"] = element.bidi_component.id
                await self._follow(unpacked(memoryview(element.bidi_component.bytes))["content"])

    async def _follow(self, summary: dict[str, Any]) -> None:
        if "token" not in summary:
            counts = {"id": 1, "index": 1, "generation": 0, "revision": 0, "confirmed": 0}
            self._sent["hello"] = counts | self._first_address
            await self._rerun()
            return
        events = [event for event in self._sent["events"] if event["id"] > summary["confirmed"]]
        moved, self.summary = summary["revision"] != self.summary.get("revision"), summary
        self._sent = {"hello": None, "events": events}
        if moved and summary["staged"]:
            self._step, self._reached = summary["position"]["step"], summary["position"]["reached"]
            self._aim(sharp=False)

    def _aim(self, *, sharp: bool) -> None:
        self._buffer.clear()
        self._goal, self._rest_until = {"sharp": sharp}, 0
        self._wanting.set()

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
            low = sum(seconds for _frame, seconds in self._buffer) < max(
                _LOW_BUFFER_SECONDS, 1.5 * self._rest
            )
            if self._playing and low and time.monotonic() >= self._rest_until:
                self._wanting.set()

    async def _fetch(self) -> None:
        while await self._wanting.wait():
            goal, summary = self._goal, self.summary
            request = summary["run"] | {
                "token": summary["token"],
                "player": "student",
                "scene": self._scene,
                "options": {"panel": "network"},
                "speed": summary["position"]["speed"],
                "goal": goal,
                "step": self._buffer[-1][0]["step"] if self._buffer else self._step,
                "onScreen": self._step,
                "reached": self._reached,
            }
            async with self._http.post("/api/stage", json=request) as response:
                self.bytes_received += len(content := await response.read())
            if not response.ok:
                self.errors.append(content.decode())
                await asyncio.sleep(1)
            elif goal is self._goal:
                self._take(unpacked(memoryview(content)))
            if not self._goal:
                self._wanting.clear()
            self._news.set()

    def _take(self, reply: dict[str, Any]) -> None:
        self._scene = reply.get("scene", {}).get("name", self._scene)
        if self._goal and "still" in reply:
            self.frame, sharp, self._goal = reply["still"], self._goal["sharp"], None
            if not (sharp or self._playing):
                self._aim(sharp=True)
        elif "frames" in reply:
            self._rest, self._rest_until = reply["rest"], time.monotonic() + reply["rest"]
            self._due = self._due if self._buffer else max(self._due, time.monotonic())
            self._buffer += [(frame, reply["seconds"]) for frame in reply["frames"]]
