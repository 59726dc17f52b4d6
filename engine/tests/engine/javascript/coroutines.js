const { check } = require("./harness.js");

// Generators.
function* range(from, to, step = 1) { for (let i = from; i < to; i += step) yield i; }
check("range", (to, step) => [...range(0, to, step)], [5], [2, 0.5], [0], ["3"]);
function* grid(n) {
  let sum = 0;
  rows: for (let i = 0; i < n; i++) {
    for (let j = 0; j < n; j++) {
      for (let k = 0; k < 3; k++) sum += i * k;
      if (j > i) continue rows;
      if ((i + j) % 2) sum += (yield [i, j, sum]) ?? 0;
    }
    if (i % 3 === 0) yield -i;
  }
  return sum;
}
function drive(generator, reply) {
  const seen = [];
  for (let step = generator.next(); seen.push(step.value), !step.done; ) step = generator.next(reply);
  return seen;
}
check("grid", (n, reply) => drive(grid(n), reply), [4], [4, 1], [3, 0.5], [3, "s"]);
function* seldom(n) { let x = 1; for (let i = 0; i < n; i++) { x = (x * 31 + i) | 0; if (i % 40 === 39) yield x; } }
check("seldom", (n) => [...seldom(n)], [130]);
check("operands", (v) => drive((function* () { return [1 + (yield 1) * (yield 2), Math.max(yield 3, 0, yield 4), { [yield 5]: `${yield 6}` }]; })(), v), [2], ["x"]);
check("captured", () => [...(function* () { for (let i = 0; i < 3; i++) yield () => i; })()].map((f) => f()));
check("receiver", (a) => drive({ v: 7, *g(x) { yield this.v; x++; yield arguments[0]; yield (() => arguments.length)(); } }.g(a, 1)), [1], [0.5]);
check("own name", () => { const f = function* self(n) { yield n; if (n) yield* self(n - 1); }; return [...f(3)]; });
check("parameters", (p) => { const log = []; function* g({ a }, b = log.push("b"), ...c) { log.push("body"); yield [a, b, c]; } const it = g(p); log.push("made"); return [it.next(), log]; }, [{ a: 1 }], [null]);

function* guarded(log) {
  for (const x of [1, 2]) {
    try { log.push(yield x); } catch (error) { log.push(`caught ${error}`); yield "again"; } finally { log.push("finally"); if (x === 2) yield "late"; }
  }
}
function script(make, methods) {
  const log = [], generator = make(log);
  for (const method of methods) try { log.push(generator[method](method[0])); } catch (error) { log.push(`threw ${error.name ?? error}`); }
  return log;
}
const orders = [["next", "next", "next", "next", "next"], ["next", "throw", "next", "return", "next"], ["next", "return", "next"], ["throw", "next"], ["return", "throw"], ["next", "throw", "throw", "next"]];
check("guarded", (...methods) => script(guarded, methods), ...orders);
check("delegated", (...methods) => script(function* (log) { log.push(yield* guarded(log)); yield* "ab"; }, methods), ...orders);
check("no throw", (...methods) => script(function* () { yield* [1, 2]; }, methods), ...orders);
check("closed", (stop) => { const log = []; for (const x of guarded(log)) if (x === stop) break; const [first] = guarded(log); return [first, log]; }, [0], [1], [2]);
check("pattern", (...methods) => script(function* (log) { const [a = yield "default", b] = (function* () { try { yield; yield 2; } finally { log.push("inner"); } })(); return [a, b]; }, methods), ...orders);
check("running", () => { const it = (function* () { it.next(); })(); return it.next(); });

// Async functions. Each round's log shows the order of the jobs too.
async function checkAsync(name, action, ...phases) {
  const seen = [];
  for (const input of phases) {
    for (let round = 0; round < 24; round++) {
      const log = [];
      let settled = false, ticks = 0;
      action(log, input).then((value) => log.push(value), (error) => log.push(`rejected ${error.name ?? error}`)).then(() => (settled = true));
      for (; !settled; ticks++) await null;
      const text = `${JSON.stringify(log)} in ${ticks}`;
      if (round === 0 || text !== seen[seen.length - 1]) seen.push(text);
    }
  }
  console.log(`${name}: ${seen.join(" | ")}`);
}
const maybe = async (x) => { if (x < 0) throw x; return x; };
async function* pages(log, items) {
  try { for (const item of items) log.push(yield maybe(item)); return maybe(9); } finally { log.push(await "finally"); }
}
(async () => {
  await checkAsync("sum", async (log, step) => { let sum = 0; for (let i = 0; i < 3; i++) for (let j = 0; j < 2; j++) sum += await (j ? step : maybe(i)); return sum; }, 1, 0.5, "s", { then: (f) => f(2) });
  await checkAsync("retry", async (log, items) => { for (const x of items) try { return await maybe(x); } catch (error) { log.push(error); } finally { await 0; } throw "none"; }, [1], [-1, -2, 3], [-1]);
  await checkAsync("defaults", async (log, { a }) => a, { a: 1 }, null);
  await checkAsync("for await", async (log, items) => { for await (const x of pages(log, items)) { if (x === 5) break; if (x === 6) throw "six"; log.push(x); } }, [1, 2], [1, 5, 2], [6], [1, -1]);
  await checkAsync("over sync", async (log, items) => { for await (const x of items.map(maybe)) log.push(x); }, [1, 2], [1, -1]);
  const queued = (make) => (log, methods) => { const it = make(log); return Promise.allSettled(methods.map((method) => it[method](method[0]))); };
  await checkAsync("queued", queued((log) => pages(log, [1, 2])), ...orders);
  await checkAsync("queued inner", queued(async function* (log) { log.push(yield* pages(log, [1, 2])); }), ...orders);
})();
