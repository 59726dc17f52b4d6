// `util`.
'use strict';
const { coded, customInspect, expect, lacks, lazily } = require('internal/support');
const { kindOf } = binding;

function inspect(value, options, depth) {
  const given = typeof options === 'object' ? options : depth === undefined ? {} : { depth };
  return binding.inspect(value, { ...inspect.defaultOptions, ...given });
}
Object.assign(inspect, { custom: customInspect, defaultOptions: {}, colors: {}, styles: {} });

function promisify(original) {
  expect('function', 'original', original);
  if (original[promisify.custom]) return original[promisify.custom];
  const timer = ['setTimeout', 'setImmediate'].find((name) => original === globalThis[name]);
  if (timer) return require('timers/promises')[timer];
  return function (...values) {
    return new Promise((resolve, reject) => {
      original.call(this, ...values, (error, value) => (error ? reject(error) : resolve(value)));
    });
  };
}
promisify.custom = Symbol.for('nodejs.util.promisify.custom');

function callbackify(original) {
  expect('function', 'original', original);
  return function (...values) {
    const callback = expect('function', 'last argument', values.pop()).bind(this);
    const falsy = () => coded(Error, 'ERR_FALSY_VALUE_REJECTION', 'Promise was rejected with falsy value');
    original.apply(this, values).then(
      (value) => process.nextTick(callback, null, value),
      (reason) => process.nextTick(callback, reason || Object.assign(falsy(), { reason })),
    );
  };
}

function inherits(Child, Parent) {
  Object.defineProperty(Child, 'super_', { value: Parent, writable: true, configurable: true });
  Object.setPrototypeOf(Child.prototype, Parent.prototype);
}

function deprecate(original, message) {
  let hasWarned = false;
  function deprecated(...values) {
    if (!hasWarned) process.emitWarning(message, 'DeprecationWarning');
    hasWarned = true;
    return new.target ? Reflect.construct(original, values, new.target) : original.apply(this, values);
  }
  if (original.prototype) deprecated.prototype = original.prototype;
  return deprecated;
}

const tagOf = (value) => Object.prototype.toString.call(value).slice(8, -1);
const ofKind = (kind) => (value) => kindOf(value) === kind;
const types = {
  isAnyArrayBuffer: ofKind('ArrayBuffer'),
  isArgumentsObject: (value) => tagOf(value) === 'Arguments',
  isArrayBufferView: ArrayBuffer.isView,
  isAsyncFunction: (value) => typeof value === 'function' && tagOf(value).startsWith('Async'),
  isBoxedPrimitive: ofKind('Wrapper'),
  isGeneratorFunction: (value) => typeof value === 'function' && tagOf(value).endsWith('GeneratorFunction'),
  isGeneratorObject: (value) => kindOf(value) === 'Coroutine',
  isModuleNamespaceObject: ofKind('Namespace'),
  isNativeError: ofKind('Error'),
  isSharedArrayBuffer: () => false,
};
for (const kind of 'ArrayBuffer DataView Date Map Promise Proxy RegExp Set TypedArray WeakMap WeakSet'.split(' ')) {
  types[`is${kind}`] = ofKind(kind);
}
for (const name of 'Int8 Uint8 Uint8Clamped Int16 Uint16 Int32 Uint32 Float32 Float64 BigInt64 BigUint64'.split(' ')) {
  types[`is${name}Array`] = (value) => types.isTypedArray(value) && tagOf(value) === `${name}Array`;
}
for (const name of ['BigInt', 'Boolean', 'Number', 'String', 'Symbol']) {
  types[`is${name}Object`] = (value) => types.isBoxedPrimitive(value) && tagOf(value) === name;
}

module.exports = {
  callbackify,
  debuglog: () => Object.assign(() => {}, { enabled: false }),
  deprecate,
  format: binding.format,
  formatWithOptions: (options, ...values) => binding.format(...values),
  inherits,
  inspect,
  isArray: Array.isArray,
  isDeepStrictEqual: (a, b) => require('internal/compare').isDeepStrictEqual(a, b),
  promisify,
  stripVTControlCharacters: (text) => text.replace(/\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)/g, ''),
  // No stream is a terminal.
  styleText: (style, text) => text,
  types,
  _extend: Object.assign,
};
lazily(module.exports, 'TextDecoder', () => require('internal/text').TextDecoder);
lazily(module.exports, 'TextEncoder', () => require('internal/text').TextEncoder);
lacks(module.exports, 'util', 'MIMEType aborted getCallSites getSystemErrorName parseArgs parseEnv toUSVString');
