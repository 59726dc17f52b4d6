// An object that escapes gets a fast path in front of the call that allocates it.
// ! switch inline_allocation
// ! Allocate: 1
// ! machine instructions: more
var kept;
function f(x) {
  kept = { x: x };
  return x;
}
expect(1, 1);
