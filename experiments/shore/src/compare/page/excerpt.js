// The neighbourhood of one operation, which can be read however large its graph is.

const EXCERPT_NODES = 44;
const EXCERPT_BLOCKS = 14;
/** A search does not go on through something with more neighbours, such as a dispatch, unless it starts there. */
const HUB = 10;

/**
 * The nearest items, and those among them that have neighbours left out.
 * @template T @param {T} start @param {(item: T) => T[]} neighbours @param {number} most
 * @returns {{items: Set<T>, rim: Set<T>}}
 */
function neighbourhood(start, neighbours, most) {
  const items = new Set([start]);
  for (const item of items) {
    const next = neighbours(item);
    if (item !== start && next.length > HUB) continue;
    for (const other of next) if (items.size < most) items.add(other);
  }
  return { items, rim: new Set([...items].filter((item) => neighbours(item).some((other) => !items.has(other)))) };
}

/** @param {Graph} graph @param {Operation} centre @returns {Graph & {rim: Set<Operation | Block>}} */
function excerpt(graph, centre) {
  if (graph.isSea) {
    const neighbours = (node) => node.inputs.map((input) => input.node).concat(node.users).filter(isDrawn);
    const { items, rim } = neighbourhood(centre, neighbours, EXCERPT_NODES);
    return { isSea: true, nodes: [...items].sort((a, b) => a.index - b.index), blocks: [], rim };
  }
  const neighbours = (block) => block.predecessors.concat(block.successors).map((id) => graph.blocks[id]);
  const { items, rim } = neighbourhood(centre.block, neighbours, EXCERPT_BLOCKS);
  const blocks = [...items].sort((a, b) => a.id - b.id);
  return { isSea: false, nodes: blocks.flatMap((block) => block.nodes), blocks, rim };
}
