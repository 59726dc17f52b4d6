// A call may change any shape. The check before it says nothing about the loop, whose loads all stay there.
// ! switch hoist
// ! without peel
// ! LoadField.tagged in loops: 1
function f(point, n) {
  let bits = point.x | 0;
  Reflect.ownKeys(point);
  for (let i = 0; i < n; i++) if (i & 1) bits ^= point.y << i;
  return bits;
}
expect(11, { x: 1, y: 1 }, 4);
