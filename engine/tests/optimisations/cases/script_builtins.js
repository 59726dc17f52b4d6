// `Math.sqrt` becomes the machine's instruction.
// ! switch builtins
// ! FSqrt: 1, off 0
function f(x) {
  return Math.sqrt(x);
}
expect(1.5, 2.25);
