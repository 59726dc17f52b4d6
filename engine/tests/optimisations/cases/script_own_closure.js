// The call in `twice` has seen too many targets to speculate on. Here it gets a closure that `f` makes, which then goes.
// ! switch devirtualisation
// ! CallCode: 0, off 2
// ! Allocate: 0, off 2
function twice(action, x) {
  return action(action(x));
}
for (const other of [x => x, x => x + 1, x => x + 2, x => x + 3, x => x + 4]) twice(other, 1);
function f(x, step) {
  return twice(y => y + step, x);
}
expect(11, 5, 3);
