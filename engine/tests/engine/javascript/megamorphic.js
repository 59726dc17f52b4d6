const { check } = require("./harness.js");

// Six classes, so that a site which meets them all is left to the shared cache.
function crowd() {
  class Base { method() { return "base"; } }
  const make = (at) => {
    const object = new (class extends Base {})();
    for (let extra = 0; extra < 8 * at; extra++) object[`p${extra}`] = extra;
    object.x = at;
    return object;
  };
  return [Base, [0, 1, 2, 3, 4, 5].map(make)];
}

// Each change is made once, when the function is hot.
function across(name, action, ...changes) {
  const [Base, objects] = crowd(), done = new Set();
  const phases = [() => {}, ...changes].map((change) => [change]);
  check(name, (change) => {
    if (!done.has(change)) done.add(change), change(objects, Base);
    return objects.map((object) => action(object, Base));
  }, ...phases);
}

const changes = [
  (all, Base) => { Base.prototype.method = () => "new"; Base.prototype.y = undefined; },
  (all, Base) => { Base.prototype.y = 1; Base.prototype.y = 2; Base.prototype.y = 3; },
  (all) => { delete all[1].x; all[2].method = () => "own"; },
  (all, Base) => Object.defineProperty(Base.prototype, "x", { get: () => "got", set() {} }),
  (all) => Object.freeze(all[3]),
  (all) => Object.setPrototypeOf(Object.getPrototypeOf(all[4]), { method: () => "moved" }),
  (all) => { all[0] = Object.assign(() => {}, { x: 9, method: () => "function" }); },
  (all) => { all[5] = "text"; },
  (all) => { all[5] = 7; },
  (all) => { all[5] = null; },
];
const { hasOwnProperty } = Object.prototype;
across("read", (o) => [o.x, o.y, o.method?.()], ...changes);
across("write", (o) => { "use strict"; o.x = 5; o.y = 6; return [o.x, o.y]; }, ...changes);
across("computed", (o) => ["x", "y", "p3", "p" + 33, 0, Symbol.iterator].map((key) => typeof o[key]).join(), ...changes);
across("in", (o) => ["x" in o, "y" in o, "method" in o].join(), ...changes);
across("own", (o) => ["x", "y", "method"].map((key) => hasOwnProperty.call(o, key)).join(), ...changes);
across("instanceof", (o, Base) => o instanceof Base, ...changes);
across("for-in", (o) => { let count = 0; for (const key in o) count++; return count; }, ...changes);
across("order", (o) => { const before = o.x; o.x = before + 1; const after = o["x"]; o.x = before; return after - before; });

const roots = [{}, { a: 1 }, { b: 1 }, { c: 1 }, { d: 1 }, { e: 1 }];
const grow = (o) => { o.f = 1; o.g = 2; o.h = 3; o.i = 4; o.j = 5; o.k = 6; return Object.keys(o).join(""); };
check("additions", (setter) => {
  if (setter) Object.defineProperty(Object.prototype, "h", { set() {}, configurable: true });
  const grown = roots.map((root) => grow({ ...root }));
  delete Object.prototype.h;
  return grown;
}, [false], [true], [false]);

const lists = [[1, , 3], new Int8Array([1, -2]), new Uint32Array([1, 2 ** 32 - 1]), "a€", new Float32Array(2), { 1: "one", length: 4 }];
const at = (list, key) => list[key];
check("elements", (key) => lists.map((list) => [at(list, key), list.length]), [0], [1], [0.5 * 2], [-0], [0.5], [-1], [7], ["1"], ["length"]);
check("inherited elements", (value) => {
  if (value) Object.prototype[1] = value;
  const found = [at(lists[0], 1), at({}, 1)];
  delete Object.prototype[1];
  return found;
}, [0], ["inherited"], [0]);
check("iterations", (list) => { const all = []; for (const item of list) all.push(item); return all; }, [[1, 2]], [new Set([3])], [[4, , 5]], ["a😀"], [[6]]);

function pick(value) {
  switch (value) {
    case 1: case 2: return "low";
    case -1: value = 0;
    case 3: return `three ${value}`;
    default: return "other";
    case 2: return "hidden";
    case 0: case 4: case 5: case 6: case 7: break;
    case 1000: case 2147483647: case -2147483648: return "far";
    case "1": return "text";
    case 8: return "late";
  }
  return "end";
}
check("switch", pick, ...[1, 2, -1, 3, 7, 9, 8, 1000, -2147483648, 2147483647, -0, 1.5, 2.5 * 2, 2 ** 31, NaN, "1", undefined, 1n, 4].map((it) => [it]));
check("constant switch", () => [pick(3), pick(11), pick("1")]);

const kinds = [1, 0.5, "", 1n, Symbol(), null, undefined, true, false, {}, check, new Proxy(check, {}), []];
check("typeof", (value) => { const type = typeof value; return [type, type === "object", type == "symbol"]; }, ...kinds.map((it) => [it]));
check("constants", (value) => [value === 1, value === "ab", 0 === value], [{}], [1], ["a".concat("b")], [-0], [1n], [0.5 * 2], [null]);
check("strings", (value) => [`${value}`, `${value}!`, String(value)], [1], [-0], [0.5], ["a"], [null], [Symbol("s")]);
check("characters", (s, i) => [s[i], s.charAt(i), s.codePointAt(i), String.fromCharCode(i)].map(escape), ["ab", 1], ["a€", 1], ["😀", 0], ["😀", 1], ["a", 65601], ["a", -1]);
check("size", (table) => table.size, [new Map()], [new Map([[1, 2]])], [new Set([1, 2])], [Object.create(Map.prototype)]);

// Strings that share a buffer must not see each other's ends.
check("appends", (piece) => {
  let text = "";
  const kept = [];
  for (let i = 0; i < 90; i++) {
    text += i === 60 ? piece : "ab" + i;
    if (i % 20 === 0) kept.push(text, text + "x", text + "y", text.slice(3) + "z");
  }
  return [text, ...kept].map((it) => it.length + it.slice(-4)).join() + text.indexOf(piece);
}, ["-"], ["€"], ["long".repeat(80)]);
check("too long", (times) => { let text = "ab"; while (times--) text += text; return text.length; }, [3], [40]);

const constants = { scale: () => 2, gone: 1 };
delete constants.gone;
check("constant dictionary", (step) => { step(); return constants.scale(); }, [() => {}], [() => { constants.scale = () => 3; }], [() => { Object.setPrototypeOf(constants, { scale: () => 4 }); delete constants.scale; }]);
class Lazy { sum() { return this.a + this.fill() + this.a + (this.b ?? 0); } fill() { if (this.a > 1) this.b = 10; return 0; } constructor(a) { this.a = a; } }
check("receiver that changes", (a) => new Lazy(a).sum(), [1], [2], [1]);
