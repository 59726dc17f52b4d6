// The loop's own test decides the bounds check.
// ! switch constant_propagation
// ! without range_check_elimination
// ! DeoptIf in loops: fewer
function f(values) {
  let bits = 0;
  for (let i = 0; i < values.length; i++) bits ^= values[i];
  return bits;
}
expect(7, new Int32Array([1, 2, 4]));
