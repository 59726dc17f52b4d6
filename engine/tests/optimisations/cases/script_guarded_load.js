// The shape was checked before the loop, so a property that only a branch of the loop reads is loaded before it too.
// ! switch hoist
// ! without peel
// ! LoadField in loops: 0, off 1
function f(point, n) {
  let bits = point.x | 0;
  for (let i = 0; i < n; i++) if (i & 1) bits ^= point.y << i;
  return bits;
}
expect(11, { x: 1, y: 1 }, 4);
