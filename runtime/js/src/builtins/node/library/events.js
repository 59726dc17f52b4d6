// `events`.
'use strict';
const { coded, expect, lacks } = require('internal/support');

// Not a class, since old code inherits from it with `EventEmitter.call(this)`, or without calling it at all.
function EventEmitter() {
  if (!Object.hasOwn(this, '_events')) this._events = Object.create(null);
}

// A list is replaced and never changed, so that an event goes to those who listened when it was emitted.
const listOf = (emitter, event) => emitter._events?.[event] ?? [];
const unwrapped = (listener) => listener.listener ?? listener;

function add(emitter, event, listener, isFirst) {
  expect('function', 'listener', listener);
  if (emitter._events?.newListener) emitter.emit('newListener', event, unwrapped(listener));
  const others = listOf(emitter, event);
  (emitter._events ??= Object.create(null))[event] = isFirst ? [listener, ...others] : [...others, listener];
  return emitter;
}

function firingOnce(emitter, event, listener) {
  let hasFired = false;
  function wrapper(...values) {
    if (hasFired) return undefined;
    hasFired = true;
    emitter.removeListener(event, wrapper);
    return listener.apply(emitter, values);
  }
  wrapper.listener = expect('function', 'listener', listener);
  return wrapper;
}

const prototype = Object.assign(EventEmitter.prototype, {
  addListener(event, listener) { return add(this, event, listener, false); },
  prependListener(event, listener) { return add(this, event, listener, true); },
  once(event, listener) { return this.on(event, firingOnce(this, event, listener)); },
  prependOnceListener(event, listener) { return this.prependListener(event, firingOnce(this, event, listener)); },

  removeListener(event, listener) {
    expect('function', 'listener', listener);
    const list = listOf(this, event);
    const index = list.findLastIndex((known) => known === listener || known.listener === listener);
    if (index < 0) return this;
    if (list.length === 1) delete this._events[event];
    else this._events[event] = list.toSpliced(index, 1);
    if (this._events.removeListener) this.emit('removeListener', event, unwrapped(listener));
    return this;
  },

  removeAllListeners(...chosen) {
    const others = prototype.eventNames.call(this).filter((event) => event !== 'removeListener');
    for (const event of chosen.length > 0 ? [chosen[0]] : [...others, 'removeListener']) {
      for (const listener of listOf(this, event).toReversed()) this.removeListener(event, listener);
    }
    return this;
  },

  emit(event, ...values) {
    if (event === 'error' && this._events?.[errorMonitor]) this.emit(errorMonitor, ...values);
    const list = listOf(this, event);
    if (event === 'error' && list.length === 0) {
      if (values[0] instanceof Error) throw values[0];
      throw coded(Error, 'ERR_UNHANDLED_ERROR', `Unhandled error. (${binding.inspect(values[0])})`);
    }
    for (let i = 0; i < list.length; i++) list[i].apply(this, values);
    return list.length > 0;
  },

  listeners(event) { return listOf(this, event).map(unwrapped); },
  rawListeners(event) { return [...listOf(this, event)]; },
  listenerCount(event, listener) {
    return listOf(this, event).filter((known) => !listener || unwrapped(known) === listener).length;
  },
  eventNames() { return Reflect.ownKeys(this._events ?? {}); },
  getMaxListeners() { return this._maxListeners ?? EventEmitter.defaultMaxListeners; },
  setMaxListeners(count) {
    this._maxListeners = count;
    return this;
  },
});
Object.assign(prototype, { on: prototype.addListener, off: prototype.removeListener });

const errorMonitor = Symbol('events.errorMonitor');

function once(emitter, event) {
  return new Promise((resolve, reject) => {
    if (!emitter.once) return emitter.addEventListener(event, (value) => resolve([value]), { once: true });
    const succeed = (...values) => {
      emitter.removeListener('error', fail);
      resolve(values);
    };
    const fail = (error) => {
      emitter.removeListener(event, succeed);
      reject(error);
    };
    emitter.once(event, succeed);
    if (event !== 'error') emitter.once('error', fail);
  });
}

module.exports = Object.assign(EventEmitter, {
  EventEmitter,
  once,
  errorMonitor,
  defaultMaxListeners: 10,
  listenerCount: (emitter, event) => emitter.listenerCount(event),
  getEventListeners: (emitter, event) => emitter.listeners(event),
  setMaxListeners: (count, ...emitters) => emitters.forEach((emitter) => emitter.setMaxListeners?.(count)),
});
lacks(EventEmitter, 'events', 'on addAbortListener EventEmitterAsyncResource');
