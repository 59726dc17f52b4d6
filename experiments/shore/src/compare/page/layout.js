// Lays a graph out in layers, after Sugiyama, with a fixed number of sweeps so that the time stays near linear.
//
// Every box lies below its inputs, back edges apart. An edge that skips layers gets a narrow lane in each, so that it
// passes between the boxes. Lanes go to the shortest edges first, up to a budget; the rest are drawn straight across.

/**
 * @typedef {{width: number, height: number, floats?: boolean, x?: number, y?: number, layer?: number}} Box
 *   `x` is its middle and `y` its top. One that floats sinks to just above its first user.
 * @typedef {{from: Box, to: Box, isBack: boolean, weight: number, reach: number, lanes?: Box[]}} Edge
 *   It gets no lanes if it skips more than `reach` layers.
 */

const BOX_GAP = 14;
const LANE_GAP = 7;
const ORDERING_SWEEPS = 6;
const PLACING_SWEEPS = 10;
const MOST_LANES = 40000;

/** @param {Box[]} boxes @param {Edge[]} edges */
function assignLayers(boxes, edges) {
  for (const box of boxes) Object.assign(box, { layer: 0, waiting: 0, below: [] });
  for (const { from, to } of edges.filter((edge) => !edge.isBack)) {
    from.below.push(to);
    to.waiting++;
  }
  // The boxes of a cycle that no back edge breaks are never reached, and keep the layer that they have so far.
  const order = boxes.filter((box) => box.waiting === 0);
  for (const box of order) {
    for (const next of box.below) {
      next.layer = Math.max(next.layer, box.layer + 1);
      if (--next.waiting === 0) order.push(next);
    }
  }
  for (const box of order.reverse().filter((box) => box.floats && box.below.length)) {
    box.layer = box.below.reduce((first, next) => Math.min(first, next.layer), Infinity) - 1;
  }
}

/** Links each box to its neighbours in the layers above and below, and gives the lanes. @returns {Box[]} */
function addLanes(boxes, edges) {
  for (const box of boxes) Object.assign(box, { above: [], below: [] });
  const link = (upper, lower, weight) => {
    upper.below.push({ box: lower, weight });
    lower.above.push({ box: upper, weight });
  };
  const span = ({ from, to }) => (to.layer > from.layer ? to.layer - from.layer - 1 : from.layer - to.layer + 1);
  const lanes = [];
  for (const edge of edges.toSorted((a, b) => span(a) / a.weight - span(b) / b.weight)) {
    const { from, to, weight } = edge;
    edge.isBack = to.layer <= from.layer;
    if (span(edge) > 0 && (span(edge) > edge.reach || lanes.length + span(edge) > MOST_LANES)) continue;
    const top = edge.isBack ? to.layer : from.layer + 1;
    const lane = (_, step) => ({ width: 0, height: 0, layer: top + step, above: [], below: [] });
    edge.lanes = Array.from({ length: span(edge) }, lane);
    for (const it of edge.lanes) lanes.push(it);
    const path = edge.isBack ? edge.lanes : [from, ...edge.lanes, to];
    path.slice(1).forEach((box, step) => link(path[step], box, box.width || path[step].width ? weight : 3 * weight));
    if (edge.isBack) {
      // The ends of a back edge run beside the boxes that it joins.
      path[0].above.push({ box: to, weight });
      path.at(-1).below.push({ box: from, weight });
    }
  }
  return lanes;
}

/** The layers, each in the order in which a depth-first walk meets its boxes. @returns {Box[][]} */
function firstOrder(all) {
  const layers = [];
  const seen = new Set();
  for (const stack = all.toSorted((a, b) => a.layer - b.layer).reverse(); stack.length; ) {
    const box = stack.pop();
    if (seen.has(box)) continue;
    seen.add(box);
    (layers[box.layer] ??= []).push(box);
    for (const next of box.below.toReversed()) stack.push(next.box);
  }
  return layers.filter(Boolean);
}

/** Puts a layer's boxes, in their order, as near to their wishes as they fit: least squares by pooling neighbours. */
function place(layer) {
  const pools = [];
  let offset = 0;
  layer.forEach((box, index) => {
    const left = layer[index - 1];
    if (left) offset += (left.width + box.width) / 2 + (left.width && box.width ? BOX_GAP : LANE_GAP);
    box.offset = offset;
    const pool = { first: index, pull: box.pull, sum: box.pull * (box.wish - offset) };
    while (pools.length && pools.at(-1).sum / pools.at(-1).pull > pool.sum / pool.pull) {
      const before = pools.pop();
      Object.assign(pool, { first: before.first, pull: pool.pull + before.pull, sum: pool.sum + before.sum });
    }
    pools.push(pool);
  });
  for (let index = layer.length - 1; index >= 0; index--) {
    if (pools.at(-1).first > index) pools.pop();
    layer[index].x = pools.at(-1).sum / pools.at(-1).pull + layer[index].offset;
  }
}

/** A box wishes to be at the mean of its neighbours. @param {Box} box @param {("above" | "below")[]} directions */
function wish(box, directions) {
  let sum = box.x * 0.01;
  box.pull = 0.01;
  for (const direction of directions) {
    for (const { box: other, weight } of box[direction]) {
      sum += weight * (other.x + (other.layer === box.layer ? other.width / 2 + LANE_GAP : 0));
      box.pull += weight;
    }
  }
  box.wish = sum / box.pull;
}

/** Gives each box and lane its `x` and `y`, and the `floor` of its layer. @param {number} gap Between layers. */
function layOut(boxes, edges, gap) {
  assignLayers(boxes, edges);
  const layers = firstOrder(boxes.concat(addLanes(boxes, edges)));
  for (const layer of layers) {
    for (const box of layer) Object.assign(box, { wish: 0, pull: 1 });
    place(layer);
  }
  for (let sweep = 0; sweep < ORDERING_SWEEPS + PLACING_SWEEPS; sweep++) {
    const isDownward = sweep % 2 === 0;
    const isOrdering = sweep < ORDERING_SWEEPS;
    const directions = isOrdering ? [isDownward ? "above" : "below"] : ["above", "below"];
    for (const layer of isDownward ? layers : layers.toReversed()) {
      for (const box of layer) wish(box, directions);
      if (isOrdering) layer.sort((a, b) => a.wish - b.wish);
      place(layer);
    }
  }
  let y = 0;
  for (const layer of layers) {
    const floor = y + layer.reduce((tallest, box) => Math.max(tallest, box.height), 0);
    for (const box of layer) Object.assign(box, { x: Math.round(box.x), y, floor });
    y = floor + gap;
  }
}
