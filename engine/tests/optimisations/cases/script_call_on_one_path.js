// One path to the loop makes a call, which may change any shape. So the load stays in the loop.
// ! switch hoist
// ! without peel
// ! LoadField.tagged in loops: 1
let calls = 0;
function f(point, n) {
  let bits = point.x | 0;
  if (calls++ & 1) Reflect.ownKeys(point);
  else bits |= point.x;
  for (let i = 0; i < n; i++) if (i & 1) bits ^= point.y << i;
  return bits;
}
expect(11, { x: 1, y: 1 }, 4);
