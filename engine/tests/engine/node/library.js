const assert = require('assert');
const { EventEmitter, once } = require('events');
const path = require('node:path');
const { StringDecoder } = require('string_decoder');
const url = require('url');
const util = require('util');

const attempt = (action) => {
  try {
    return action();
  } catch (error) {
    return `${error.name} ${error.code}`;
  }
};

for (const name of ['', '.', '/', 'a/./b//../c.tar.gz/', '/../x', '../../.rc', '//a', 'a/..']) {
  console.log(path.normalize(name), path.dirname(name), path.basename(name, '.gz'), path.extname(name), path.join(name, '..'));
}
console.log(path.parse('/a/b.c'), path.relative('/a/b/c', '/a/d'), path.resolve('/a', 'b', '../c/'), attempt(() => path.join(1)));

const cycle = (value) => Object.assign(value, { self: value });
for (const [a, b] of [
  [[1, { x: NaN }], [1, { x: NaN }]], [[0], [-0]], [{ a: 1 }, { a: '1' }], [[, 1], [undefined, 1]], [cycle({}), cycle({})],
  [new Set([{}, [1]]), new Set([[1], {}])], [new Map([[1, [2]]]), new Map([[1, [3]]])], [new Date(1), new Date(2)],
  [Object.create(null), {}], [new Error('a'), new Error('b')], [Uint8Array.of(1), Uint8Array.of(1)], [/a/g, /a/],
]) console.log(attempt(() => assert.deepEqual(a, b)), util.isDeepStrictEqual(a, b));
console.log(attempt(() => assert.throws(() => null.x, RangeError)), attempt(() => assert.strict.equal(1, '1')));
assert.throws(() => assert.strictEqual(1, 2), { message: 'Expected values to be strictly equal:\n\n1 !== 2\n', actual: 1 });
const later = [assert.rejects(async () => assert(false, 'no'), /no/)];

const emitter = new EventEmitter().on('a', (n) => console.log('on', n)).prependOnceListener('a', (n) => console.log('once', n));
later.push(once(emitter, 'a'));
console.log(emitter.emit('a', 1), emitter.emit('a', 2), emitter.emit('b'), emitter.eventNames(), attempt(() => emitter.emit('error', 1)));

const bytes = Buffer.from('añ€😀');
for (const encoding of ['hex', 'base64', 'base64url', 'latin1', 'utf16le']) {
  console.log(escape(bytes.toString(encoding)), Buffer.from(bytes.toString(encoding), encoding).equals(bytes));
}
const numbers = Buffer.alloc(16, 'ab');
numbers.writeInt16BE(-2, numbers.writeDoubleLE(1.5));
console.log(numbers, numbers.readDoubleLE(), numbers.readIntBE(8, 3), numbers.readBigUInt64LE(8), attempt(() => numbers.readInt32LE(13)));
console.log(Buffer.concat([bytes.slice(1, 3), bytes], 5), bytes.indexOf('€'), Buffer.alloc(4).write('a€€'), JSON.stringify(bytes.subarray(8)));
const [decoder, chunked] = [new TextDecoder(), new StringDecoder()];
console.log([...bytes].map((byte) => decoder.decode(Uint8Array.of(byte), { stream: true }) + chunked.write(Buffer.of(byte))).join());
console.log(new TextEncoder().encodeInto('a€€', new Uint8Array(5)), attempt(() => new TextDecoder('utf8', { fatal: true }).decode(Buffer.of(255))));
console.log(decoder.decode(Buffer.from('\ufeffa')).length, atob(btoa('hé')), attempt(() => atob('*')));

for (const text of ['../c d?x=1#f', '//Other:443', '?', 'mailto:a@b', 'HTTP://u:p@h:8/./%2e%2E/é', 'file:///a/b', 'http://']) {
  console.log(attempt(() => new URL(text, 'https://example.org/a/b/').href));
}
const address = new URL('https://example.org/?b=1&a=2+3');
address.searchParams.append('c', 'é&');
Object.assign(address, { port: 81, pathname: 'p q', hash: 'h' });
console.log(`${address}`, address.searchParams, url.fileURLToPath(url.pathToFileURL('/a b/#%')));

class Money { [util.inspect.custom]() { return '$1'; } }
console.log([new Money()], Promise.resolve(1), new Promise(() => {}), util.format('%s:%d', 'a', 2n), util.types.isPromise({}));
console.log(util.inspect([[[[[1]]]]], false, null), util.inspect({ b: [[1]], a: 'x'.repeat(90) }, { depth: null, sorted: true, breakLength: Infinity }));
Promise.all([...later, util.promisify((n, done) => done(null, 2 * n))(4)]).then(console.log);
console.log(structuredClone(cycle({ map: new Map([[1, new Date(0)]]), list: [/a/y, , 2n] })), attempt(() => structuredClone(() => {})));
const controller = new AbortController();
controller.signal.addEventListener('abort', (event) => console.log(event.type, controller.signal.reason.name));
controller.abort();

console.group('group');
console.table([{ a: 1, b: 'x' }, { a: 22 }]);
console.groupEnd();
console.count();
