// The loop's own test decides the bounds of the next element.
// ! switch range_check_elimination
// ! DeoptIf in loops: 0, off 1
// ! Branch[UnlikelyCheck]: 0
function f(values) {
  let bits = 0;
  for (let i = 0; i < values.length - 1; i++) bits ^= values[i + 1];
  return bits;
}
expect(6, new Int32Array([1, 2, 4]));
