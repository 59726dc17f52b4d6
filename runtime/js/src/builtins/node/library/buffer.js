// `buffer`. Each `Buffer` has an `ArrayBuffer` of its own: there is no pool.
'use strict';
const { ENCODINGS, named } = require('internal/encodings');
const { coded, customInspect, expect, lacks, lazily, outOfRange, wrongType } = require('internal/support');

const MAX_LENGTH = 2 ** 31 - 1;

// `Buffer` itself may be called without `new`, so a class with the same prototype makes its instances.
class Bytes extends Uint8Array {}

function Buffer(value, encodingOrOffset, length) {
  return typeof value === 'number' ? alloc(value) : from(value, encodingOrOffset, length);
}
Buffer.prototype = Bytes.prototype;
Buffer.prototype.constructor = Buffer;
Object.setPrototypeOf(Buffer, Uint8Array);
Object.defineProperty(Buffer, Symbol.species, { value: Bytes, configurable: true });

function checked(name, bytes) {
  if (!(bytes instanceof Uint8Array)) throw wrongType(name, 'an instance of Buffer or Uint8Array', bytes);
  return bytes;
}

function alloc(size, fill, encoding) {
  if (!(expect('number', 'size', size) >= 0 && size <= MAX_LENGTH)) throw outOfRange('size', `>= 0 && <= ${MAX_LENGTH}`, size);
  return fill ? new Bytes(size).fill(fill, 0, size, encoding) : new Bytes(size);
}

function from(value, encodingOrOffset, length) {
  if (typeof value === 'string') {
    return new Bytes(named(typeof encodingOrOffset === 'string' && encodingOrOffset).encode(value).buffer);
  }
  if (typeof value === 'object' && value !== null) {
    if (binding.kindOf(value) === 'ArrayBuffer') return new Bytes(value, encodingOrOffset, length);
    if (value instanceof String) return from(String(value), encodingOrOffset);
    if (value.length !== undefined) return new Bytes(value);
    if (value.type === 'Buffer' && Array.isArray(value.data)) return new Bytes(value.data);
  }
  throw wrongType('value', 'of type string or an instance of Buffer, ArrayBuffer, or Array or an Array-like Object', value);
}

function compare(a, b) {
  const shared = Math.min(checked('buf1', a).length, checked('buf2', b).length);
  for (let i = 0; i < shared; i++) if (a[i] !== b[i]) return Math.sign(a[i] - b[i]);
  return Math.sign(a.length - b.length);
}

function concat(list, length = list.reduce((sum, part) => sum + part.length, 0)) {
  const whole = alloc(length);
  list.reduce((at, part) => at + copy(checked('list', part), whole, at), 0);
  return whole;
}

function copy(source, target, at = 0, start = 0, end = source.length) {
  if (at < 0 || start < 0) throw outOfRange(at < 0 ? 'targetStart' : 'sourceStart', '>= 0', Math.min(at, start));
  const count = Math.max(Math.min(Math.min(end, source.length) - start, checked('target', target).length - at), 0);
  if (count > 0) target.set(source.subarray(start, start + count), at);
  return count;
}

const bytesOf = (value, encoding) =>
  typeof value === 'string' ? named(encoding).encode(value) : value instanceof Uint8Array ? value : Uint8Array.of(value);

function search(bytes, value, start, encoding, step) {
  if (typeof start === 'string') [start, encoding] = [undefined, start];
  const needle = bytesOf(value, encoding);
  const last = bytes.length - needle.length;
  let at = Math.trunc(start);
  if (Number.isNaN(at)) at = step > 0 ? 0 : last;
  else if (at < 0) at += bytes.length;
  for (at = step > 0 ? Math.max(at, 0) : Math.min(at, last); at >= 0 && at <= last; at += step) {
    let matched = 0;
    while (matched < needle.length && bytes[at + matched] === needle[matched]) matched++;
    if (matched === needle.length) return at;
  }
  return -1;
}

function swap(bytes, size) {
  if (bytes.length % size) {
    throw coded(RangeError, 'ERR_INVALID_BUFFER_SIZE', `Buffer size must be a multiple of ${8 * size}-bits`);
  }
  for (let at = 0; at < bytes.length; at += size) bytes.subarray(at, at + size).reverse();
  return bytes;
}

Object.assign(Buffer, {
  poolSize: 8192,
  from,
  of: (...bytes) => new Bytes(bytes),
  alloc,
  allocUnsafe: (size) => alloc(size),
  allocUnsafeSlow: (size) => alloc(size),
  isBuffer: (value) => value instanceof Buffer,
  isEncoding: (name) => typeof name === 'string' && name.toLowerCase() in ENCODINGS,
  byteLength: (value, encoding) => (value?.byteLength ?? bytesOf(expect('string', 'string', value), encoding).length),
  compare,
  concat,
});

