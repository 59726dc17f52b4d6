// Below the branch, the sum cannot overflow.
// ! switch constant_propagation
// ! CheckedAdd: 0, off 1
function f(x) {
  if (x < 42) return x + 1;
  return x;
}
expect(42, 41);
