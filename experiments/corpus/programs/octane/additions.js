// Follows the driver for the nine larger programs.

Object.assign(RUNS, { Earley: 40, CodeLoadClosure: 20, CodeLoadJQuery: 2 });

// Box2D alone does not check its result, so the world of each run is checked here.
if (typeof MakeNewWorld === 'function') {
  const [makeWorld, runWorld] = [MakeNewWorld, loadedBenchmarks[0].run];
  let world;
  MakeNewWorld = () => (world = makeWorld());
  loadedBenchmarks[0].run = () => {
    runWorld();
    let sum = 0;
    for (let body = world.GetBodyList(); body; body = body.GetNext()) sum += body.GetPosition().x + 3 * body.GetPosition().y;
    if (sum.toFixed(6) !== '629.632785') throw new Error(`the bodies' positions add up to ${sum.toFixed(6)}`);
  };
}

// PDF.js breaks off drawing after 15 ms and goes on in a timer, so a slower engine would make more calls. Its clock stands still.
if (typeof PdfJS_window === 'object') {
  const started = Date.now();
  Date.now = () => started;
}

// Zlib takes its surroundings for an engine's shell, and wants these two to exist. It calls neither.
globalThis.print = globalThis.read = () => {
  throw new Error('a benchmark has tried to print or read');
};