const prototype = Object.assign(Buffer.prototype, {
  toString(encoding, start = 0, end = this.length) {
    return named(encoding).decode(this.subarray(Math.max(start, 0), Math.max(end, 0)));
  },

  write(text, ...rest) {
    const encoding = named(rest.find((value) => typeof value === 'string'));
    const [offset = 0, length = this.length] = rest.map((value) => (typeof value === 'number' ? value : undefined));
    if (offset < 0 || offset > this.length) throw outOfRange('offset', `>= 0 && <= ${this.length}`, offset);
    const bytes = encoding.encode(expect('string', 'string', text)).subarray(0, Math.min(length, this.length - offset));
    const torn = encoding.name === 'utf8' ? encoding.unfinished(bytes) : encoding.name === 'utf16le' ? bytes.length % 2 : 0;
    return copy(bytes, this, offset, 0, bytes.length - torn);
  },

  fill(value, ...rest) {
    const [start = 0, end = this.length] = rest.map((it) => (typeof it === 'number' ? it : undefined));
    const pattern = bytesOf(value, rest.find((it) => typeof it === 'string'));
    if (pattern.length < 2) return Uint8Array.prototype.fill.call(this, pattern[0], start, end);
    for (let at = start; at < end; at++) this[at] = pattern[(at - start) % pattern.length];
    return this;
  },

  compare(target, targetStart, targetEnd, start, end) {
    return compare(this.subarray(start, end), checked('target', target).subarray(targetStart, targetEnd));
  },

  equals(other) { return compare(this, other) === 0; },
  copy(target, at, start, end) { return copy(this, target, at, start, end); },
  slice(start, end) { return this.subarray(start, end); },
  indexOf(value, start, encoding) { return search(this, value, start, encoding, 1); },
  lastIndexOf(value, start, encoding) { return search(this, value, start, encoding, -1); },
  includes(value, start, encoding) { return search(this, value, start, encoding, 1) >= 0; },
  swap16() { return swap(this, 2); },
  swap32() { return swap(this, 4); },
  swap64() { return swap(this, 8); },
  toJSON() { return { type: 'Buffer', data: Array.from(this) }; },

  [customInspect]() {
    const more = this.length > 50 ? ` ... ${this.length - 50} more byte${this.length > 51 ? 's' : ''}` : '';
    return `<Buffer ${this.toString('hex', 0, 50).replace(/..(?!$)/g, '$& ')}${more}>`;
  },
});

// Numbers pass through these eight bytes, least significant first.
const scratch = new Uint8Array(8);
const view = new DataView(scratch.buffer);

function checkRoom(bytes, offset, size) {
  if (bytes[expect('number', 'offset', offset)] !== undefined && bytes[offset + size - 1] !== undefined) return;
  if (bytes.length >= size) throw outOfRange('offset', `>= 0 and <= ${bytes.length - size}`, offset);
  throw coded(RangeError, 'ERR_BUFFER_OUT_OF_BOUNDS', 'Attempt to access memory outside buffer bounds');
}

function load(bytes, offset, size, isLittle) {
  checkRoom(bytes, offset, size);
  for (let i = 0; i < size; i++) scratch[isLittle ? i : size - 1 - i] = bytes[offset + i];
}

function store(bytes, offset, size, isLittle) {
  checkRoom(bytes, offset, size);
  for (let i = 0; i < size; i++) bytes[offset + i] = scratch[isLittle ? i : size - 1 - i];
  return offset + size;
}

function checkValue(value, size, isSigned) {
  const limit = 2 ** (8 * size - isSigned);
  const least = isSigned ? -limit : 0;
  if (value < least || value >= limit) throw outOfRange('value', `>= ${least} and <= ${BigInt(limit) - 1n}`, value);
}

function readInteger(bytes, offset, size, isLittle, isSigned) {
  load(bytes, offset, size, isLittle);
  let value = isSigned ? (scratch[size - 1] << 24) >> 24 : scratch[size - 1];
  for (let i = size - 2; i >= 0; i--) value = value * 256 + scratch[i];
  return value;
}

function writeInteger(bytes, value, offset, size, isLittle, isSigned) {
  checkValue(value, size, isSigned);
  view.setInt32(0, value, true);
  view.setInt32(4, Math.floor(Math.trunc(value) / 2 ** 32), true);
  return store(bytes, offset, size, isLittle);
}

function define(name, read, write) {
  for (const spelling of [name, name.replace('UInt', 'Uint')]) {
    prototype[`read${spelling}`] = read;
    prototype[`write${spelling}`] = write;
  }
}

for (const [order, isLittle] of [['LE', true], ['BE', false]]) {
  for (const [type, isSigned] of [['Int', true], ['UInt', false]]) {
    for (const [name, fixed] of [[`${type}8`, 1], [`${type}16${order}`, 2], [`${type}32${order}`, 4], [type + order]]) {
      define(
        name,
        function (offset = 0, size) { return readInteger(this, offset, fixed ?? size, isLittle, isSigned); },
        function (value, offset = 0, size) { return writeInteger(this, +value, offset, fixed ?? size, isLittle, isSigned); },
      );
    }
  }
  const others = [['Float', 'Float32', 4], ['Double', 'Float64', 8], ['BigInt64', 'BigInt64', 8], ['BigUInt64', 'BigUint64', 8]];
  for (const [name, type, size] of others) {
    const [get, set] = [view[`get${type}`], view[`set${type}`]];
    define(
      name + order,
      function (offset = 0) {
        load(this, offset, size, isLittle);
        return get.call(view, 0, true);
      },
      function (value, offset = 0) {
        if (typeof value === 'bigint') checkValue(value, size, type === 'BigInt64');
        set.call(view, 0, value, true);
        return store(this, offset, size, isLittle);
      },
    );
  }
}

const constants = { MAX_LENGTH, MAX_STRING_LENGTH: 2 ** 29 - 24 };
module.exports = { Buffer, SlowBuffer: Buffer.allocUnsafeSlow, constants, kMaxLength: MAX_LENGTH, INSPECT_MAX_BYTES: 50 };
lazily(module.exports, 'atob', () => require('internal/text').atob);
lazily(module.exports, 'btoa', () => require('internal/text').btoa);
lacks(module.exports, 'buffer', 'Blob File isAscii isUtf8 transcode');
