const { check } = require("./harness.js");

const pairs = [[6, 3], [7, 2], [2147483647, 1], [-2147483648, -1], [0, -5], [-6, 3], [1, 0], [0.5, 33], [NaN, 1], [true, null], [undefined, 1], ["8", 2], [{ valueOf: () => 3 }, 2]];
const operators = {
  "+": (a, b) => a + b, "-": (a, b) => a - b, "*": (a, b) => a * b, "/": (a, b) => a / b, "%": (a, b) => a % b, "**": (a, b) => a ** b,
  "&": (a, b) => a & b, "|": (a, b) => a | b, "^": (a, b) => a ^ b, "<<": (a, b) => a << b, ">>": (a, b) => a >> b, ">>>": (a, b) => a >>> b,
  "<": (a, b) => a < b, "<=": (a, b) => a <= b, ">": (a, b) => a > b, "not >=": (a, b) => (a >= b ? 0 : 1),
  negate: (a) => -a, plus: (a) => +a, "~": (a) => ~a, "++": (a) => [a++, ++a], "--": (a) => [a--, a],
  "truncated sum": (a, b) => (a + b) | 0, "truncated product": (a, b) => (a * a * b) | 0, "truncated quotient": (a, b) => (a / b) | 0,
  min: (a, b) => Math.min(a, b), max: (a, b) => Math.max(a, b), abs: (a) => Math.abs(a), imul: (a, b) => Math.imul(a, b), clz32: (a) => Math.clz32(a),
  floor: (a, b) => Math.floor(a / b), ceil: (a, b) => Math.ceil(a / b), round: (a, b) => Math.round(a / b), trunc: (a, b) => Math.trunc(a / b),
  sqrt: (a) => Math.sqrt(a), pow: (a) => Math.pow(a, 2), fround: (a) => Math.fround(a), atan2: (a, b) => Math.atan2(a, b).toFixed(9),
};
for (const name in operators) check(name, operators[name], ...pairs);
check("halves", (x) => Math.round(x), [0.5], [-0.5], [0.49999999999999994], [-2.5], [4503599627370497]);

const object = {}, text = "ab".repeat(10);
const things = [[object, object], [object, {}], [object, null], [null, undefined], [1, 1], [1, true], [0.5 + 0.5, 1], [NaN, NaN], [0, -0], ["a", "b"], [text + "c", text + "c"], ["1", 1], [object, "[object Object]"]];
for (const order of [things, [...things].reverse(), things.slice(9)]) {
  check("===", new (class { f = (a, b) => [a === b, a !== b ? 1 : 0]; })().f, ...order);
  check("==", (a, b) => [a == b, a != b ? 1 : 0], ...order);
}
const values = [[true], [false], [object], [null], [1], [0], [0.5], [NaN], ["a"], [""], [undefined], [check]];
check("truth", (a) => [!a, a ? 1 : 0, a && 1], ...values);
check("types", (a) => [typeof a, typeof a === "string", typeof a == "number", typeof a !== "function", a == null, a === undefined], ...values);

check("read", (a, i) => a[i], [[1, 2], 1], [[1, 2], 0.5 * 2], [[1, , 3], 1], [[1], 4], [[1], -1], ["xyz", 1], ["€", 0], [new Int8Array([-1]), 0], [{ k: 1 }, "k"]);
check("write", (n, i) => { const a = [1, 2]; a.length = n; a[i] = 9; return [a, a[i]]; }, [2, 1], [1, 1], [2, 2], [2, 5], [2, -1]);
for (const Type of [Int8Array, Uint8ClampedArray, Uint16Array, Int32Array, Uint32Array, Float32Array, Float64Array]) {
  const a = new Type(2);
  check(Type.name, (i, v) => { a[i] = v; return a[i]; }, [0, 300], [1, -1], [0, 2.5], [0, NaN], [0, undefined], [2, 1]);
}
const bytes = new Uint8Array(8), doubles = new Float64Array(bytes.buffer);
check("shared buffer", (v) => { doubles[0] = 1; bytes.fill(v, 0, 6); bytes[7] = bytes[6] = v; return doubles[0]; }, [0], [255]);
check("stack", (n) => { const a = new Array(); for (let i = 0; i < n; i++) a.push(i); return [a.at(-1), a.at(0), a.at(n), a.pop(), a.pop(), a.length]; }, [3], [20], [0]);
check("characters", (s, i) => [s.charCodeAt(i), s.charAt(i), String.fromCharCode(s.charCodeAt(i))].slice(0, 2), ["abc", 1], [text + text + "!", 40], ["a€", 1], ["a", 1]);

check("removed objects", (x) => { const inner = { x }, outer = { a: inner, b: inner, list: [inner] }; inner.back = outer; const y = x + 1; return [y, outer.a === outer.b, outer.list[0].back === outer, outer.b.x]; }, [1], [1.5], ["s"]);
check("removed closures", (x) => { let n = x; const bump = () => n++; bump(); const y = x * 2; bump(); return [y, n]; }, [1], [1073741824], ["2"]);
check("objects through a loop", (n, step) => { let p = { x: 0 }; for (let i = 0; i < n; i++) p = { x: p.x + step }; return p.x; }, [5, 1], [5, 0.5], [2, "s"]);
check("aliases", (same) => { const a = { v: 1 }, b = same ? a : { v: 1 }; a.v = 2; b.v = 3; return a.v; }, [false], [true]);

function Base() {}
Base.prototype.value = function () { return 1; };
const instance = new Base();
function changing(change) { let s = 0; for (let i = 0; i < 40; i++) { s += instance.value(); if (i === 30) [change].forEach((f) => f()); } return s; }
const original = Base.prototype.value;
check("method replaced during a call", (n) => { Base.prototype.value = original; return changing(() => { if (n) Base.prototype.value = () => 100; }); }, [0], [1]);
check("prototype replaced", (n) => { function C() {} C.prototype = n ? { v: 2 } : { v: 1 }; return new C().v; }, [0], [1]);
globalThis.limit = 1;
check("global changed during a call", (n) => { globalThis.limit = 1; const before = limit; [0].forEach(() => { if (n) globalThis.limit = n; }); return [before, limit]; }, [0], [2]);
check("changed by a conversion", (n) => { const o = { v: 1 }, k = { valueOf() { if (n) { delete o.v; o.w = 5; } return 1; } }; return o.v + k + o.v; }, [0], [1]);
check("array constructor", (n) => [new Array(2), new Array(n), new Array(n, n)], [1], ["1"], [-1]);
check("predicates", (v) => [Array.isArray(v), isNaN(v), Math.random() < 1], [1], [NaN], [[]], [Object.freeze([1])], ["x"]);
const many = Array.from({ length: 8 }, (_, i) => ({ ["k" + i]: 0, v: i }));
check("many shapes", (last) => { "use strict"; let s = 0; for (const o of [...many, last]) { o.v = o.v + 0; o["k" + 1] = 1; s += o.v + o["k" + 1]; } return s; }, [{ v: 1 }], [Object.freeze({ v: 1 })], [null]);
check("inherited element", (n) => { if (n) Array.prototype[1] = "inherited"; const found = [0, , 2][1]; if (n) delete Array.prototype[1]; return found; }, [0], [1]);
