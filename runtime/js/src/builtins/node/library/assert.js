// `assert`. A message that it makes itself shows both values, and no difference line by line.
'use strict';
const { isDeepEqual, isDeepStrictEqual } = require('internal/compare');
const { expect, lacks, wrongType } = require('internal/support');

const show = (value) => binding.inspect(value, { depth: 8 });

// For each comparison: when it holds, how a failure begins, and what stands between the values.
const COMPARISONS = {
  equal: [(a, b) => a == b || Object.is(a, b), '', '=='],
  notEqual: [(a, b) => a != b && !Object.is(a, b), '', '!='],
  strictEqual: [Object.is, 'Expected values to be strictly equal:', '!=='],
  notStrictEqual: [(a, b) => !Object.is(a, b), 'Expected "actual" to be strictly unequal to:'],
  deepEqual: [isDeepEqual, 'Expected values to be loosely deep-equal:', 'should loosely deep-equal'],
  notDeepEqual: [(a, b) => !isDeepEqual(a, b), 'Expected "actual" not to be loosely deep-equal to:'],
  deepStrictEqual: [isDeepStrictEqual, 'Expected values to be strictly deep-equal:', '!=='],
  notDeepStrictEqual: [(a, b) => !isDeepStrictEqual(a, b), 'Expected "actual" not to be strictly deep-equal to:'],
};

function describe(actual, expected, operator) {
  const [, heading, sign] = COMPARISONS[operator] ?? [null, '', operator];
  if (!sign) return `${heading} ${show(actual)}`;
  const line = `${show(actual)} ${sign} ${show(expected)}`;
  return heading ? `${heading}\n\n${line}\n` : line;
}

class AssertionError extends Error {
  constructor({ message, actual, expected, operator, generatedMessage = message == null }) {
    super(message == null ? describe(actual, expected, operator) : String(message));
    Object.assign(this, { generatedMessage, code: 'ERR_ASSERTION', actual, expected, operator });
  }

  toString() {
    return `${this.name} [${this.code}]: ${this.message}`;
  }
}
Object.defineProperty(AssertionError.prototype, 'name', { value: 'AssertionError', writable: true, configurable: true });

function fail(message, fallback, actual, expected, operator) {
  if (message instanceof Error) throw message;
  const generatedMessage = message == null;
  throw new AssertionError({ message: message ?? fallback, generatedMessage, actual, expected, operator });
}

function ok(value, message) {
  if (!value) fail(message, 'The expression evaluated to a falsy value', value, true, '==');
}

const assert = (module.exports = ok);

for (const [name, [holds, heading, sign]] of Object.entries(COMPARISONS)) {
  assert[name] = (actual, expected, message) => {
    if (!holds(actual, expected)) fail(message, undefined, actual, expected, heading ? name : sign);
  };
}

const matching = (operator, isWanted, failure) => (text, pattern, message) => {
  if (!(pattern instanceof RegExp)) throw wrongType('regexp', 'an instance of RegExp', pattern);
  if (typeof text === 'string' && pattern.test(text) === isWanted) return;
  fail(message, `The input ${failure} the regular expression ${pattern}. Input:\n\n${show(text)}\n`, text, pattern, operator);
};

function fits(error, expected) {
  if (expected instanceof RegExp) return expected.test(String(error));
  if (typeof expected === 'function') {
    if (expected.prototype !== undefined && error instanceof expected) return true;
    return !(expected === Error || Error.isPrototypeOf(expected)) && expected.call({}, error) === true;
  }
  const keys = Object.keys(expected).concat(expected instanceof Error ? ['name', 'message'] : []);
  const agrees = (actual, wanted) =>
    typeof actual === 'string' && wanted instanceof RegExp ? wanted.test(actual) : isDeepStrictEqual(actual, wanted);
  return Object(error) === error && keys.every((key) => key in error && agrees(error[key], expected[key]));
}

// Each gives a list of what was thrown, which is empty if nothing was.
function attempt(action) {
  expect('function', 'fn', action);
  try {
    action();
  } catch (error) {
    return [error];
  }
  return [];
}

async function attemptAsync(action) {
  const promise = typeof action === 'function' ? action() : action;
  if (typeof promise?.then !== 'function') throw wrongType('promiseFn', 'a function or a Promise', promise);
  return promise.then(() => [], (error) => [error]);
}

function wanted(operator, noun, thrown, expected, message) {
  if (typeof expected === 'string') [expected, message] = [undefined, expected];
  if (thrown.length === 0) {
    const details = (expected?.name ? ` (${expected.name})` : '') + (message ? `: ${message}` : '.');
    fail(`Missing expected ${noun}${details}`, undefined, undefined, expected, operator);
  }
  if (expected && !fits(thrown[0], expected)) {
    fail(message, `The error does not match ${show(expected)}. Received:\n\n${show(thrown[0])}\n`, thrown[0], expected, operator);
  }
}

function unwanted(operator, noun, thrown, expected, message) {
  if (typeof expected === 'string') [expected, message] = [undefined, expected];
  if (thrown.length === 0) return;
  if (expected && !fits(thrown[0], expected)) throw thrown[0];
  const text = `Got unwanted ${noun}${message ? `: ${message}` : '.'}\nActual message: "${thrown[0]?.message}"`;
  fail(text, undefined, thrown[0], expected, operator);
}

Object.assign(assert, {
  AssertionError,
  ok,
  fail: (message) => fail(message, 'Failed', undefined, undefined, 'fail'),
  match: matching('match', true, 'did not match'),
  doesNotMatch: matching('doesNotMatch', false, 'was expected to not match'),
  throws: (action, ...rest) => wanted('throws', 'exception', attempt(action), ...rest),
  doesNotThrow: (action, ...rest) => unwanted('doesNotThrow', 'exception', attempt(action), ...rest),
  rejects: async (action, ...rest) => wanted('rejects', 'rejection', await attemptAsync(action), ...rest),
  doesNotReject: async (action, ...rest) => unwanted('doesNotReject', 'rejection', await attemptAsync(action), ...rest),
  ifError(value) {
    if (value == null) return;
    fail(`ifError got unwanted exception: ${value.message ?? show(value)}`, undefined, value, null, 'ifError');
  },
});
lacks(assert, 'assert', 'CallTracker partialDeepStrictEqual');

assert.strict = Object.assign((value, message) => ok(value, message), assert, {
  equal: assert.strictEqual,
  notEqual: assert.notStrictEqual,
  deepEqual: assert.deepStrictEqual,
  notDeepEqual: assert.notDeepStrictEqual,
});
assert.strict.strict = assert.strict;
