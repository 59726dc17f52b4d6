// A graph as shapes. The sea is drawn node by node and the CFG block by block. Constants are written into their users.

/**
 * @typedef {{left: number, top: number, right: number, bottom: number}} Bounds
 * @typedef {Bounds & {text: string, node?: Operation, block?: Block}} Cell
 * @typedef {Bounds & {path: string, style: string, from: Box, to: Box}} Wire
 * @typedef {{cells: Cell[], frames: Cell[], wires: Wire[], cellOf: Map<Operation, Cell>, bounds: Bounds}} Scene
 */

const ROW_HEIGHT = 18;
const PADDING = 6;
const MOST_NODE_CHARS = 34;
const MOST_ROW_CHARS = 46;
/** Follows the name of what has neighbours outside an excerpt. */
const MORE = " ⊕";
/** By kind of input. */
const SEA_EDGES = [
  { style: "value-edge", weight: 2, reach: 16 },
  { style: "state-edge", weight: 0.5, reach: 4 },
  { style: "effect-edge", weight: 1, reach: 16 },
  { style: "pin-edge", weight: 1, reach: 6 },
];
/** An edge between two nodes of the control chain, which is the drawing's spine. */
const SPINE = { style: "control-edge", weight: 8, reach: Infinity };

const CHAR_WIDTH = (() => {
  const context = document.createElement("canvas").getContext("2d");
  context.font = getComputedStyle(document.documentElement).getPropertyValue("--mono");
  return context.measureText("0").width;
})();

/** @param {number} chars */
const widthOf = (chars) => 2 * Math.ceil((chars * CHAR_WIDTH) / 2 + PADDING);
/** @param {Box} box @returns {Bounds} */
const boundsOf = ({ x, y, width, height }) => ({ left: x - width / 2, top: y, right: x + width / 2, bottom: y + height });
/** @param {Operation} node */
const isDrawn = (node) => node.family !== "constant" && node.label !== "End";

/** @param {Bounds[]} all @returns {Bounds} */
function enclose(all) {
  const most = (pick, key) => all.reduce((known, it) => pick(known, it[key]), all[0]?.[key] ?? 0);
  return { left: most(Math.min, "left"), top: most(Math.min, "top"), right: most(Math.max, "right"), bottom: most(Math.max, "bottom") };
}

/** @param {Graph} graph @returns {Scene} */
function buildScene(graph) {
  const { cells, frames, edges } = graph.isSea ? seaShapes(graph) : blockShapes(graph);
  spreadPorts(edges);
  const wires = edges.map(wire);
  const cellOf = new Map(cells.map((cell) => [cell.node, cell]));
  return { cells, frames, wires, cellOf, bounds: enclose(cells.concat(frames, wires)) };
}

/** @param {Graph} graph */
function seaShapes(graph) {
  const boxes = new Map();
  const gives = (node, kind) => node.users.some((user) => user.inputs.some((it) => it.node === node && it.kind === kind));
  const isMerge = (node) => node.label === "Region" || node.label.startsWith("Loop");
  const isPhi = (node) => node.family === "phi" || node.label.startsWith("MemoryPhi");
  for (const node of graph.nodes.filter(isDrawn)) {
    const values = node.inputs.filter((input) => input.kind === VALUE).map((input) => input.node);
    const operands = values.every(isDrawn) ? "" : ` ${values.map((it) => (isDrawn(it) ? "·" : operand(it))).join(", ")}`;
    const text = shortened(`${node.name} ${node.label}${operands}`, MOST_NODE_CHARS) + (graph.rim?.has(node) ? MORE : "");
    const floats = !node.inputs.some((input) => input.kind === CONTROL) && node.label !== "Start";
    const isOnChain = !floats && (node.family === "control" || isMerge(node) || gives(node, CONTROL));
    boxes.set(node, { node, text, width: widthOf(text.length), height: ROW_HEIGHT + 2, floats, isOnChain });
  }
  const edges = [];
  for (const [node, to] of boxes) {
    const head = isPhi(node) ? node.inputs.at(-1)?.node : node;
    const isInLoop = head?.label.startsWith("Loop");
    node.inputs.forEach(({ node: input, kind }, position) => {
      const isBack = isInLoop && position === 1 && input !== head;
      const look = kind === CONTROL && to.isOnChain ? SPINE : SEA_EDGES[kind];
      const reach = kind === EFFECT && input.label === "Start" ? 0 : look.reach;
      if (boxes.has(input)) edges.push({ from: boxes.get(input), to, isBack, ...look, reach });
    });
  }
  layOut([...boxes.values()], edges, 26);
  return { cells: [...boxes.values()].map((box) => ({ ...boundsOf(box), text: box.text, node: box.node })), frames: [], edges };
}

