const log = (...values) => console.log(...values);
const attempt = (action) => { try { return action(); } catch (error) { return error.name; } };

// Which traps each operation asks, in order.
function trace(name, target, action) {
  const asked = [];
  const handler = new Proxy({}, {
    get: (_, trap) => (...parts) => {
      asked.push(typeof parts[1] === 'string' ? `${trap} ${parts[1]}` : trap);
      return Reflect[trap](...parts);
    },
  });
  attempt(() => action(new Proxy(target, handler)));
  log(`${name}: ${asked.join(', ')}`);
}
trace('assign', { a: 1 }, (proxy) => { proxy.a = 2; proxy.b = 3; });
trace('spread', { a: 1, b: 2 }, (proxy) => ({ ...proxy }));
trace('entries', { a: 1 }, Object.entries);
trace('freeze', { a: 1 }, (proxy) => Object.isFrozen(Object.freeze(proxy)));
trace('inherit', {}, (proxy) => { const heir = Object.create(proxy); heir.x; 'y' in heir; heir[0] = 1; heir instanceof Map; });
trace('holes', {}, (proxy) => Object.setPrototypeOf([, 1], proxy)[0]);
trace('splice', [1, , 3], (proxy) => proxy.splice(0, 1));
trace('concat', [1], (proxy) => [].concat(proxy));
trace('json', { a: [1] }, JSON.stringify);
trace('iterate', [1], (proxy) => [...proxy]);
trace('call', function () {}, (proxy) => { proxy(); new proxy(); proxy.bind(); });
trace('extend', class {}, (proxy) => new (class extends proxy {})());
trace('prototype', {}, (proxy) => { Object.setPrototypeOf(proxy, null); delete proxy.a; Object.hasOwn(proxy, 'b'); });

const keys = [];
for (const key in Object.create(new Proxy({ a: 1, b: 2 }, {}), { a: { value: 0, enumerable: true } })) keys.push(key);
const virtual = { ownKeys: () => ['v'], getOwnPropertyDescriptor: () => ({ enumerable: true, configurable: true }) };
for (const key in new Proxy({}, virtual)) keys.push(key);
log(keys, new Proxy([1, { a: 2 }], {}), Array.isArray(new Proxy(new Proxy([], {}), {})), typeof new Proxy(log, {}));
log(Object.prototype.toString.call(new Proxy([], {})), attempt(() => new (new Proxy(log, {}))()), attempt(() => new Proxy({}, {})()));

// `for`-`in` asks a proxy about each key when its turn comes, and so skips what is gone by then.
const visited = (object, meanwhile) => {
  const names = [];
  for (const key in object) { names.push(key); meanwhile(object); }
  return names.join('');
};
const letters = () => new Proxy({ __proto__: { c: 0, d: 0 }, a: 1, b: 2, c: 3 }, {});
trace('for-in', Object.defineProperty({ __proto__: { z: 0 }, a: 1 }, 'hidden', {}), (proxy) => visited(proxy, () => {}));
const outcomes = new Set();
for (let round = 0; round < 30; round++) {
  outcomes.add([
    visited(letters(), (proxy) => { delete proxy.b; delete proxy.c; }),
    visited(letters(), (proxy) => Object.defineProperty(proxy, 'c', { enumerable: false })),
    visited(letters(), (proxy) => Object.setPrototypeOf(proxy, null)),
    visited({ __proto__: letters(), x: 0 }, (object) => Object.setPrototypeOf(object, new Proxy({ b: 0 }, {}))),
    visited({ x: 0, y: 0 }, (object) => { delete object.y; Object.setPrototypeOf(object, letters()); }),
    attempt(() => { const { proxy, revoke } = Proxy.revocable({ a: 1, b: 2 }, {}); return visited(proxy, revoke); }),
  ].join(' '));
}
log(outcomes);

// A trap cannot contradict what the target has fixed.
const fixed = Object.freeze({ a: 1 });
const lies = {
  get: [2, 'a'], set: [true, 'a', 2], has: [false, 'a'], deleteProperty: [true, 'a'], ownKeys: [['a', 'b']],
  getOwnPropertyDescriptor: [{ value: 2 }, 'a'], defineProperty: [true, 'b', {}], getPrototypeOf: [null],
  setPrototypeOf: [true, null], isExtensible: [true],
};
log(Object.entries(lies).map(([trap, [answer, ...rest]]) =>
  attempt(() => Reflect[trap](new Proxy(fixed, { [trap]: () => answer }), ...rest))).join());
log(Reflect.defineProperty(fixed, 'a', { value: 2 }), Reflect.setPrototypeOf(fixed, null), Reflect.isExtensible(fixed));

const { proxy, revoke } = Proxy.revocable(function () {}, {});
revoke();
log(typeof proxy, attempt(proxy), attempt(() => proxy.a), attempt(() => Array.isArray(proxy)));

// Private names belong to the proxy itself.
class Stamp extends function (object) { return object; } {
  #mark = 7;
  static read = (object) => (#mark in object ? object.#mark : 'none');
}
log(Stamp.read(new Stamp(new Proxy({}, { get: () => 1 }))), Stamp.read(new Proxy(new Stamp({}), {})));

// A site that has learnt that a property is absent meets a proxy further up.
const base = {}, object = Object.create(base), read = () => object.later;
log(read(), read(), Object.setPrototypeOf(base, new Proxy({}, { get: (_, key) => key })) && read());

const target = {}, weak = new WeakRef(target), registry = new FinalizationRegistry(() => {});
registry.register(target, 1, weak);
log(weak.deref() === target, weak, registry.unregister(weak), registry.unregister(weak), attempt(() => new WeakRef(1)));
