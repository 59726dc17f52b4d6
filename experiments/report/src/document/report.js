"use strict";
// Sorting, filtering and tips. The page is whole without them, and text from it is only ever handled as text.

/** @type {Map<string, number>} */
const UNITS = new Map([
  ["µs", 1e3], ["ms", 1e6], ["s", 1e9],
  ["KiB", 2 ** 10], ["MiB", 2 ** 20], ["GiB", 2 ** 30],
  ["k", 1e3], ["M", 1e6], ["G", 1e9],
]);
const QUANTITY = /^(?:over |±)?([+-]?\d+(?:\.\d+)?(?:e[+-]?\d+)?) ?(µs|ms|s|[KMG]iB|[kMG])?(?![\w-])/;
const NAMES = new Intl.Collator("en", { numeric: true });
/** A shorter table gets no filter. */
const FEWEST_FILTERED_ROWS = 4;

/**
 * The number with which a cell starts, in the smallest of its units.
 * @param {string} text
 * @returns {number} NaN if there is none
 */
function quantity(text) {
  const match = QUANTITY.exec(text);
  return match ? Number(match[1]) * (UNITS.get(match[2]) ?? 1) : NaN;
}

/**
 * Cells without a value come last in both directions.
 * @param {HTMLTableRowElement[]} rows
 * @param {number} column
 * @param {number} direction 1 or -1
 * @returns {HTMLTableRowElement[]}
 */
function sorted(rows, column, direction) {
  const cells = rows.map((row) => ({ row, text: row.cells[column].textContent }));
  const isBlank = (/** @type {{text: string}} */ cell) => cell.text === "" || cell.text === "–";
  const filled = cells.filter((cell) => !isBlank(cell));
  const isNumeric = filled.every((cell) => !Number.isNaN(quantity(cell.text)));
  filled.sort((a, b) => direction * (isNumeric ? quantity(a.text) - quantity(b.text) : NAMES.compare(a.text, b.text)));
  return [...filled, ...cells.filter(isBlank)].map((cell) => cell.row);
}

/**
 * A row that starts with empty cells continues the one above, and must say so before they are parted.
 * @param {HTMLTableRowElement[]} rows
 * @returns {void}
 */
function completeRows(rows) {
  rows.slice(1).forEach((row, above) => {
    for (const cell of row.cells) {
      if (cell.textContent !== "") break;
      cell.textContent = rows[above].cells[cell.cellIndex].textContent;
    }
  });
}

/**
 * A heading sorts upwards, then downwards, and then restores the order.
 * @param {HTMLTableElement} table
 * @param {HTMLTableRowElement[]} rows
 * @returns {void}
 */
function addSorting(table, rows) {
  const headings = [...table.rows[0].cells];
  for (const heading of headings) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    heading.addEventListener("click", () => {
      const before = heading.getAttribute("aria-sort");
      const direction = before === null ? 1 : before === "ascending" ? -1 : 0;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      if (direction) heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
      completeRows(rows);
      table.tBodies[0].append(...(direction ? sorted(rows, heading.cellIndex, direction) : rows));
    });
  }
}

/**
 * Puts a field before `place` that hides those of `items` that lack one of its words.
 * @template {HTMLElement} Item
 * @param {Element} place
 * @param {Item[]} items
 * @param {() => string[]} texts of the items
 * @returns {void}
 */
function addFilter(place, items, texts) {
  const field = Object.assign(document.createElement("input"), { type: "search", placeholder: "Filter", ariaLabel: "Filter" });
  const count = document.createElement("output");
  const line = Object.assign(document.createElement("div"), { className: "filter" });
  line.append(field, count);
  place.before(line);
  field.addEventListener("input", () => {
    const words = field.value.toLowerCase().split(/\s+/).filter(Boolean);
    texts().forEach((text, n) => (items[n].hidden = !words.every((word) => text.toLowerCase().includes(word))));
    count.value = words.length ? `${items.filter((item) => !item.hidden).length} of ${items.length}` : "";
  });
}

/**
 * Shows a point's title at once, in place of the browser's own slow tip.
 * @returns {void}
 */
function addTips() {
  const tip = Object.assign(document.createElement("div"), { id: "tip", role: "tooltip", hidden: true });
  document.body.append(tip);
  document.addEventListener("pointerover", (event) => {
    const spot = event.target.closest(".spots circle");
    tip.hidden = !spot;
    if (!spot) return;
    spot.ariaLabel ??= spot.textContent;
    spot.replaceChildren();
    tip.textContent = spot.ariaLabel;
    const box = spot.getBoundingClientRect();
    tip.style.left = "0";
    const left = Math.min(box.left, document.documentElement.clientWidth - tip.offsetWidth - 8);
    tip.style.left = `${scrollX + Math.max(0, left)}px`;
    tip.style.top = `${scrollY + box.bottom + 8}px`;
  });
}

/**
 * Unfolds the program that a link leads to, even if the filter hides it.
 * @param {string} fragment
 * @returns {void}
 */
function reveal(fragment) {
  const program = document.getElementById(fragment.slice(1))?.closest("details.program");
  if (program) Object.assign(program, { open: true, hidden: false });
}

for (const table of document.querySelectorAll("table")) {
  const rows = [...table.tBodies[0].rows];
  if (rows.length > 1) addSorting(table, rows);
  if (rows.length < FEWEST_FILTERED_ROWS) continue;
  addFilter(table.parentElement, rows, () => {
    completeRows(rows);
    return rows.map((row) => [...row.cells].map((cell) => cell.textContent).join("\n"));
  });
}
const programs = [...document.querySelectorAll("details.program")];
if (programs.length >= FEWEST_FILTERED_ROWS) {
  addFilter(programs[0], programs, () => programs.map((program) => program.firstElementChild.textContent));
}
addTips();
document.addEventListener("click", (event) => reveal(event.target.closest("a")?.getAttribute("href") ?? ""));
