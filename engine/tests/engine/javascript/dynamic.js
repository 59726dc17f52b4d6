const { check } = require("./harness.js");

// Direct `eval`.
check("reads", function (a) { const b = 2; let c = 3; return eval("[a, b, c, arguments.length, typeof this, typeof new.target]"); }, [1]);
check("writes", function (a, text) { var b = 1; const read = () => b; read(); eval(text); return [a, read(), arguments[0]]; }, [1, ""], [1, "b = 2; a = 3"], [1, "var b = 4; function a() {}"]);
var outer = "outer";
check("declares", function (text) { const read = () => outer; eval(text); return [read(), eval("delete outer"), outer]; }, [""], ["var outer = 1"], ["let outer = 2"], ["'use strict'; var outer = 3"], ["{ function outer() {} }"], ["eval('var outer = 4')"]);
check("clashes", function (text) { let taken = 1; try { throw 1; } catch (caught) { eval(text); return [caught, taken]; } }, ["var taken"], ["var caught = 2"], ["{ function taken() {} }"]);
check("own name", (text) => (function self() { eval(text); return typeof self; })(), ["self = 1"], ["var self = 1"]);
check("parameters", (text) => ((a = eval(text), b = () => typeof x) => { var x = 1; return b(); })(), ["var x = 's'"], ["var a"], [""]);
check("too early", (text) => { eval(text); let late; const fixed = 1; eval("fixed = 2"); }, ["late"], [""]);
check("iterations", () => { const all = []; for (let i = 0; i < 3; i++) all.push(eval("() => i")); return all.map((f) => f()); });
check("value", (text) => eval(text), ["1; var x"], ["1; if (0);"], ["'directive'"], ["do { 2; break } while (1)"], ["try { 3 } finally { 4 }"], ["5; try { 6; throw 0 } catch {}"], [{}], ["("], ["return"]);
class Base { m() { return "base"; } }
class Derived extends Base {
  #hidden = eval("this.m()");
  constructor(text) { eval("super()"); this.seen = eval(text); }
}
check("class", (text) => new Derived(text).seen, ["this.#hidden"], ["super.m()"], ["new.target"], ["this.#other"], ["super()"], ["with (0);"]);
check("misplaced", (text) => eval(text), ["super.x"], ["super()"], ["this.#x"]);
check("suspended", () => [...(function* (a) { eval("var b = 2"); yield a; eval("a += b"); yield a; })(1)]);
check("shadowed", (eval) => { const x = 1; return eval("x"); }, [eval], [(text) => text]);

// Indirect `eval` and `Function`.
check("global", () => [(0, eval)("typeof outer"), eval?.("var made = 1; made"), delete made, typeof made]);
check("Function", (...parts) => Function(...parts)(1, 2), ["a", "b", "return a + b"], ["return typeof anonymous"], ["/*", "*/) {"], ["}); (function () {"], ["a //", "return a //"]);
const hot = new Function("n", "let sum = 0; for (let i = 0; i < n; i++) sum += i; return sum");
check("hot", hot, [100], [0.5]);
check("kin", () => [...(function* () {}).constructor("a", "yield a")(1), String((async () => {}).constructor("a", "b"))]);

// `with`.
check("with", function (object) { var x = 1; with (object) { x += 1; var y = x; [z = 5] = []; return [x, y, typeof absent, object]; } }, [{}], [{ x: 5, y: 0, z: 0 }], [{ x: 5, [Symbol.unscopables]: { x: true } }], [null]);
check("method", (object) => { const f = function () { return this === object; }; with (object) return [f(), (() => f``)(), delete f]; }, [{}], [Object.create({ f() { return "own"; } })]);
check("hidden", function (object) { with (object) return [arguments[0] === object, undefined]; }, [{}], [{ arguments: [], undefined: 1 }]);

// The rest.
const tag = (strings, ...values) => [strings, strings.raw, values, Object.isFrozen(strings)], site = () => ((strings) => strings)`a`;
check("tagged", (x) => [tag`a\n${x}\u`, site() === site(), eval("((s) => s)`a`") === eval("((s) => s)`a`")], [1]);
const child = { __proto__: { get g() { return this.v; }, set s(v) { this.v = v; }, n: 1 }, use(key) { super.s = key; super.n += 1; super[key]++; return [super[key], this.n, this.v]; }, drop() { delete super.n; } };
check("super", (key) => child.use(key), ["g"], ["n"]);
check("delete super", () => child.drop());
check("callee", function (n) { return n ? n * arguments.callee(n - 1) : Reflect.ownKeys(arguments).map(String); }, [0], [1]);
check("strict callee", function () { "use strict"; return arguments.callee; });
check("old functions", (c) => { if (c) function f() {} l: function g() {} for (var k = 1 in {}); return [typeof f, typeof g, k]; }, [true], [false]);
check("text", () => [class { static /**/ async *m() {} }.m, class A { constructor() {} }, { async x() {} }.x].map(String));
