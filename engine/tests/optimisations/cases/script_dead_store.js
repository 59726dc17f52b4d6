// A field that is overwritten before any check is not stored.
// ! switch store_elimination
// ! StoreField: 1, off 2
function f(point, value) {
  point.x = 1;
  point.x = value;
  return value;
}
expect(9, { x: 0 }, 9);
