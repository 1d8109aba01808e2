// What belongs to the whole window: its language, its history, and projector mode.

// The size that projector mode lays pages out for, before they are scaled to the screen.
const [WIDTH, HEIGHT] = [914, 514];
const CLICKER = { PageDown: "next", ArrowRight: "next", PageUp: "back", ArrowLeft: "back" };

export const screen = { scale: 1 };

// A pointer's place within an element, in the element's own pixels.
export function within(node, { clientX, clientY }) {
  const box = node.getBoundingClientRect();
  return [(clientX - box.left) / screen.scale, (clientY - box.top) / screen.scale];
}

export function frame(host, send) {
  const root = document.documentElement;
  const listening = new AbortController();
  const on = (type, listener) =>
    window.addEventListener(type, listener, { signal: listening.signal, capture: true });
  let presenting = false;
  const fit = () => {
    const room = Math.min(window.innerWidth / WIDTH, window.innerHeight / HEIGHT);
    screen.scale = presenting ? Math.max(1, room) : 1;
    root.style.setProperty("--mv-scale", screen.scale);
  };
  on("resize", fit);
  // Python cannot tell Back and Forward from a stale address by itself.
  on("popstate", () => send(window.location.search));
  on("keydown", (event) => {
    const button = document.querySelector(`.st-key-lesson-${CLICKER[event.key]} button`);
    const arrowsAreOwn = event.target.closest("input, select, [role=slider], .mv-keyed");
    const chord = event.shiftKey || event.ctrlKey || event.metaKey || event.altKey;
    if (!presenting || !button || chord || (event.key.startsWith("Arrow") && arrowsAreOwn)) return;
    event.preventDefault();
    event.stopPropagation();
    button.click();
  });
  return {
    update({ language, present }) {
      root.lang = language === "zh" ? "zh-Hans" : language;
      root.classList.toggle("mv-presenting", (presenting = present));
      fit();
    },
    close: () => listening.abort(),
  };
}