/** @param {Graph} graph */
function blockShapes(graph) {
  const boxes = graph.blocks.map((block) => {
    const nodes = block.nodes.filter((node) => isDrawn(node) && node.label !== "Goto");
    const texts = nodes.map((node) => shortened(describe(node), MOST_ROW_CHARS));
    const heading = block.heading + (graph.rim?.has(block) ? MORE : "");
    const chars = texts.reduce((longest, text) => Math.max(longest, text.length), heading.length);
    return { block, heading, nodes, texts, width: widthOf(chars), height: ROW_HEIGHT * (nodes.length + 1) };
  });
  const boxOf = new Map(boxes.map((box) => [box.block.id, box]));
  const edges = graph.blocks.flatMap(({ id, nodes, successors }) => successors.map((to, position) => {
    const forward = nodes.at(-1).label.startsWith("Branch") ? ["true-edge", "false-edge"][position] : "flow-edge";
    const style = to <= id ? "back-edge" : forward;
    return { from: boxOf.get(id), to: boxOf.get(to), isBack: to <= id, style, weight: 1, reach: Infinity };
  })).filter((edge) => edge.to);
  layOut(boxes, edges, 30);
  const cells = boxes.flatMap((box) => box.nodes.map((node, row) => {
    const top = box.y + ROW_HEIGHT * (row + 1);
    return { ...boundsOf(box), top, bottom: top + ROW_HEIGHT, text: box.texts[row], node };
  }));
  return { cells, frames: boxes.map((box) => ({ ...boundsOf(box), text: box.heading, block: box.block })), edges };
}

/** Spreads the edges along the top and the bottom of their boxes, in the order in which they arrive. */
function spreadPorts(edges) {
  const spread = (end, port, neighbour) => {
    for (const [box, own] of Map.groupBy(edges, (edge) => edge[end])) {
      own.sort((a, b) => neighbour(a).x - neighbour(b).x);
      const step = Math.min(14, (box.width - 2 * PADDING) / own.length);
      own.forEach((edge, index) => (edge[port] = Math.round(box.x + step * (index - (own.length - 1) / 2))));
    }
  };
  spread("from", "startX", (edge) => edge.lanes?.at(edge.isBack ? -1 : 0) ?? edge.to);
  spread("to", "endX", (edge) => edge.lanes?.at(edge.isBack ? 0 : -1) ?? edge.from);
}

/** @param {Edge} edge @returns {Wire} */
function wire({ from, to, lanes, isBack, style, startX, endX }) {
  const TURN = 16;
  let [x, y] = [startX, from.floor];
  let path = `M${x} ${from.y + from.height}V${y}`;
  // `leaves` and `arrives` are 1 going down and -1 going up.
  const curve = (nextX, nextY, leaves, arrives) => {
    const bend = leaves === arrives ? Math.min(Math.abs(nextY - y) / 2, 150) : TURN;
    path += `C${x} ${y + leaves * bend} ${nextX} ${nextY - arrives * bend} ${nextX} ${nextY}`;
    [x, y] = [nextX, nextY];
  };
  let direction = 1;
  for (const lane of (isBack ? lanes?.toReversed() : lanes) ?? []) {
    curve(lane.x, isBack ? lane.floor : lane.y, direction, isBack ? -1 : 1);
    [direction, y] = isBack ? [-1, lane.y] : [1, lane.floor];
    path += `V${y}`;
  }
  curve(endX, to.y, direction, 1);
  const bounds = enclose([from, to, ...(lanes ?? [])].map(boundsOf));
  const arrow = "m-3 -5l3 5l3 -5";
  return { ...bounds, top: bounds.top - TURN, bottom: bounds.bottom + TURN, path: path + arrow, style: lanes ? style : `${style} long`, from, to };
}
