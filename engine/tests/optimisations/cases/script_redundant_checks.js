// The shape and type of a value are checked once.
// ! switch branch_elimination
// ! DeoptIf: fewer
function f(point, scale) {
  return (point.x ^ scale) | (point.y ^ scale);
}
expect(7, { x: 1, y: 2 }, 4);
