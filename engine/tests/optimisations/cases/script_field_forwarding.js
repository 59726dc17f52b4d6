// A field keeps its value across a store to another field.
// ! switch load_elimination
// ! LoadField: fewer
// ! CheckedAdd: 0, off 1
function f(first, second) {
  first.x = 20;
  second.y = 0;
  return first.x + 1;
}
expect(21, { x: 1, y: 2 }, { x: 3, y: 4 });
