// The call is on a path that never comes to the loop. So its load still rises.
// ! switch hoist
// ! without peel
// ! LoadField in loops: 0, off 1
let calls = 0;
function f(point, n) {
  let bits = point.x | 0;
  if (calls++ & 1) {
    Reflect.ownKeys(point);
    return 11;
  }
  for (let i = 0; i < n; i++) if (i & 1) bits ^= point.y << i;
  return bits;
}
expect(11, { x: 1, y: 1 }, 4);
