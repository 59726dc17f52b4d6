// A persistent treap: recursion and path copying, so that the collector always has work.

function Treap(key, left, right) {
  this.key = key;
  this.left = left;
  this.right = right;
  this.size = 1 + size(left) + size(right);
}

function size(tree) {
  return tree === null ? 0 : tree.size;
}

function priority(key) {
  return (key * key * 31 + key * 17) % 8191;
}

function split(tree, key) {
  if (tree === null) return { below: null, rest: null };
  var parts;
  if (tree.key < key) {
    parts = split(tree.right, key);
    return { below: new Treap(tree.key, tree.left, parts.below), rest: parts.rest };
  }
  parts = split(tree.left, key);
  return { below: parts.below, rest: new Treap(tree.key, parts.rest, tree.right) };
}

function join(low, high) {
  if (low === null || high === null) return low || high;
  if (priority(low.key) > priority(high.key)) return new Treap(low.key, low.left, join(low.right, high));
  return new Treap(high.key, join(low, high.left), high.right);
}

// Adds the key if it is absent, and removes it if it is present.
function toggle(tree, key) {
  var outer = split(tree, key), inner = split(outer.rest, key + 1);
  return join(inner.below ? outer.below : join(outer.below, new Treap(key, null, null)), inner.rest);
}

function visit(tree, action) {
  if (tree === null) return;
  visit(tree.left, action);
  action(tree.key);
  visit(tree.right, action);
}

function benchmark() {
  var tree = null, present = new Uint8Array(4096), count = 0, seed = 1, versions = [];
  for (var i = 0; i < 5000; i++) {
    seed = (seed * 75 + 74) % 65537;
    tree = toggle(tree, seed & 4095);
    count += (present[seed & 4095] ^= 1) ? 1 : -1;
    if (i % 500 === 499) versions.push({ tree: tree, count: count });
  }
  var checksum = 0;
  versions.forEach(function (version) {
    var previous = -1;
    if (size(version.tree) !== version.count) throw new Error("an old version changed");
    visit(version.tree, function (key) {
      if (key <= previous) throw new Error("keys are out of order");
      previous = key;
      checksum = (checksum * 31 + key) % 1000003;
    });
  });
  if (checksum !== 450920) throw new Error("checksum " + checksum);
}
