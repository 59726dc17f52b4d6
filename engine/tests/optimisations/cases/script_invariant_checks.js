// Peeling takes the checks of an invariant object out of the loop.
// ! switch peel
// ! DeoptIf in loops: fewer
// ! LoadField in loops: fewer
function f(point, n) {
  let bits = 0;
  for (let i = 0; i < n; i++) bits ^= point.x << i;
  return bits;
}
expect(7, { x: 1 }, 3);
