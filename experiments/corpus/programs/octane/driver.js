// Runs the Octane suite loaded before it a fixed number of times. Octane's own runner goes by the clock, so the
// work that it does would differ from one engine to the next.

// Runs of each benchmark in one iteration.
var RUNS = { Richards: 60, DeltaBlue: 60, RayTrace: 8, Splay: 20, Encrypt: 30, Decrypt: 2, NavierStokes: 2 };

var loadedBenchmarks = BenchmarkSuite.suites[0].benchmarks;

BenchmarkSuite.ResetRNG();
for (var loaded = 0; loaded < loadedBenchmarks.length; loaded++) loadedBenchmarks[loaded].Setup();

function benchmark() {
  for (var i = 0; i < loadedBenchmarks.length; i++) {
    var current = loadedBenchmarks[i];
    for (var run = RUNS[current.name] || 1; run > 0; run--) current.run();
  }
}

// Splay checks its tree when it is torn down.
function finish() {
  for (var i = 0; i < loadedBenchmarks.length; i++) loadedBenchmarks[i].TearDown();
}
