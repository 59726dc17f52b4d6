// An element keeps the value that was stored.
// ! switch load_elimination
// ! LoadElement: 0, off 1
function f(values, i, value) {
  values[i] = value;
  return values[i];
}
expect(9, new Int32Array(4), 2, 9);
