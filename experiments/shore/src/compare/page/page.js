// The tables at the top, the controls, and what is selected.

const HELP = "Click an operation, a line or an instruction to mark all that has the same source. " +
  "Drag or scroll to move, Ctrl and the wheel to zoom; ← and → change the phase.";
/** A larger graph is first shown in excerpts. */
const LARGE_GRAPH = 600;
const VIEWS = ["whole", "near", "text"];
const ROLES = { copy: "The register allocator added it.", shared: "It serves the whole function." };

/** @param {string} id */
const byId = (id) => document.getElementById(id);

/** @param {number} seconds */
function duration(seconds) {
  const [value, unit] = seconds < 1e-3 ? [seconds * 1e6, "µs"] : [seconds * 1e3, "ms"];
  return `${value.toFixed(value < 10 ? 1 : 0)} ${unit}`;
}

class Page {
  constructor() {
    const select = (selection) => this.select(selection);
    this.sides = [new Side(0), new Side(1)];
    this.source = new SourcePane(this.sides, select);
    this.graphs = this.sides.map((side) => new GraphPane(side, select));
    this.code = this.sides.map((side) => new CodePane(side, select));
    /** @type {Selection} */
    this.selection = { places: new Set() };
    const sizes = this.sides.flatMap((side) => side.steps.map((step) => step.size));
    /** @type {View} */
    this.view = Math.max(...sizes) > LARGE_GRAPH ? "near" : "whole";
    this.writeHeader();
    this.writePhases();
    this.listen();
    // After the hand-over, a sea looks like a CFG.
    this.show(Math.max(0, DATA.phases.findLastIndex(([name]) => name === "hand-over") - 1));
  }

  /** A row of heads, and a row for each side. @param {string} id @param {(side: Side) => HTMLElement[]} cells */
  writeTable(id, heads, cells) {
    const row = (side) => element("tr", `side-${side.number}`, element("th", "", side.name), ...cells(side));
    byId(id).append(element("tr", "", element("th", ""), ...heads.map((head) => element("td", "", head))), ...this.sides.map(row));
  }

  writeHeader() {
    document.title = `${DATA.title}: ${this.sides[0].name} against ${this.sides[1].name}`;
    Object.assign(document.querySelector("h1"), { textContent: DATA.title, title: DATA.title });
    Object.assign(byId("subtitle"), { textContent: DATA.subtitle, title: DATA.subtitle });
    const texts = ({ number }) => [duration(DATA.time[number]), ...DATA.counts.map(([, both]) => both[number].toLocaleString("en"))];
    const heads = ["compile time", ...DATA.counts.map(([name]) => name)];
    this.writeTable("totals", heads, (side) => texts(side).map((text) => element("td", "", text)));
  }

  writePhases() {
    const longest = Math.max(...this.sides.flatMap((side) => side.steps.map((step) => step.time)));
    const cell = (step) => {
      if (!step) return element("td", "");
      const bar = element("i", "");
      bar.style.width = `${Math.round((44 * step.time) / longest)}px`;
      const size = step.size === null ? "" : element("b", "", step.size.toLocaleString("en"));
      return element("td", "", size, " ", element("span", "", duration(step.time)), bar);
    };
    const heads = DATA.phases.map(([name]) => element("button", "", name));
    this.writeTable("phases", heads, (side) => DATA.phases.map(([, both]) => cell(side.steps[both[side.number]])));
    byId("phases").title = `The operations after each phase, and its time. ${DATA.method}`;
    byId("phases").onclick = ({ target }) => target.closest("td") && this.show(target.closest("td").cellIndex - 1);
  }

  listen() {
    for (const view of VIEWS) byId(`as-${view}`).onclick = () => this.show(this.phase, view);
    byId("with-code").onclick = () => {
      byId("with-code").ariaPressed = !document.querySelector("main").classList.toggle("without-code");
    };
    byId("next-difference").onclick = () => this.selectNextDifference();
    byId("search").onkeydown = (event) => {
      event.stopPropagation();
      if (event.key === "Enter") this.search(event.target.value.trim());
    };
    const keys = {
      ArrowLeft: () => this.show(Math.max(0, this.phase - 1)),
      ArrowRight: () => this.show(Math.min(DATA.phases.length - 1, this.phase + 1)),
      Escape: () => this.select({ places: new Set() }),
      d: () => this.selectNextDifference(),
    };
    document.onkeydown = (event) => {
      if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      keys[event.key]();
    };
  }

  /** What is marked stays marked, so that it can be followed from phase to phase. @param {number} phase */
  show(phase, view = this.view) {
    Object.assign(this, { phase, view });
    for (const other of VIEWS) byId(`as-${other}`).ariaPressed = other === view;
    for (const cell of byId("phases").querySelectorAll("td")) cell.classList.toggle("current", cell.cellIndex === phase + 1);
    byId("phases").querySelector(".current").scrollIntoView({ block: "nearest", inline: "nearest" });
    for (const pane of this.graphs) pane.show(phase, view);
    this.source.show(this.graphs.map((pane) => pane.graph));
    const { node } = this.selection;
    const remains = this.graphs.some((pane) => pane.graph.nodes[node?.index] === node);
    this.select({ ...this.selection, node: remains ? node : undefined, pane: undefined });
  }

  /** @param {Selection} selection */
  select(selection) {
    this.selection = selection;
    for (const pane of [this.source, ...this.graphs, ...this.code]) pane.mark(selection);
    const { places, node, instruction, line } = selection;
    const where = line === undefined ? [...places].slice(0, 3).map(describePlace).join("; ") : "";
    const what = node ? describe(node) : (instruction?.text ?? DATA.source[line]?.join("  ") ?? "");
    const remark = (pane) => (pane.marks.some((it) => !places.has(it.place)) ? " (shared with another place)" : "");
    const counts = ({ number, name }) =>
      `${name}: ${plural(this.graphs[number].marks.length, "operation")}${remark(this.graphs[number])}, ` +
      plural(this.code[number].marks.length, "instruction");
    if (places.size) this.say(what, this.sides.map(counts).join("  ·  "), where && `from ${where}`);
    else if (what) this.say(what, ROLES[instruction?.role] ?? (line === undefined ? "It has no place in the source." : "No operation comes from it."));
    else this.say("", HELP, DATA.method);
  }

  /** @param {string} subject @param {string} detail @param {string} [remark] */
  say(subject, detail, remark = "") {
    byId("selected").replaceChildren(element("b", "", subject), `${subject && " "}${remark}`);
    byId("detail").textContent = detail;
  }

  selectNextDifference() {
    const lines = this.source.differences();
    if (!lines.length) return this.say("", "After this phase, every line has as many operations on both sides.");
    this.select(lineSelection(lines[(lines.indexOf(this.selection.line) + 1) % lines.length]));
  }

  /** Selects the next operation with this name or label, or line with this label or text. @param {string} query */
  search(query) {
    const wanted = query.toLowerCase();
    const has = (name, text) => name === wanted || text.toLowerCase().includes(wanted);
    const nodes = this.graphs.flatMap(({ graph }) => graph.nodes.filter((node) => isDrawn(node) && has(node.name, node.label)));
    const lines = [...DATA.source.keys()].filter((line) => DATA.source[line][0] !== null && has(...DATA.source[line]));
    const found = wanted ? nodes.concat(lines) : [];
    if (!found.length) return this.say(query, "No operation of this phase and no line matches it.");
    const next = found[(found.indexOf(this.selection.node ?? this.selection.line) + 1) % found.length];
    this.select(typeof next === "number" ? lineSelection(next) : { places: placesOf([next]), node: next });
  }
}

const page = new Page();
