// `structuredClone`, without transfers.
'use strict';

const ERRORS = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];
const refusal = (value) => new DOMException(`${String(value)} could not be cloned.`, 'DataCloneError');

// A copy of `value` without what it refers to.
function shell(value, clone) {
  switch (binding.kindOf(value)) {
    case 'Array':
    case 'SlowArray':
      return Array.isArray(value) ? new Array(value.length) : {};
    case 'Object': return {};
    case 'Map': return new Map();
    case 'Set': return new Set();
    case 'Date': return new Date(value);
    case 'RegExp': return new RegExp(value.source, value.flags);
    case 'Wrapper': return Object(clone(value.valueOf()));
    case 'ArrayBuffer': return value.slice();
    case 'DataView': return new DataView(clone(value.buffer), value.byteOffset, value.byteLength);
    case 'TypedArray': return new globalThis[value[Symbol.toStringTag]](clone(value.buffer), value.byteOffset, value.length);
    case 'Error': {
      const Type = ERRORS.find(({ name }) => name === value.name) ?? Error;
      return Object.assign(new Type(value.message), { stack: value.stack });
    }
    default:
      throw refusal(value);
  }
}

exports.structuredClone = (root, options) => {
  if (options?.transfer?.length) binding.unsupported('`structuredClone` with `transfer`');
  const copies = new Map();
  function clone(value) {
    if (typeof value === 'symbol') throw refusal(value);
    if (Object(value) !== value) return value;
    if (copies.has(value)) return copies.get(value);
    const copy = shell(value, clone);
    copies.set(value, copy);
    const define = (key, enumerable) =>
      Object.defineProperty(copy, key, { value: clone(value[key]), enumerable, writable: true, configurable: true });
    if (copy instanceof Map) for (const [key, item] of [...value]) copy.set(clone(key), clone(item));
    else if (copy instanceof Set) for (const item of [...value]) copy.add(clone(item));
    else if (copy instanceof Error && Object.hasOwn(value, 'cause')) define('cause', false);
    else if (Array.isArray(copy) || copy.constructor === Object) for (const key of Object.keys(value)) define(key, true);
    return copy;
  }
  return clone(root);
};
