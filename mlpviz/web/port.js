// The invisible end of the wire. Streamlit may remount it at any time, so it keeps nothing.

export const wire = {
  send: null, // set while a port is mounted
  receive: null, // set while a stage is mounted
  early: null, // an answer that came before the stage did
  quietUntil: 0,
  clashed: false,
};

// Streamlit sends what happens in one instant as one message, and if a request is part of it, reruns
// only the port. So requests keep clear of a hand on its widgets, or else ask for the page afterwards.
const CLEAR_MS = 40;

export function port(host, send) {
  let sentAt = -Infinity;
  const request = (message) => {
    sentAt = performance.now();
    send(message);
  };
  const listening = new AbortController();
  for (const type of ["pointerdown", "pointerup", "keydown"]) {
    const note = ({ target, key }) => {
      const used = type !== "keydown" || ["Enter", " "].includes(key);
      if (!used || target === document.body || target.closest?.(".mv-stage")) return;
      wire.quietUntil = performance.now() + (type === "pointerdown" ? 10 : 1) * CLEAR_MS;
      wire.clashed ||= type !== "pointerdown" && performance.now() - sentAt < CLEAR_MS;
    };
    window.addEventListener(type, note, { signal: listening.signal, capture: true });
  }
  wire.send = request;
  return {
    update(reply) {
      if (wire.receive) wire.receive(reply);
      else wire.early = reply;
    },
    close() {
      listening.abort();
      if (wire.send === request) wire.send = null;
    },
  };
}
