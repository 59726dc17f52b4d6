const { check } = require("./harness.js");

// Strings, by their code units where both have just one.
const order = (a, b) => [a < b, a <= b, a > b, a >= b, a === b, a == b];
const rope = "a".repeat(30);
check("order", order, ["a", "b"], ["b", "b"], ["é", "z"], ["λ", "é"], ["λx"[1], "x"], ["ab", "a"], ["", "a"], [rope + "b", rope + "c"], [1, "a"]);
check("scanned", (text, at) => { const c = text[at]; return [c >= "a" && c <= "z", c === " ", c < "λ", c > "ab", c === text[0]]; },
  ["a b", 0], ["a b", 1], ["aλb", 2], ["aλb", 1], ["a", 3]);
check("past the end", (text, at) => text.charCodeAt(at), ["ab", 1], ["ab", 2], ["ab", 0], ["ab", -1], ["λ", 0], ["ab", 0.5]);

const proxy = new Proxy({}, { getPrototypeOf: () => Map.prototype });
check("typeof", (x) => [typeof x === "object", typeof x != "object" ? 1 : 2], [{}], [null], [[]], [check], [1], ["s"], [undefined], [1n], [proxy], [new Proxy(check, {})]);
check("instanceof", (x) => x instanceof Map, [new Map()], [{}], [1], [proxy], [Object.create(proxy)], [new Proxy(check, {})], [{}]);
check("is array", (x) => Array.isArray(x), [{}], [[]], ["s"], [Object.freeze([])], [new Proxy([], {})], [check]);

check("conversions", (x) => [Boolean(x), Number(x), String(x), Object(x) === x], [1], [0], [-0], [NaN], ["7"], [""], [null], [[2]], [0n]);
check("value of", (x) => String.prototype.valueOf.call(x), ["s"], [new String("t")], [1]);
check("numbers", (x) => [Number.isInteger(x), Number.isFinite(x), Number.isNaN(x)], [1], [1.5], [-0], [1e300], [Infinity], [NaN], ["1"], [1n]);
check("parse int", (x) => [parseInt(x), parseInt(x, 10), parseInt(x, 16)], [12], [12.7], [-12.7], [0], [0.5], [-0.5], [1e-6], [9e-7], [2 ** 31], [-(2 ** 31)], [1e21], [NaN], ["9px"]);

// Spread and apply.
function list(a, b, c) { return [this === undefined || this === globalThis, arguments.length, a, b, c]; }
const lists = [[[1, 2, 3]], [[]], [[1]], [[1, , 3]], [[1, 2, 3, 4, 5]], [Array(5000).fill(7)], [(function () { return arguments; })(8, 9)]];
check("spread", (values) => list(...values), ...lists, [new Set([4, 5])], ["ab"], [null]);
check("apply", (values) => list.apply(null, values), ...lists, [{ length: 1, 0: 6 }], [null], [1]);
check("spread into", (f, values) => f(...values), [list, [1]], [Math.max, [1, 2, 3]], [(...rest) => rest, [1, 2, 3]], [class {}, []], [1, []]);
check("not shared", (values) => { const copy = ((...rest) => rest)(...values); copy[0] = 0; return values; }, [[1, 2]]);
const bound = list.bind({}, 1), twice = bound.bind(null, 2);
check("bound", (x) => [bound(x), bound(), bound(x, 3, 4), twice(x)], [2], ["x"]);

// Maps and sets.
const map = new Map(), set = new Set(), weak = new WeakMap([[list, 1]]);
check("tables", (m, s, key) => [m.set(key, key) === m, m.get(key), m.has(key), m.get([]), s.add(key).has(key), weak.get(key), s.size],
  [map, set, 1], [map, set, -0], [map, set, 0.5 + 0.5], [map, set, NaN], [map, set, rope + "x"], [map, set, undefined], [map, set, 2n ** 70n], [map, set, list]);
check("wrong table", (m) => Map.prototype.get.call(m, 1), [map], [set], [weak], [1]);
check("own", (x, key) => Object.prototype.hasOwnProperty.call(x, key), [{ a: 1 }, "a"], [{ a: 1 }, "toString"], [[1], 0], ["s", "length"], [{ 1: 1 }, "1"], [null, "a"]);

// Data views.
const view = new DataView(new ArrayBuffer(24), 3, 16);
for (const type of ["Int8", "Uint8", "Int16", "Uint16", "Int32", "Uint32", "Float32", "Float64"]) {
  const action = new Function("view", "at", "x", "little", `view.set${type}(at, x, little);
    return [view.get${type}(at, little), view.get${type}(at), view.get${type}(at, true), view.getUint8(at)]`);
  check(type, action, [view, 1, 0x12345678, true], [view, 1, -0x1234, false], [view, 5, -1.5e9, 1], [view, 8, 2.5], [view, 15, 1], [view, -1, 1], [new Uint8Array(9), 0, 1]);
}
const bytes = new Uint8Array(view.buffer);
check("aliased", (x) => { const old = bytes[4]; view.setUint16(0, x); bytes[5] = bytes[4] + 1; return [old === x, view.getUint16(1)]; }, [7], [9]);

// Shapes.
check("grown", (x) => { const o = { a: 1, b: 2 }; o.c = x; o.d = o.e = o.f = o.g = o.h = o.i = o.j = o.k = [x]; return o; }, [1], [2.5]);
check("copied", (x) => { const o = { ...x, b: 0 }; o.z = 1; return [o, x, Object.isFrozen(o), Object.getOwnPropertySymbols(o).length]; },
  [Object.assign({}, { a: 1, b: 2, c: 3, d: 4, e: 5 })], [Object.freeze({ ...{ a: 1 } })], [{ ...{}, get a() { return 3; } }], [{ ...{ [Symbol()]: 1 } }], [{ ...[1, 2] }]);
class Stamp extends (class { constructor(x) { return x; } }) { #mark = 1; static bump(x) { return ++x.#mark; } }
check("restricted", (restrict) => {
  const o = restrict(new Stamp({ a: 1, get b() { return 2; } }));
  o.a = 2; o.c = 3; delete o.a;
  return [o, Object.isFrozen(o), Object.isSealed(o), Object.isExtensible(o), Stamp.bump(o), Reflect.defineProperty(o, "d", {})];
}, [(x) => x], [Object.freeze], [Object.seal], [Object.preventExtensions], [(x) => Object.freeze(Object.seal(x))]);
const Wide = new Function(Array.from({ length: 130 }, (_, at) => `if (arguments[0] > ${at}) this.p${at} = ${at};`).join(""));
check("wide", (count) => { const o = new Wide(count); o.last = 1; Object.setPrototypeOf(o, null); return [Object.keys(o).length, o.p100, o.p129]; }, [130], [101]);

const heir = Object.create(globalThis), holey = Object.setPrototypeOf([, 1], heir);
check("global prototype", (define) => { if (define) globalThis[0] = 5; return holey[0]; }, [false], [true]);
