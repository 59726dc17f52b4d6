// Makes `f` hot, and checks every result. `apply` keeps `f` from being inlined here.
function expect(result, ...args) {
  for (let run = 0; run < 200; run++) {
    const found = f.apply(undefined, args);
    if (found !== result) throw new Error(`expected ${result}, found ${found}`);
  }
}
