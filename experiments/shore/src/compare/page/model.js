// The page's data, decoded. page.rs says how it is written.

/**
 * @typedef {{heading: number, line: number, column: number, call: number}} Place
 * @typedef {{node: Operation, kind: number}} Input
 * @typedef {{index: number, name: string, label: string, family: string, isNamed: boolean, place: number,
 *   inputs: Input[], users: Operation[], block?: Block}} Operation
 * @typedef {{id: number, nodes: Operation[], predecessors: number[], successors: number[], heading: string}} Block
 * @typedef {{nodes: Operation[], blocks: Block[], isSea: boolean}} Graph
 * @typedef {{offset: number, text: string, role: string, block: number, operations: Operation[]}} Instruction
 */

const DATA = JSON.parse(document.getElementById("data").textContent);
const NONE = -1;
const [VALUE, STATE, EFFECT, CONTROL] = [0, 1, 2, 3];
const EDGE_KINDS = 4;
/** @type {Place[]} */
const PLACES = DATA.places.map(([heading, line, column, call]) => ({ heading, line, column, call }));

/** A place, and then the calls that it is inlined at. @param {number} place @returns {Place[]} */
function chain(place) {
  const places = [];
  for (; place !== NONE; place = PLACES[place].call) places.push(PLACES[place]);
  return places;
}

/** The sets of places with one value that each place is in. @type {Map<number, {opcode: string, places: Set<number>}[]>} */
const EQUALS = new Map();
for (const [opcode, list] of DATA.equals) {
  const set = { opcode, places: new Set(list) };
  for (const place of list) EQUALS.set(place, [...(EQUALS.get(place) ?? []), set]);
}

/**
 * The operations that come from `places`. If value numbering removed one, it is the nearest of its equals.
 * @param {Graph} graph @param {Set<number>} places @returns {Set<Operation>}
 */
function operationsAt(graph, places) {
  const byPlace = (graph.byPlace ??= Map.groupBy(graph.nodes, (node) => node.place));
  const at = (place, opcode) => (byPlace.get(place) ?? []).filter((node) => node.label.split(/[.[]/)[0] === opcode);
  const found = new Set([...places].flatMap((place) => byPlace.get(place) ?? []));
  for (const place of places) {
    for (const { opcode, places: equals } of (EQUALS.get(place) ?? []).filter((set) => !at(place, set.opcode).length)) {
      const others = [...equals].flatMap((other) => at(other, opcode));
      const nearest = others.findLast((node) => node.place < place) ?? others[0];
      if (nearest) found.add(nearest);
    }
  }
  return found;
}

/** @param {{nodes: number[], blocks: [number, number[], number[]][]}} encoded @returns {Graph} */
function decodeGraph({ nodes: numbers, blocks }) {
  const isSea = blocks.length === 0;
  const nodes = [];
  const byId = new Map();
  for (let at = 0, id = 0, place = 0; at < numbers.length; at += 4 + numbers[at + 3]) {
    id += numbers[at];
    place += numbers[at + 1];
    const [label, family, isNamed] = DATA.labels[numbers[at + 2]];
    const inputs = numbers.slice(at + 4, at + 4 + numbers[at + 3]);
    const name = (isSea ? "n" : "v") + id;
    nodes.push({ index: nodes.length, name, label, family, isNamed, place, inputs, users: [] });
    byId.set(id, nodes.at(-1));
  }
  for (const [id, node] of byId) {
    const input = (number) => ({ node: byId.get(id - Math.floor(number / EDGE_KINDS)), kind: number & (EDGE_KINDS - 1) });
    node.inputs = node.inputs.map(input).filter((it) => it.node);
    for (const it of node.inputs) it.node.users.push(node);
  }
  let next = 0;
  const block = ([size, predecessors, successors], id) => {
    const heading = `b${id}${predecessors.some((from) => from >= id) ? " loop" : ""}`;
    const made = { id, nodes: nodes.slice(next, (next += size)), predecessors, successors, heading };
    for (const node of made.nodes) node.block = made;
    return made;
  };
  return { nodes, blocks: blocks.map(block), isSea };
}

/** One pipeline. A graph is decoded when it is first shown. */
class Side {
  /** @param {number} number */
  constructor(number) {
    this.number = number;
    this.name = DATA.sides[number].name;
    this.steps = DATA.sides[number].steps;
    /** @type {Graph[]} */
    this.graphs = [];
    this.schedule = this.graph(this.steps.at(-1).graph);
    /** @type {Instruction[]} */
    this.code = DATA.sides[number].code.map(([offset, text, role, block, ids]) => (
      { offset, text, role, block, operations: ids.map((id) => this.schedule.nodes[id]) }));
  }

  /** @param {number} index @returns {Graph} */
  graph(index) {
    return (this.graphs[index] ??= decodeGraph(DATA.sides[this.number].graphs[index]));
  }

  /** The last step up to a column of the table of phases that left a graph. @param {number} phase */
  stepAt(phase) {
    const steps = DATA.phases.slice(0, phase + 1).map(([, both]) => this.steps[both[this.number]]);
    return steps.findLast((step) => step?.size != null) ?? this.steps.find((step) => step.size !== null);
  }
}

/** Whether both IRs would have it, at the same place. @param {Operation} node */
const isCounted = (node) => node.family !== "joint" && node.family !== "phi";

/** How many operations come from each line, with those inlined there. @param {Graph} graph @returns {Int32Array} */
function tally(graph) {
  const counts = new Int32Array(DATA.source.length);
  for (const node of graph.nodes.filter(isCounted)) {
    for (const line of new Set(chain(node.place).map((place) => place.line))) counts[line]++;
  }
  return counts;
}

/** An input as text: a constant by its value. @param {Operation} node */
const operand = (node) => (node.family === "constant" ? node.label.replace(/^.*\[|\]$/g, "") : node.name);

/** As in the IR's text. @param {Operation} node @returns {string} */
function describe(node) {
  const group = (word, kinds) => {
    const inputs = node.inputs.filter((input) => kinds.includes(input.kind));
    return inputs.length ? word + inputs.map((input) => operand(input.node)).join(", ") : "";
  };
  const inputs = group(" ", [VALUE, STATE]) + group(" memory ", [EFFECT]) + group(" control ", [CONTROL]);
  return (node.isNamed ? `${node.name} = ` : "") + node.label + inputs;
}

/** @param {number} place @returns {string} */
function describePlace(place) {
  const where = ({ heading, line }) => `${DATA.source[line][0].replace(/^(?!0x)/, "line ")} of ${DATA.source[heading][1]}`;
  return chain(place).map(where).join(", inlined at ");
}

/** @param {string} text @param {number} most */
const shortened = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
/** @param {number} count @param {string} noun */
const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} tag @param {string} className @param {...(Node | string)} children @returns {HTMLElement} */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}
