// A counter below a bound cannot overflow.
// ! switch constant_propagation
// ! CheckedAdd in loops: 0, off 1
function f(n) {
  let bits = 0;
  for (let i = 0; i < n; i++) bits ^= i;
  return bits;
}
expect(3, 3);
