const { check } = require("./harness.js");

class Point {
  static count = 0;
  static #secret = 7;
  static { this.origin = new Point(0, 0); }
  #norm;
  ["la" + "bel"] = "p";
  constructor(x, y) { this.x = x; this.y = y; this.#norm = x * x + y * y; Point.count++; }
  get norm() { return this.#scaled(1); }
  set norm(value) { this.#norm = value; }
  #scaled(by) { return this.#norm * by; }
  describe() { return `${this.x},${this.y}`; }
  static secret() { return Point.#secret; }
  static has(object) { return #norm in object; }
}
class Coloured extends Point {
  colour = () => this.x;
  constructor(x, y) { super(x, y); this.made = new.target.name; }
  describe() { return `c${super.describe()}:${super.norm}`; }
  static secret() { return super.secret() + 1; }
}
class Plain extends Coloured {}

check("members", (x) => { const p = new Point(x, 2); const before = p.norm; p.norm = 1; return [p, before, p.norm, Point.secret()]; }, [1], [0.5], ["3"]);
check("inheritance", (C) => { const p = new C(3, 4); return [p.describe(), p.made, p instanceof Coloured, p.colour?.(), C.secret()]; }, [Plain], [Coloured], [Point]);
check("default constructor", (x) => new Plain(x, 1).describe(), [1], [1.5]);
check("private brand", (o) => [Point.has(o), Object.getOwnPropertyDescriptor(Point.prototype, "norm").get.call(o)], [Point.origin], [{}]);
check("without new", (n) => (n ? Point(1, 2) : new Point(1, 2).x), [0], [1]);
class Odd extends Point { constructor(how) { if (how === 1) this.x; if (how === 2) return { other: 1 }; if (how !== 3) (() => super(1, 1))(); if (how === 4) super(); if (how === 5) return 1; } }
check("derived constructors", (how) => new Odd(how), [0], [1], [2], [3], [4], [5]);
function Old(result) { this.a = 1; return result; }
check("results of constructors", (result) => new Old(result), [1], [undefined], [{ b: 2 }], [null]);
function Either() { return new.target ? { made: true } : "called"; }
check("new.target", () => [Either(), new Either()]);
class Failure extends Error { constructor() { super("m"); this.name = "Failure"; } }
check("extending builtins", () => { class Stack extends Array { top() { return this[this.length - 1]; } } const s = new Stack(); s.push(4); if (s.top() === 4) throw new Failure(); });
check("literals", (k) => { const o = { __proto__: { hello() { return 1; } }, a: 1, a: 2, [k]: 3, get g() { return this.a; }, hello() { return super.hello() + 1; }, 5: 0 }; return [o, o.hello()]; }, ["k"], [2]);

const define = () => function () { this.initialize.apply(this, arguments); };
const Pair = define(), Single = define();
Pair.prototype = { initialize(a, b) { this.sum = a + b; } };
Single.prototype = { initialize() { this.count = arguments.length; this.first = arguments[0]; } };
check("forwarded arguments", (a) => [new Pair(a, 2), new Single(a, 2, 3), new Single()], [1], ["x"]);
function pick(i) { return arguments[i]; }
check("inlined arguments", (i) => pick(i, "a", "b"), [1], [2], [7], ["length"]);
function gather(first, ...others) { return others; }
check("call and apply", (f) => [f.call(null, 1, 2, 3), f.apply(null, [4, 5]), f.bind(null, 6)(7)], [gather], [Math.max]);
function seven(a, b, c, d, e, f, g) { let s = 0; for (let i = 0; i < 2; i++) s += a + g; return [s, b, c, d, e, f, g]; }
check("many arguments", (...list) => [seven(1, 2, 3, 4, 5, 6, 7, 8), seven(1, 2, 3), seven(...list)], [1, 1, 1, 1]);
const shapes = [{ area() { return 1; } }, { s: 2, area() { return this.s; } }, { t: 0, s: 3, area() { return this.s * 2; } }, Object.create({ area: () => 4 }), { get area() { return () => 5; } }];
check("polymorphism", (n) => { let s = 0; for (let i = 0; i < n; i++) s += shapes[i].area(); return s; }, [1], [2], [3], [5], [6]);
