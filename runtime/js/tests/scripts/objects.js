const log = console.log;
const attempt = (f) => { try { return f(); } catch (e) { return e.name + ': ' + e.message; } };
const o = { b: 1, 2: 'two', a: 2, 1: 'one', [Symbol('s')]: 3, get c() { return this.a * 2; } };
log(o, Object.keys(o), Object.values(o), Object.entries(o), Object.getOwnPropertySymbols(o), { ...o });
delete o.b;
o.b = 5;
log(Object.keys(o), 'c' in o, o.hasOwnProperty(1), Object.hasOwn(o, 'z'), Object.getOwnPropertyDescriptors(o));

const child = Object.create(o, { own: { value: 1, enumerable: true }, a: { value: 7 } });
const seen = [];
for (const key in child) seen.push(key);
log(seen, child.c, o.isPrototypeOf(child), Object.getPrototypeOf(child) === o, child.propertyIsEnumerable('a'));

(function () {
  'use strict';
  log(attempt(() => { child.own = 2; }), attempt(() => { child.c = 2; }), attempt(() => delete child.own));
  log(attempt(() => { Object.preventExtensions({}).x = 1; }), attempt(() => { 'text'.x = 1; }));
  log(attempt(() => { undeclared = 1; }), attempt(() => Object.defineProperty(child, 'own', { value: 2 })));
})();
log(attempt(() => null.x), attempt(() => { undefined[0] = 1; }), attempt(() => 'x' in 1), attempt(() => ({}) instanceof 1));
log(attempt(() => Object.setPrototypeOf(o, child)), attempt(() => Object.create(null) + ''), attempt(() => missing));
log(Object.assign({ a: 1 }, null, { b: 2 }, 'xy'), Object.fromEntries(new Map([['k', 1]])), Object.is(0, -0), Object.is(NaN, 0 / 0));
log(Object.isSealed(Object.seal({ a: 1 })), Object.isFrozen(Object.seal({ a: 1 })), Object.isExtensible({}));
log([null, undefined, 1, '', true, [], log, new Error(), new Map(), Math, new Int8Array()].map((x) => ({}).toString.call(x)).join());

const table = {};
for (let i = 0; i < 300; i++) table['k' + i] = i;
for (let i = 0; i < 300; i++) if (i % 50) delete table['k' + i];
table[1e6] = 'far';
table[3] = 'near';
log(table);

// Caches must notice each change to the prototype chain.
function Base() {}
Base.prototype.name = function () { return 'base'; };
function Derived() { this.field = 1; }
Derived.prototype = Object.create(Base.prototype);
const instance = new Derived();
const observe = () => [instance.name(), instance.extra, (new Derived().late = 1)].join();
const steps = [
  () => { Base.prototype.name = () => 'replaced'; },
  () => { Base.prototype.name = () => 'again'; },
  () => { Base.prototype.name = () => 'and again'; },
  () => { Derived.prototype.name = () => 'shadowed'; },
  () => { Object.prototype.extra = 'extra'; },
  () => { delete Derived.prototype.name; delete Object.prototype.extra; },
  () => Object.defineProperty(Base.prototype, 'late', { set(v) { log('setter', v); } }),
  () => Object.setPrototypeOf(Derived.prototype, { name: () => 'moved' }),
  () => { instance.__proto__ = { name: () => 'own chain', extra: 0 }; },
];
for (const step of steps) { observe(); step(); log(observe()); }

const convertible = { valueOf: () => 2, toString: () => 'text' };
log(convertible + 1, `${convertible}`, convertible * 2, convertible == 2, { text: 1 }[convertible], [] + {}, null >= 0, '10' < '9');
log(+{ [Symbol.toPrimitive]: (hint) => hint.length }, 1 instanceof { [Symbol.hasInstance]: (x) => x === 1 });
log(Symbol('a').toString(), Symbol().description, Symbol.for('k') === Symbol.for('k'), Symbol.keyFor(Symbol.for('k')));
log(Reflect.ownKeys([1]), Reflect.has(o, 'a'), Reflect.apply(Math.max, null, [1, 2]), Reflect.construct(Derived, []).field);
