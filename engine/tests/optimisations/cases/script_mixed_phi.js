// An integer and a double meet as doubles.
// ! switch phi_untagging
// ! Phi.tagged: 0, off 1
function f(n) {
  let scale = 1;
  if (n & 1) scale = 0.5;
  return scale * 1.5;
}
for (let run = 0; run < 10; run++) f(run);
expect(0.75, 1);
expect(1.5, 2);
