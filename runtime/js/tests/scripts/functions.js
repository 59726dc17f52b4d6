const log = console.log;
const attempt = (f) => { try { return f(); } catch (e) { return e.name + ': ' + e.message; } };
function add(a, b, c = 0) { return [this && this.base, a, b, c]; }
const bound = add.bind({ base: 1 }, 2);
log(add.call({ base: 0 }, 1, 2), add.apply(null, { length: 2, 0: 'a' }), bound(3), bound.name, bound.length, add.length, `${add}`);

function Point(x, y) { this.x = x; this.y = y; }
const OnAxis = Point.bind(null, 0);
log(new OnAxis(4), new OnAxis(4) instanceof OnAxis, Point.prototype.constructor === Point, new (function () { return [1]; })());

class Shape {
  static count = 0;
  #secret = 7;
  constructor(name) { this.name = name; Shape.count++; }
  get secret() { return this.#secret; }
  static reveal(x) { return x.#secret; }
  describe() { return `${this.name} by ${new.target}`; }
}
class Circle extends Shape {
  radius = 2;
  constructor() { super('circle'); }
  describe() { return super.describe() + '!'; }
}
log(new Circle(), new Circle().describe(), new Circle().secret, Circle.count, Circle, Shape, attempt(() => Shape()));
log(attempt(() => Shape.reveal({})), attempt(() => { class Bad extends 1 {} }), attempt(() => absent()));

class Failure extends Error { constructor(code) { super('failed', { cause: 1 }); this.name = 'Failure'; this.code = code; } }
const failure = new Failure(3);
log(String(failure), failure instanceof Error, failure.cause, Object.keys(failure), RangeError('r').message, `${new Error()}`);

const trace = [];
function unwind() {
  try {
    try { throw 1; } finally { trace.push('inner'); }
  } catch (e) {
    trace.push(e);
    return 'caught';
  } finally {
    trace.push('outer');
  }
}
log(unwind(), trace);

const closures = [];
for (let i = 0; i < 3; i++) closures.push(() => i);
log(closures.map((f) => f()), attempt(() => { early; let early; }), attempt(() => { const k = 1; k = 2; }));

const countdown = { [Symbol.iterator]() { let n = 3; return { next: () => ({ done: n === 0, value: n-- }), return() { log('closed'); return {}; } }; } };
const [first] = countdown;
const { x = 5, ...others } = { y: 1, z: 2 };
log(first, [...countdown], Math.max(...countdown), x, others, attempt(() => new Map(countdown)));

var shared = 1;
function readShared() { return shared; }
for (let i = 0; i < 3; i++) { log(readShared()); shared += 1.5; }
implicit = 1;
log(globalThis.implicit, delete globalThis.implicit, typeof implicit, (function () { return typeof this; }).call(1));
log(typeof Function.prototype, Function.prototype(), Object.getPrototypeOf(Function.prototype) === Object.prototype);
