// The source, the graphs and the machine code. Each marks what comes from the selected places.

/**
 * @typedef {{places: Set<number>, node?: Operation, instruction?: Instruction, line?: number, pane?: Pane}} Selection
 *   `pane` is where it was made, which therefore does not scroll.
 * @typedef {"whole" | "near" | "text"} View
 */

/** @param {string} text @param {string} title @param {() => void} action @param {string} [className] */
function button(text, title, action, className = "") {
  return Object.assign(element("button", className, text), { title, onclick: action });
}

/** @param {Object<string, boolean>} classes */
const classList = (classes) => Object.keys(classes).filter((name) => classes[name]).join(" ");

/** A section with a caption. A subclass has `find`, which gives the marked items, `draw` and `reveal`. */
class Pane {
  /** @param {string} id @param {string} name @param {Side} [side] */
  constructor(id, name, side) {
    this.side = side;
    /** @type {Selection} */
    this.selection = { places: new Set() };
    this.note = element("p", "");
    this.next = button("", "Scrolls to the next", () => this.reveal([this.marks[++this.turn % this.marks.length]]), "next-mark");
    this.caption = element("div", "caption", element("b", "", name), this.note, this.next);
    this.section = document.getElementById(id);
    this.section.append(this.caption);
    if (side) this.section.classList.add(`side-${side.number}`);
  }

  /** @param {Selection} selection */
  mark(selection) {
    this.selection = selection;
    this.marks = this.find(selection);
    this.turn = 0;
    this.next.hidden = this.marks.length === 0;
    this.next.textContent = `${this.marks.length} marked ›`;
    this.draw();
    if (selection.pane !== this) this.reveal(this.marks);
  }
}

class SourcePane extends Pane {
  /** @param {Side[]} sides @param {(selection: Selection) => void} select */
  constructor(sides, select) {
    super("source", "Source");
    this.note.append("operations in ", element("b", "side-0", sides[0].name), " and ", element("b", "side-1", sides[1].name));
    this.find(this.selection);
    this.labelWidth = DATA.source.reduce((widest, [label]) => Math.max(widest, label?.length ?? 0), 0);
    this.list = new List((line) => this.row(line), (line) => select({ ...lineSelection(line), pane: this }));
    this.section.append(this.list.element);
  }

  /** @param {Graph[]} graphs */
  show(graphs) {
    this.tallies = graphs.map((graph) => (graph.tally ??= tally(graph)));
    this.tallyWidth = 1 + Math.max(...this.tallies.map((counts) => `${counts.reduce((a, b) => Math.max(a, b))}`.length));
    this.list.show([...DATA.source.keys()]);
  }

  /** The lines whose counts differ, the most different first. @returns {number[]} */
  differences() {
    const size = (line) => Math.abs(this.tallies[0][line] - this.tallies[1][line]);
    return this.list.items.filter(size).sort((a, b) => size(b) - size(a));
  }

  /** @param {Selection} selection */
  find({ places, line }) {
    const chains = [...places].map(chain);
    this.lines = new Set(line === undefined ? chains.map(([own]) => own.line) : [line]);
    this.related = new Set(chains.flat().map((place) => place.line));
    this.point = line === undefined && chains.length === 1 ? chains[0][0] : undefined;
    return [...this.lines];
  }

  /** @param {number} line */
  row(line) {
    const [label, text] = DATA.source[line];
    if (label === null) return element("div", "heading", text);
    const counts = this.tallies.map((counts) => counts[line]);
    const cell = (count, side) => element("span", `tally side-${side}`, `${counts.some(Boolean) ? count : ""}`.padStart(this.tallyWidth));
    const gutter = element("span", "gutter", ` ${label.padStart(this.labelWidth)}`);
    const classes = classList({ marked: this.lines.has(line), near: this.related.has(line), differs: counts[0] !== counts[1] });
    if (this.point?.line !== line) return element("div", classes, ...counts.map(cell), gutter, text);
    const [before, rest] = [text.slice(0, this.point.column), text.slice(this.point.column)];
    const [word] = rest.match(/^[\w$.]+|^.?/su);
    return element("div", classes, ...counts.map(cell), gutter, before, element("u", "", word), rest.slice(word.length));
  }

  draw() {
    this.list.draw();
  }

  reveal(lines) {
    this.list.reveal(lines);
    const { element } = this.list;
    const word = element.querySelector("u");
    element.scrollLeft = word ? word.offsetLeft + word.offsetWidth + 10 * CHAR_WIDTH - element.clientWidth : 0;
  }
}

/** A line stands for all that comes from it, and for all that is inlined there. @returns {Selection} */
function lineSelection(line) {
  const places = new Set();
  // A call comes before the places that are inlined at it.
  PLACES.forEach((place, index) => (place.line === line || places.has(place.call)) && places.add(index));
  return { places, line };
}

/** @param {Operation[]} nodes @returns {Set<number>} */
const placesOf = (nodes) => new Set(nodes.map((node) => node.place).filter((place) => place !== NONE));

