const log = console.log;
const attempt = (f) => { try { return f(); } catch (e) { return e.name + ': ' + e.message; } };
const key = {};
const map = new Map([[1, 'int'], ['1', 'string'], [NaN, 'nan'], [key, 'object'], [-0, 'zero']]);
log(map, map.get(0.5 * 2), map.get('' + 1), map.get(0 / 0), map.get({}), map.has(0), map.delete(1), map.delete(1), map.size);
log(map.keys(), map.entries(), [...map.values()], new Set('hello'), new Set([1]).entries(), new WeakSet(), attempt(() => Map()));

// Iterators keep their place while entries come, go and are compacted.
const queue = new Set([0]), visited = [];
for (const n of queue) {
  visited.push(n);
  if (n % 3) queue.delete(n);
  if (n < 40) queue.add(n + 2).add(n + 3);
  if (n === 20) queue.delete(22);
}
log(visited.join(), queue.size);
const iterator = queue.values();
iterator.next();
queue.clear();
queue.add('after');
log(iterator.next(), iterator.next(), queue.add('late') && iterator.next());
map.forEach((value, k, m) => log(k, value, m === map));

const weak = new WeakMap(), chain = [{}];
for (let i = 0, link = chain[0]; i < 5; i++) weak.set(link, (link = { depth: i }));
log(weak.get(weak.get(weak.get(chain[0]))), weak.has({}), attempt(() => weak.set(1, 1)));

const values = [-1.5, 0.5, 1.5, 200, 300, 70000, 2 ** 32 + 5, NaN];
for (const Type of [Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array, Float32Array, Float64Array]) {
  log(new Type(values), Type.BYTES_PER_ELEMENT);
}
const bytes = Uint8Array.from({ length: 8 }, (_, i) => i + 1), words = new Uint16Array(bytes.buffer, 2, 2);
words[0] = 0xffff;
words[2] = words[-1] = words[0.5] = 1;
log(bytes, words, words[2], words[-1], words.byteOffset, words.byteLength, bytes.buffer, bytes.subarray(-3).fill(9, 1), bytes.slice(6));
bytes.set(bytes.subarray(0, 3), 1);
bytes.set(words);
log(bytes.join(), bytes.map((x) => x * 2), bytes.filter((x) => x < 9), bytes.toSorted(), bytes.reverse().indexOf(2), bytes.copyWithin(0, 6));
log(attempt(() => bytes.set([1, 2], 7)), attempt(() => new Int32Array(bytes.buffer, 1)), attempt(() => new Int8Array(-1)));
log(Float64Array.of(2, NaN, -0, 0, -1).sort(), Object.keys(words), [...words.entries()], ArrayBuffer.isView(words));
const view = new DataView(new ArrayBuffer(12), 2);
view.setFloat64(1, Math.PI);
view.setInt16(0, -2, true);
log(view.getUint32(2), view.getUint32(2, true), view.getInt8(0), attempt(() => view.getInt32(7)), view);
log(new Float64Array(new Uint32Array([1, 0xffffffff]).buffer)[0]);

const line = [[0], [1], [2]];
for (let i = 3; i < 40; i++) line.push([line.shift()[0] + i]);
log(line, line.shift(), line.shift(), line.shift(), line.shift(), line.unshift('again'), line);
