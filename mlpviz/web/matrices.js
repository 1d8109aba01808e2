// Matrices side by side with signs between them. Typing in a cell sends its text to Python.

import { send } from "./session.js";
import { element } from "./text.js";

export function matrices(host) {
  host.className = "mv-matrices";
  let shape;
  return {
    // Cells stay in place while their shape does, so that typing is never interrupted.
    update({ terms, layer, typedRow, confirmed }) {
      const blank = terms.map((term) => ({ ...term, cells: null, lit: null }));
      if (shape !== (shape = JSON.stringify([blank, layer, typedRow]))) {
        const made = (term) =>
          term.sign ? element("b", {}, term.sign) : matrix(term, layer, typedRow);
        host.replaceChildren(...terms.map(made));
      }
      terms.forEach((term, index) => term.sign || fill(host.children[index], term, confirmed));
    },
  };
}

// A matrix with a `name` can be edited.
function matrix({ name, title, rows, columns }, layer, typedRow) {
  const grid = element("div", { style: `grid-template-columns:repeat(${columns.length},auto)` });
  for (const row of rows) {
    for (const column of columns) {
      const cell = element("input", { readOnly: !name, tabIndex: name ? 0 : -1 });
      cell.setAttribute("aria-label", `${title} [${row + 1}, ${column + 1}]`);
      const [kind, place] =
        {
          x: ["input", { row: typedRow ?? row, input: column }],
          w: ["parameter", { layer, neuron: column, input: row }],
          b: ["parameter", { layer, neuron: column }],
        }[name] ?? [];
      cell.oninput = () => (cell.keptUntil = Infinity);
      cell.onchange = () => (cell.keptUntil = send(kind, { ...place, value: cell.value }));
      cell.onblur = () => cell.keptUntil === Infinity && (cell.keptUntil = 0);
      grid.append(cell);
    }
  }
  return element("figure", {}, element("figcaption", {}, title), grid);
}

// What was typed stays until Python has `confirmed` it. `lit` is the row or column being explained.
function fill(figure, { cells, rows, columns, lit }, confirmed) {
  cells.flat().forEach((text, index) => {
    const cell = figure.lastChild.children[index];
    const [row, column] = [
      rows[Math.floor(index / columns.length)],
      columns[index % columns.length],
    ];
    cell.classList.toggle("mv-lit", (lit.row ?? row) === row && (lit.column ?? column) === column);
    if (cell.keptUntil > confirmed) return;
    cell.style.width = `${Math.max(4, text.length) + 1.5}ch`;
    if (cell.value === text) return;
    cell.value = text;
    if (cell === document.activeElement) cell.select();
  });
}
