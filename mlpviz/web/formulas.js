// Shrinks a formula that is wider than its place. Cut short, it would show a wrong number.
export function formulas() {
  const fit = () => {
    for (const box of document.querySelectorAll(".katex-display")) {
      box.style.fontSize = "";
      const needed = Math.max(
        ...[...box.querySelectorAll(".base")].map((part) => part.offsetWidth),
      );
      if (needed > box.clientWidth) box.style.fontSize = `${(98 * box.clientWidth) / needed}%`;
    }
  };
  const holdsFormula = (node) =>
    node.matches?.(".katex-display") || node.querySelector?.(".katex-display");
  const observer = new MutationObserver(
    (records) =>
      records.some(
        ({ target, addedNodes }) =>
          target.parentElement?.closest(".katex-display") || [...addedNodes].some(holdsFormula),
      ) && fit(),
  );
  observer.observe(document.body, { childList: true, characterData: true, subtree: true });
  window.addEventListener("resize", fit);
  document.fonts.addEventListener("loadingdone", fit);
  return {
    update: fit,
    close() {
      observer.disconnect();
      window.removeEventListener("resize", fit);
      document.fonts.removeEventListener("loadingdone", fit);
    },
  };
}
