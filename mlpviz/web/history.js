// The one writer of the browser's history. Python says what each entry holds.

export const root = new URL("../../../", import.meta.url);

// Streamlit would add an entry, without the run, for each page that it draws.
const [push, replace] = ["pushState", "replaceState"].map((name) => history[name].bind(history));
history.pushState = history.replaceState = () => {};

export const pageOf = (url) => url.pathname.split("/").at(-1);

// The entry that the browser is at. A new one is numbered by the time, apart from all before it.
export function entry() {
  if (!history.state?.index) replace({ index: Date.now() }, "");
  return { index: history.state.index, page: pageOf(location), query: location.search.slice(1) };
}

// `addresses` are those of the latest entries, by index. Any past the browser's own are added.
export function write(addresses) {
  for (const [key, address] of Object.entries(addresses).sort(([a], [b]) => a - b)) {
    const [index, own] = [Number(key), entry().index];
    const embedding = [...new URLSearchParams(location.search)].filter(([name]) =>
      name.startsWith("embed"),
    );
    const url = new URL(`./${address}`, root);
    if (embedding.length) url.search += `&${new URLSearchParams(embedding)}`;
    if (index > own) push({ index }, "", url);
    else if (index === own && url.href !== location.href) replace({ index }, "", url);
  }
  // Community Cloud shows the app in a frame, and copies this into its own address bar.
  const message = { stCommVersion: 1, type: "SET_QUERY_PARAM", queryParams: location.search };
  if (window.parent !== window) window.parent.postMessage(message, "*");
}
