// What builtins convert, read and call, and in which order.
let log;
const noisy = (name, value) => ({ valueOf() { log.push(name); return value; }, toString() { log.push(name); return String(value); } });
const watched = (object) => {
  const copy = {};
  for (const key of Reflect.ownKeys(object)) {
    Object.defineProperty(copy, key, { get() { log.push(`get ${String(key)}`); return object[key]; }, set(value) { log.push(`set ${String(key)}`); }, enumerable: true, configurable: true });
  }
  return copy;
};
const withSpecies = (object, make) => Object.assign(object, { constructor: { [Symbol.species]: function (...all) { log.push(`species ${all.length}`); return make(...all); } } });
const list = () => watched({ length: 3, 0: "c", 1: "a", 2: "b" });
const note = (value) => { log.push("callback"); return value; };
const { prototype: arrays } = Array;
const cases = [
  () => [[].indexOf(1, noisy("a", 0)), [].lastIndexOf(1, noisy("b", 0)), [].includes(1, noisy("c", 0)), [1].lastIndexOf(1, undefined)],
  () => [-1, 0, 0.5, NaN, 1, Infinity].map((depth) => [7, [8, [9]]].flat(depth)),
  ...["map", "filter", "flatMap"].map((name) => () => withSpecies([1, 2], () => ({}))[name](note)),
  ...["slice", "splice", "flat", "concat"].map((name) => () => withSpecies([1, 2], () => ({}))[name](noisy("start", 1))),
  ...["toReversed", "toSorted", "reverse", "sort", "shift", "pop"].map((name) => () => void arrays[name].call(list())),
  ...["with", "toSpliced", "splice", "copyWithin", "unshift"].map((name) => () => void arrays[name].call(list(), noisy("first", 1), 2)),
  () => arrays.toSorted.call(list(), 1),
  () => arrays.push.call({ length: 2 ** 53 - 1 }, 1),
  () => Array.from.call(function () { log.push("new"); }, watched({ [Symbol.iterator]: () => [1].values() }), note),
  () => Array.from(watched({ length: 1, 0: 1 }), note),
  () => new DataView(new ArrayBuffer(1)).setInt8(-3, noisy("value", 0)),
  () => new DataView(new ArrayBuffer(1)).setInt8(noisy("offset", 2 ** 40), noisy("value", 0)),
  () => new DataView(new ArrayBuffer(1), noisy("offset", 2), noisy("length", 0)),
  () => new Int16Array(new ArrayBuffer(4), noisy("offset", 1), noisy("length", 0)),
  () => new Int16Array(new ArrayBuffer(4), noisy("offset", 6), noisy("length", 0)),
  () => new Int8Array({ length: 2, 0: noisy("first", 1), get 1() { return note(2); } }),
  () => Int8Array.of(1, 2).fill(noisy("value", 3), noisy("start", 1)),
  () => Int8Array.of(1, 2).with(5, noisy("value", 3)),
  () => Int8Array.of(1, 2).set(list(), noisy("offset", -1)),
  ...["map", "filter"].map((name) => () => withSpecies(Int8Array.of(1, 2), (length) => new Float32Array(length))[name](note)),
  ...["slice", "subarray", "toReversed"].map((name) => () => withSpecies(Int8Array.of(1, 2), () => new Float32Array(3))[name](1)),
  () => ["abab".lastIndexOf("a", noisy("position", NaN)), "abab".lastIndexOf("a", "x"), "abc".padStart(noisy("length", 2), noisy("filler", 0))],
  () => Object.hasOwn(null, noisy("key", 0)),
  () => Object.prototype.hasOwnProperty.call(null, noisy("key", 0)),
  () => noisy("key", 0) in 1,
  () => null[noisy("key", 0)],
  () => { const { [note("key")]: value } = null; },
  () => { const target = {}; try { Object.defineProperties(target, { a: { value: 1 }, b: 1 }); } catch {} return "a" in target; },
  () => Object.defineProperty({}, "a", watched({ set: undefined, get: 1, value: 0 })),
  () => { [].length = noisy("length", 1); },
  () => Reflect.apply(1, null, list()),
  () => { function F() {} F[Symbol.hasInstance] = note; return [1 instanceof F, F[Symbol.hasInstance](new F())]; },
  () => new (class extends Object { constructor() { super(); try { return 1; } catch { note(); } } })(),
  () => new (class extends Set { get add() { return 1; } })(watched({ [Symbol.iterator]: () => [].values() })),
  () => { function f(a, b) {} const bound = f.bind(0, 1); Object.defineProperty(f, "name", { value: "g" }); return [bound.name, bound.length, f.bind().bind().name]; },
  () => JSON.stringify({ get a() { delete this.b; return 1; }, b: 2 }, (key, value) => (log.push(key), value)),
  () => JSON.parse("[1, 2, 3]", function (key, value) { log.push(key); delete this[1]; return value; }),

  // The methods of typed arrays take only those, and the methods of arrays take them for any other object.
  ...["join", "at", "values", "fill", "reverse", "toSorted"].map((name) => () => Int16Array.prototype[name].call([9])),
  () => { const short = Object.defineProperty(Int16Array.of(30, 4, 100), "length", { value: 2 }); return [short.join(), arrays.join.call(short), [...short]]; },
  () => [arrays.sort.call(Int16Array.of(30, 4, 100)).join(), arrays.map.call(Int8Array.of(1), (x) => x / 2)],
  () => arrays.pop.call(Int8Array.of(1)),
  () => Object.defineProperty(new Int8Array(1), 1, { value: 0, writable: true, enumerable: true, configurable: true }),
  () => { const bytes = new Int8Array(1); bytes["-1"] = noisy("value", 1); return [Object.keys(bytes), Int8Array.prototype[Symbol.toStringTag]]; },
  () => new Map().keys().next.call([].keys()),

  // The prototypes of primitives and of arrays are instances.
  () => [Number.prototype.toFixed(1), Boolean.prototype.valueOf(), String.prototype.length, String.prototype.toString(), Array.isArray(arrays)],
];
for (const run of cases) {
  log = [];
  let result;
  try { result = JSON.stringify(run()); } catch (error) { result = error.name; }
  console.log(`${log.join(", ")} => ${result}`);
}
