// What belongs to the whole window: its language, and projector mode.

// The size that projector mode lays pages out for, before they are scaled to the screen.
const [WIDTH, HEIGHT] = [914, 514];
const CROWDED = 1.19; // how much larger it is for a page with more on it
const CLICKER = { PageDown: "next", ArrowRight: "next", PageUp: "back", ArrowLeft: "back" };

export const screen = { scale: 1, presenting: false };
export const calm = matchMedia("(prefers-reduced-motion: reduce)");

// A pointer's place within an element, in the element's own pixels.
export function within(node, { clientX, clientY }) {
  const box = node.getBoundingClientRect();
  return [(clientX - box.left) / screen.scale, (clientY - box.top) / screen.scale];
}

// On a projector a figure gives up some of its height to stay on the screen.
// Returns a function that sets the height it would like, or with none stops following the screen.
export function fitted(host) {
  let [wanted, later] = [0, null];
  const fit = () => {
    const scrolled = host.closest('[data-testid="stMain"]')?.scrollTop ?? 0;
    const room = (window.innerHeight - host.getBoundingClientRect().top) / screen.scale - scrolled;
    const shrinks = screen.presenting && room > wanted / 2;
    host.style.height = `${shrinks ? Math.min(wanted, Math.floor(room) - 4) : wanted}px`;
  };
  return (height) => {
    wanted = height;
    clearTimeout(later);
    window[height ? "addEventListener" : "removeEventListener"]("resize", fit);
    if (!height) return;
    if (screen.presenting) fit();
    else host.style.height = `${height}px`;
    later = setTimeout(() => screen.presenting && fit(), 500); // what stands above may come late
  };
}

const root = document.documentElement;

function fitScreen() {
  const room = Math.min(window.innerWidth / WIDTH, window.innerHeight / HEIGHT);
  const crowded = root.classList.contains("mv-crowded");
  screen.scale = screen.presenting ? Math.max(1, room / (crowded ? CROWDED : 1)) : 1;
  root.style.setProperty("--mv-scale", screen.scale);
}
window.addEventListener("resize", fitScreen, true);

function onClicker(event) {
  const button = document.querySelector(`.st-key-lesson-${CLICKER[event.key]} button`);
  const arrowsAreOwn = event.target.closest("input, select, [role=slider], .mv-keyed");
  const chord = event.shiftKey || event.ctrlKey || event.metaKey || event.altKey;
  if (!screen.presenting || !button || chord || (event.key.startsWith("Arrow") && arrowsAreOwn))
    return;
  event.preventDefault();
  event.stopPropagation();
  button.click();
}
window.addEventListener("keydown", onClicker, true);

let setUp;
export function setUpScreen({ run: { lang }, present, crowded, words }) {
  if (setUp === (setUp = [lang, present, crowded].join())) return;
  root.lang = lang === "zh" ? "zh-Hans" : lang;
  for (const name in words) root.style.setProperty(`--mv-${name}`, JSON.stringify(words[name]));
  root.classList.toggle("mv-crowded", crowded && present);
  root.classList.toggle("mv-presenting", (screen.presenting = present));
  window.dispatchEvent(new Event("resize"));
}
