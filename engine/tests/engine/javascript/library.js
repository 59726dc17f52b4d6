// Code that was compiled for other values meets BigInts, regular expressions and proxies.
const { check } = require("./harness.js");

const big = () => 2n ** 70n;
check("truth", (x) => (x ? 1 : 0) + (!x ? 2 : 0), [{}], [0n], [1n], [""], [big() - big()], [null]);
check("truth after strings", (x) => (x ? 1 : 0), ["a"], [0n], [big()], [Symbol.iterator]);
check("constant truth", () => [0n ? 1 : 2, 1n && 3]);
check("strict", (a, b) => a === b, [{}, {}], [big(), big()], [1n, 1], ["1", 1n], [1n, "1"], [1n, -1n]);
check("strict after strings", (a, b) => a === b, ["a", null], ["a", "a"], [big(), big()], [0n, ""]);
check("strict with a constant", (a) => a === 5n, [5], [2n + 3n], [6n]);
check("loose", (a, b) => a == b, ["1", "1"], [1n, "1"], [big(), big()], [1n, true], [0n, null]);
check("order", (a, b) => a < b, [1, 2], [1n, 2], [3n, 2n], ["4", 10n]);
check("arithmetic", (a, b) => [a + b, a * b, a % b, -a, ~a, a << b], [7, 2], [7n, 2n], [7n, 2], [7, 2]);
check("steps", (a) => [a++, ++a, a--, typeof a], [1], [1n], ["1"]);
check("plus", (a) => +a, [1], [1n]);
check("elements", (array, value) => { array[0] = value; return [array[0], array[5], ...array]; },
  [new Float64Array(1), 1.5], [new BigInt64Array(1), -3n], [new BigInt64Array(1), 1], [new Float64Array(1), 1n]);

check("a new literal each time", (text) => { const regexp = /a/g; return [regexp.test(text), regexp.lastIndex]; }, ["ba"], ["b"]);
const sticky = /\d/y;
check("lastIndex", (index) => { sticky.lastIndex = index; sticky.test("1a"); return sticky.lastIndex; }, [0], [1]);
check("a match", (text) => { const match = /(b)/.exec(text); return [match.index, match[1], match.length]; }, ["ab"], ["c"]);

class Point { x = 1; }
const late = () => new Proxy({}, { getPrototypeOf: () => Point.prototype });
check("instanceof", (make) => make() instanceof Point, [() => new Point()], [Object], [late], [() => Object.create(late())]);
let reads = 0;
const counting = new Proxy({}, { get: () => ++reads, set: () => (reads += 10) });
check("each access asks", (o) => { const start = o.x; o.x = 1; return o.x - start + o[0] - start; }, [{ x: 1, 0: 1 }], [counting]);
const holey = [, 1];
check("holes", (change) => { change?.(); return holey[0]; }, [], [() => Object.setPrototypeOf(holey, new Proxy([], { get: () => "far" }))]);
check("calls", (f) => [f(1), typeof f, new f(2).x], [function (x) { this.x = x; }],
  [new Proxy(Point, { apply: (_, __, list) => list })], [new Proxy({}, {})]);
check("arrays", (value) => Array.isArray(value), [[]], [new Proxy([], {})], [new Proxy({}, {})]);
