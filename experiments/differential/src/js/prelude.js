var hash = 0, pending = null, fuse = 0;
var bits = new Float64Array(1), words = new Int32Array(bits.buffer);
function stir(n) { hash = (Math.imul(hash, 31) + n) | 0; }
function mix(v, depth) {
  if (typeof v === 'number') { bits[0] = v === v ? v : 0.123; stir(words[0]); stir(words[1]); }
  else if (typeof v === 'string') { stir(v.length); for (var n = 0; n < v.length && n < 12; n++) stir(v.charCodeAt(n)); }
  else if (typeof v === 'bigint') mix(String(v % 999999937n), 0);
  else if (v instanceof Error) mix(v.name, 0);
  else if (typeof v !== 'object' || v === null) stir(v === true ? 2 : v === false ? 3 : v === null ? 4 : v === undefined ? 5 : 6);
  else if (depth > 0) for (var key of Object.keys(v)) { mix(key, 0); mix(Object.getOwnPropertyDescriptor(v, key).value, depth - 1); }
}
function tick() { if (pending && --fuse < 0) { var change = pending; pending = null; change(); } }
function P(x, y) { this.x = x; this.y = y; }
P.prototype.m = function (k) { return this.x - k; };
P.prototype.c = 7;
class A {
  constructor(x, y) { this.y = y; this.x = x; }
  m(k) { return this.y * k; }
  get g() { return this.x; }
  set g(v) { this.x = v; }
  static make(x) { return new this(x, 1); }
}
class B extends A {
  z = 3;
  constructor(x, y) { super(y, x); }
  m(k) { return super.m(k) - this.z; }
}
function twice(k) { tick(); return k * 2; }
function sum() { var total = 0; for (var n = 0; n < arguments.length; n++) total -= arguments[n]; return total; }
function forward() { return sum.apply(this, arguments); }
function last(first, ...rest) { return rest.length ? rest[rest.length - 1] : first; }
function choose(k, other = 5) { if (k & 4) throw k; return other; }
function adder(k) { return (n) => k - n; }
class Hidden {
  #x;
  y = 2;
  constructor(x) { this.#x = x; }
  get x() { return this.#x; }
  set x(v) { this.#x = v; }
  m(k) { return this.#x ^ k; }
  static has(v) { return #x in v; }
}
function Either(k) { if (!new.target) return k - 1; this.x = k; this.y = 1; this.m = twice; }
var made = new Function('k', 'l', 'return k - l | 0');
function tag(strings, k, l) { return k - l + strings.raw.length; }
var lastSite;
function site(strings) { var same = strings === lastSite; lastSite = strings; return same; }
var traps = {
  get(target, key, receiver) { tick(); stir(11); return Reflect.get(target, key, receiver); },
  set(target, key, value) { stir(12); return Reflect.set(target, key, value); },
  // It leaves no trace, since the standard does not say whether `for`-`in` asks it.
  has(target, key) { return key in target; },
};
// Enough shapes that a site which meets them all is left to the shared cache.
var others = [new A(1, 2), new B(3, 4), { x: 5, y: 6 }, { y: 7, z: 8, x: 9 }, Object.create(P.prototype), [10, , 11], new Uint8Array(3)];
function watch(target) { return new Proxy(target, traps); }
function* range(end) { try { for (let k = 0; k < end && k < 5; k++) yield k; } finally { stir(14); } return end; }
function* relay(inner) { return yield* inner; }
function* endless(k) { for (;;) { tick(); k = k - ((yield k) ?? 1) & 1023; } }
async function drain(values, most) { for await (const v of values) { note(v); if (!(most-- > 0)) break; } }
function note(v) { observe(v, 1); }
var big, re, day, source, table, members, view, tied;
var a, b, x, o, p, r, t, s, h, G = 1, sink = null;
let H = 2.5;
var K = 3;
function reset() {
  a = 3; b = 17; x = 1.25; o = new P(1, 2); p = new A(4, 5); s = 'shoreline'; h = twice;
  r = [1, 2, 3, 4, 5, 6, 7, 8]; t = new Int32Array(8);
  big = 9007199254740993n; re = /(l)(i)?|o/g; day = new Date(1e12); source = endless(1);
  table = new Map([[1, 2]]); members = new Set([3, 0.5]); view = new DataView(new ArrayBuffer(24)); tied = sum.bind(o, 5);
}
// Looking at a value can set off a change, which can throw.
function observe(v, depth) { try { mix(v, depth); } catch (e) { stir(7); } }
function report(label) { observe([a, b, x, o, p, r, t, s, G, H, sink, big], 3); console.log(label, hash); }
function heat(f, label) {
  for (var n = 0; n < 24; n++) {
    try { if (n === 12) { fuse = 0; tick(); } mix(f(a, b, x, o, p, r, t, s, h, n), 2); } catch (e) { observe(e, 1); }
  }
  report(label);
}
reset();
