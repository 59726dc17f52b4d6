// An object is replaced by its fields, through a loop and a merge, and is rebuilt when a check fails.
// ! switch escape_analysis
// ! Allocate: 0, off 1
// ! VirtualObject: more
function f(n, step) {
  const total = { odd: 0, even: 0 };
  for (let i = 0; i < n; i++) {
    if (i & 1) total.odd += step;
    else total.even += step;
  }
  return total.odd * 10 + total.even;
}
expect(24, 3, 2);
if (f(3, 0.5) !== 6) throw new Error("the object was not rebuilt");
