// A sum that is truncated stays in integers, though its operands turn out to be integers only after it was looked at.
// ! switch algebra
// ! FAdd: 1, off 4
let state = 0;
function f(seed) {
  state = seed;
  state = (state + 4000000001) ^ (state << 9);
  state = (state + 3000000001 + (state << 3)) & 0xffffffff;
  state = (state + 3500000001) ^ (state >>> 5);
  return state;
}
expect(-443307819, 77);
