// An overflow check stays in each branch that has it.
// ! CheckedMul: 2
// ! CheckedMul at entry: 0
function f(x, c) {
  const n = x | 0;
  if (c > 1) return n * 3 ^ 1;
  if (c > 0) return n * 3 ^ 2;
  return 0;
}
for (let round = 0; round < 60; round++) for (let c = 0; c < 3; c++) f.apply(undefined, [5, c]);
expect(14, 5, 2);
expect(13, 5, 1);
