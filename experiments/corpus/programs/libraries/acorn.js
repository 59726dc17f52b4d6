// Acorn parses its own source.
const acorn = require('acorn');

const source = packageText('acorn/dist/acorn.mjs');

function outline(node, counts) {
  if (node.type) counts[node.type] = (counts[node.type] ?? 0) + node.end - node.start;
  for (const key in node) if (key !== 'loc' && typeof node[key] === 'object' && node[key]) outline(node[key], counts);
  return counts;
}

function benchmark() {
  const comments = [];
  const tree = acorn.parse(source, { ecmaVersion: 2023, sourceType: 'module', locations: true, onComment: comments });
  check('585d8150', outline(tree, {}), tree.loc, comments.length, tree.body[40]);
}
