// Tells Python where Back and Forward lead. It cannot tell them from a stale address by itself.

export function history(host, send) {
  const report = () => send(window.location.search);
  window.addEventListener("popstate", report);
  return { update() {}, close: () => window.removeEventListener("popstate", report) };
}
