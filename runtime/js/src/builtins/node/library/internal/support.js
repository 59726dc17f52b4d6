// What the library's modules share: Node's errors, and placeholders for what is left out.
'use strict';

function coded(Type, code, message) {
  const error = new Type(message);
  error.code = code;
  return error;
}

function received(value) {
  if (value === null || value === undefined) return String(value);
  if (typeof value === 'function') return `function ${value.name}`;
  if (typeof value === 'object') return `an instance of ${value.constructor?.name ?? 'Object'}`;
  return `type ${typeof value} (${binding.inspect(value)})`;
}

function wrongType(name, wanted, value) {
  const message = `The "${name}" argument must be ${wanted}. Received ${received(value)}`;
  return coded(TypeError, 'ERR_INVALID_ARG_TYPE', message);
}

function expect(type, name, value) {
  if (typeof value !== type) throw wrongType(name, `of type ${type}`, value);
  return value;
}

function outOfRange(name, wanted, value) {
  const message = `The value of "${name}" is out of range. It must be ${wanted}. Received ${value}`;
  return coded(RangeError, 'ERR_OUT_OF_RANGE', message);
}

// It can be extended and passed around. Calling it stops the program.
const refusal = (path) => function () { binding.unsupported(`\`${path}\``); };

// A refusal whose members are placeholders.
function placeholder(path) {
  const members = new Map();
  const isMember = (key) => typeof key === 'string' && key !== 'then' && key !== 'default' && !key.startsWith('_');
  return new Proxy(refusal(path), {
    has: (target, key) => key in target || isMember(key),
    get(target, key) {
      if (key in target || !isMember(key)) return target[key];
      if (!members.has(key)) members.set(key, placeholder(`${path}.${key}`));
      return members.get(key);
    },
  });
}

function lacks(object, path, names) {
  for (const name of names.split(/\s+/)) object[name] = refusal(`${path}.${name}`);
}

// Defines a member that is made when it is first read.
function lazily(object, name, make) {
  const set = (value) => Object.defineProperty(object, name, { value, writable: true })[name];
  Object.defineProperty(object, name, { get: () => set(make()), set, configurable: true });
}

function tag(Class) {
  Object.defineProperty(Class.prototype, Symbol.toStringTag, { value: Class.name, configurable: true });
}

const customInspect = Symbol.for('nodejs.util.inspect.custom');

// What `object` would be shown as, which may be itself.
function showCustom(object, depth) {
  const { inspect } = require('util');
  const method = object[customInspect];
  if (typeof method !== 'function' || method === inspect || object.constructor?.prototype === object) return object;
  return method.call(object, depth, { depth, stylize: (text) => text }, inspect);
}

module.exports = { coded, customInspect, expect, lacks, lazily, outOfRange, placeholder, showCustom, tag, wrongType };
