// Deep equality, as `assert` and `util` define it.
'use strict';
const { kindOf } = binding;

const isObject = (value) => typeof value === 'object' && value !== null;
const isEnumerable = (object, key) => Object.prototype.propertyIsEnumerable.call(object, key);
const tagOf = (value) => Object.prototype.toString.call(value);
const bytesOf = (data) => new Uint8Array(data.buffer ?? data, data.byteOffset, data.byteLength);

function sameItems(a, b) {
  return a.length === b.length && a.every((item, index) => item === b[index]);
}

class Comparison {
  // The objects that are being compared, each with its partners. Meeting a pair again shows no difference.
  open = new Map();

  constructor(isStrict) {
    this.isStrict = isStrict;
  }

  values(a, b) {
    if (Object.is(a, b)) return true;
    if (!isObject(a) || !isObject(b)) return !this.isStrict && !isObject(a) && !isObject(b) && a == b;
    if (this.isStrict && Object.getPrototypeOf(a) !== Object.getPrototypeOf(b)) return false;
    if (tagOf(a) !== tagOf(b) || Array.isArray(a) !== Array.isArray(b)) return false;
    const partners = this.open.get(a) ?? [];
    if (partners.includes(b)) return true;
    this.open.set(a, [...partners, b]);
    const areEqual = this.contents(a, b) && this.properties(a, b);
    this.open.set(a, partners);
    return areEqual;
  }

  contents(a, b) {
    if (Array.isArray(a)) return a.length === b.length;
    if (a instanceof Error) return ['name', 'message', 'cause', 'errors'].every((key) => this.values(a[key], b[key]));
    const kind = kindOf(a);
    if (kind !== kindOf(b)) return [kind, kindOf(b)].every((either) => either === 'Proxy' || either === 'Object');
    switch (kind) {
      case 'Date':
      case 'Wrapper':
        return Object.is(a.valueOf(), b.valueOf());
      case 'RegExp':
        return a.source === b.source && a.flags === b.flags && a.lastIndex === b.lastIndex;
      case 'TypedArray':
        return this.isStrict ? sameItems(bytesOf(a), bytesOf(b)) : sameItems(a, b);
      case 'ArrayBuffer':
      case 'DataView':
        return sameItems(bytesOf(a), bytesOf(b));
      case 'Map':
      case 'Set':
        return a.size === b.size && this.entries(a, b, kind === 'Map');
      case 'WeakMap':
      case 'WeakSet':
        return false;
      default:
        return tagOf(a) !== '[object URL]' || a.href === b.href;
    }
  }

  // Entries whose keys are not the very same are paired by search.
  entries(a, b, isMap) {
    const unpaired = (one, other) =>
      [...one.entries()].filter(([key, value]) => !other.has(key) || (isMap && !this.values(value, other.get(key))));
    const candidates = unpaired(b, a);
    return unpaired(a, b).every(([key, value]) => {
      const index = candidates.findIndex((it) => this.values(key, it[0]) && (!isMap || this.values(value, it[1])));
      return index >= 0 && candidates.splice(index, 1);
    });
  }

  keys(object) {
    const names = Object.keys(object).slice(kindOf(object) === 'TypedArray' ? object.length : 0);
    const symbols = this.isStrict ? Object.getOwnPropertySymbols(object) : [];
    return names.concat(symbols.filter((symbol) => isEnumerable(object, symbol)));
  }

  properties(a, b) {
    const keys = this.keys(a);
    return keys.length === this.keys(b).length && keys.every((key) => isEnumerable(b, key) && this.values(a[key], b[key]));
  }
}

exports.isDeepEqual = (a, b) => new Comparison(false).values(a, b);
exports.isDeepStrictEqual = (a, b) => new Comparison(true).values(a, b);