class GraphPane extends Pane {
  /** @param {Side} side @param {(selection: Selection) => void} select */
  constructor(side, select) {
    super(`graph-${side.number}`, side.name, side);
    const choose = (node) => select({ places: placesOf(node ? [node] : []), node, pane: this });
    this.near = new Set();
    this.marked = new Set();
    this.drawing = new Drawing(choose, (node) => this.emphasis(node));
    this.list = new List((item) => this.row(item), choose);
    this.zoom = element("span", "",
      button("−", "Zooms out, as does Ctrl with the wheel", () => this.drawing.zoom(1 / 1.5)),
      button("+", "Zooms in", () => this.drawing.zoom(1.5)),
      button("Fit", "Shows the whole graph", () => this.drawing.fit(), "fit"));
    this.caption.append(this.zoom);
    this.section.append(this.drawing.element, this.list.element);
  }

  /** @param {number} phase @param {View} view */
  show(phase, view) {
    const step = this.side.stepAt(phase);
    const graph = this.side.graph(step.graph);
    const isKept = graph === this.graph && view === this.view;
    Object.assign(this, { graph, view });
    this.note.textContent = `${plural(step.size, graph.isSea ? "node" : "operation")} after ${step.phase}`;
    this.drawing.element.toggleAttribute("hidden", view === "text");
    this.zoom.hidden = view === "text";
    this.list.element.hidden = view !== "text";
    if (view === "text") this.list.show(graph.isSea ? graph.nodes : graph.blocks.flatMap((block) => [block, ...block.nodes]));
    else if (view === "whole") this.drawing.show(graph);
    else if (!isKept) this.drawing.show(excerpt(graph, graph.nodes.find((it) => it.place !== NONE) ?? graph.nodes[0]));
  }

  /** @param {Selection} selection */
  mark(selection) {
    super.mark(selection);
    const { node, pane } = selection;
    const isOnRim = pane === this && node && this.view === "near" && this.drawing.graph.rim.has(node.block ?? node);
    if (isOnRim) this.surround(node);
  }

  /** Draws the excerpt around an operation. @param {Operation} node */
  surround(node) {
    this.drawing.show(excerpt(this.graph, node));
    this.drawing.reveal([node]);
  }

  /** The selected operation comes first, and what only joins others last. @param {Selection} selection */
  find({ places, node }) {
    this.near = new Set(node?.inputs.map((input) => input.node).concat(node.users));
    this.marked = operationsAt(this.graph, places);
    const rank = (it) => (it === node ? 0 : it.label === node?.label ? 1 : it.family === "joint" ? 3 : 2);
    const own = this.graph.nodes[node?.index] === node && node ? [node] : [];
    const all = [...new Set([...own, ...this.marked])].filter((it) => this.view === "text" || isDrawn(it));
    return all.sort((a, b) => rank(a) - rank(b) || a.index - b.index);
  }

  /** @param {Operation} node */
  emphasis(node) {
    return classList({ marked: this.marked.has(node), selected: node === this.selection.node, near: this.near.has(node) });
  }

  /** @param {Operation | Block} item */
  row(item) {
    if (!item.heading) return element("div", `${item.family} ${this.emphasis(item)}`, `  ${shortened(describe(item), 400)}`);
    const list = (word, blocks) => (blocks.length ? ` ${word} ${blocks.map((id) => `b${id}`).join(", ")}` : "");
    return element("div", "heading", item.heading + list("from", item.predecessors) + list("to", item.successors));
  }

  draw() {
    if (this.view === "text") this.list.draw();
    else this.drawing.redraw(this.selection.node);
  }

  reveal(nodes) {
    const wanted = nodes[0] === this.selection.node ? nodes.slice(0, 1) : nodes;
    if (this.view === "near" && wanted.length) this.surround(wanted[0]);
    else (this.view === "text" ? this.list : this.drawing).reveal(wanted);
  }
}

class CodePane extends Pane {
  /** @param {Side} side @param {(selection: Selection) => void} select */
  constructor(side, select) {
    super(`code-${side.number}`, side.name, side);
    this.marked = new Set();
    const copies = side.code.filter((instruction) => instruction.role === "copy").length;
    this.note.append(`${plural(side.code.length, "line")} of machine code, `, element("span", "copy", `${copies.toLocaleString("en")} by the allocator`));
    const choose = (instruction) => select({ places: placesOf(instruction.operations), instruction, pane: this });
    this.list = new List((item) => this.row(item), choose);
    this.section.append(this.list.element);
    this.list.show(side.code.flatMap((it) => (it.block === NONE ? [it] : [{ heading: `b${it.block}` }, it])));
  }

  /** @param {Instruction} instruction */
  isMarked({ operations }) {
    return operations.some((node) => this.marked.has(node));
  }

  /** @param {Selection} selection */
  find({ places, node }) {
    this.marked = operationsAt(this.side.schedule, places);
    const marked = this.side.code.filter((instruction) => this.isMarked(instruction));
    const own = marked.filter((instruction) => instruction.operations.includes(node));
    return [...new Set(own.concat(marked))];
  }

  /** @param {Instruction | {heading: string}} item */
  row(item) {
    if (item.heading) return element("div", "heading", item.heading);
    const selected = item === this.selection.instruction || item.operations.includes(this.selection.node);
    const classes = `${item.role} ${classList({ marked: this.isMarked(item), selected })}`;
    return element("div", classes, element("span", "gutter", item.offset.toString(16).padStart(5)), item.text);
  }

  draw() {
    this.list.draw();
  }

  reveal(instructions) {
    this.list.reveal(instructions);
  }
}
