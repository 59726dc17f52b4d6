const { check } = require("./harness.js");

// Sloppy parameters and `arguments`.
check("shifted", function (a, b) { [].shift.call(arguments); b = 9; return [a, b, arguments[1], arguments.length]; }, [1, 2], [1]);
check("deleted", function (a, b) { delete arguments[0]; arguments[0] = 5; arguments[1] = 6; return [a, b]; }, [1, 2], []);
check("declared", function (a) { function a() {} return typeof arguments[0]; }, [1], []);
check("repeated", function (a, a) { a = 3; return [a, arguments[0], arguments[1]]; }, [1, 2], [1]);
check("frozen", function (a) { a = 2; Object.freeze(arguments); a = 3; return [a, arguments[0]]; }, [1]);
check("lengthened", function (a) { arguments[5000] = 0; a = 2; const seen = arguments[0]; arguments[0] = 3; return [seen, a]; }, [1]);
check("redefined", function (a, how) { Object.defineProperty(arguments, 0, how); const first = a; a = 7; return [first, arguments[0]]; },
  [1, { value: 2 }], [1, { enumerable: false }], [1, { value: 2, writable: false }], [1, { get: () => 4 }]);

// Closing iterators.
function traced(use, next) {
  const log = [];
  const iterable = { [Symbol.iterator]: () => ({ next() { log.push("next"); return next(); }, return() { log.push("closed"); return {}; } }) };
  try { use(iterable); } catch (error) { log.push("threw"); }
  return log.join();
}
const fail = () => { throw 1; };
const steps = [() => ({ value: undefined }), fail, () => ({ get done() { fail(); } }), () => ({ get value() { fail(); } }), () => 1, () => ({ done: true })];
const uses = {
  element: (it) => { const [a] = it; },
  failingDefault: (it) => { const [a = fail()] = it; },
  nested: (it) => { const [[a]] = it; },
  inner: (it) => { const [[a]] = [it]; },
  target: (it) => { [fail().x] = it; },
  restTarget: (it) => { let a; [a, ...fail().x] = it; },
  loop: (it) => { for (const [a = fail()] of [it]) break; },
  entries: (it) => new Map(it),
  from: (it) => Array.from(it, fail),
};
for (const name in uses) check(name, (next) => traced(uses[name], next), ...steps.map((step) => [step]));
check("rest", (next) => traced((it) => { const [...all] = it; }, next), ...steps.slice(1).map((step) => [step]));

// The standard iterators are changed while compiled code goes by index.
const arrayIterator = Object.getPrototypeOf([][Symbol.iterator]()), standardNext = arrayIterator.next;
function first(list, meanwhile) { for (const item of list) { meanwhile(); return item; } }
function keys(object) { let text = ""; for (const key in object) text += key; return text; }
function pair(list) { const [a, b] = list; return a + "," + b; }
const run = (meanwhile) => [first([1, 2], meanwhile), first(Int8Array.of(3), meanwhile), keys({ a: 1, b: 2 }), pair([4]), pair([5, 6, 7])].join(" ");
for (let round = 0; round < 30; round++) run(() => {});
const rests = [];
const closing = run(() => { arrayIterator.return = function () { rests.push(this.next().value); return {}; }; });
delete arrayIterator.return;
arrayIterator.next = function () { const step = standardNext.call(this); return { done: step.done, value: step.value * 10 }; };
let scaled;
for (let round = 0; round < 30; round++) scaled = run(() => {});
arrayIterator.next = standardNext;
console.log(closing, rests.join(), scaled);

check("odd keys", (key) => { const bytes = new Uint8Array(1); bytes[key] = 3; return [bytes[key], key in bytes, Object.keys(bytes)]; },
  [0], [-1], [0.5], ["-0"], ["NaN"], ["1e+21"], ["1e21"], [4294967295], ["01"]);
