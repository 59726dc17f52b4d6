// Integers stay untagged around a loop.
// ! switch phi_untagging
// ! Phi.tagged in loops: 0, off 2
// ! Phi.i32 in loops: 2, off 0
function f(n) {
  let sum = 0;
  for (let i = 0; i < n; i++) sum += i;
  return sum;
}
expect(3, 3);
