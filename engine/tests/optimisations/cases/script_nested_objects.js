// An object that only another replaced object holds is replaced too.
// ! switch escape_analysis
// ! Allocate: 0, off 2
function f(x, y) {
  const segment = { end: { x: x } };
  const sum = x + y;
  return sum + segment.end.x;
}
expect(4, 1, 2);
if (f(1, 0.5) !== 2.5) throw new Error("the objects were not rebuilt");
