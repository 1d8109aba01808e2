// Small helpers for the words that Python sends.

export const fill = (template, values) => template.replace(/\{(\w+)\}/g, (_, name) => values[name]);

export const short = (value) => String(Number(value.toPrecision(4))).replace("e+", "e");

// Users' names stay text: nothing here is ever read as HTML.
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}
