// Matrices side by side with signs between them. Typing in a cell sends its text to Python.

import { element } from "./text.js";

export function matrices(host, send) {
  host.className = "mv-matrices";
  return {
    update({ terms }) {
      const focused = host.contains(document.activeElement) ? document.activeElement : null;
      const typing = focused && focused.value !== focused.defaultValue && !focused.dataset.sent;
      host.replaceChildren(
        ...terms.map((term) => (term.sign ? element("b", {}, term.sign) : matrix(term, send))),
      );
      const again = focused && host.querySelector(`[name="${focused.name}"]`);
      if (typing && again) again.value = focused.value;
      again?.focus();
      if (!typing) again?.select();
    },
  };
}

// A matrix with a `name` can be edited. `lit` gives the row or column that is being explained.
function matrix({ name, title, cells, rows, columns, lit }, send) {
  const grid = element("div", { style: `grid-template-columns:repeat(${columns.length},auto)` });
  cells.forEach((texts, down) => {
    texts.forEach((text, across) => {
      const [row, column] = [rows[down], columns[across]];
      const cell = element("input", {
        defaultValue: text,
        readOnly: !name,
        tabIndex: name ? 0 : -1,
      });
      cell.name = `${name}-${row}-${column}`;
      cell.style.width = `${Math.max(4, text.length) + 1.5}ch`;
      cell.setAttribute("aria-label", `${title} [${row + 1}, ${column + 1}]`);
      cell.classList.toggle(
        "mv-lit",
        (lit.row ?? row) === row && (lit.column ?? column) === column,
      );
      cell.onchange = () => {
        if (!cell.isConnected || cell.dataset.sent === cell.value) return;
        cell.dataset.sent = cell.value;
        send({ name, row, column, text: cell.value });
      };
      grid.append(cell);
    });
  });
  return element("figure", {}, element("figcaption", {}, title), grid);
}
