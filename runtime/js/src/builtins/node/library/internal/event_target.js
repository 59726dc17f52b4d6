// `EventTarget`, `AbortController`, and the classes that go with them.
'use strict';
const { tag } = require('internal/support');

const CODES = { InvalidCharacterError: 5, SyntaxError: 12, AbortError: 20, TimeoutError: 23, DataCloneError: 25 };

class DOMException extends Error {
  constructor(message = '', name = 'Error') {
    super(message);
    Object.defineProperty(this, 'name', { value: name, configurable: true });
  }

  get code() { return CODES[this.name] ?? 0; }
}

const stopped = new WeakSet();

class Event {
  target = null;
  currentTarget = null;
  defaultPrevented = false;

  constructor(type, options) {
    Object.assign(this, { type: `${type}`, bubbles: Boolean(options?.bubbles), cancelable: Boolean(options?.cancelable) });
  }

  preventDefault() { this.defaultPrevented ||= this.cancelable; }
  stopPropagation() {}
  stopImmediatePropagation() { stopped.add(this); }
}

class CustomEvent extends Event {
  constructor(type, options) {
    super(type, options);
    this.detail = options?.detail ?? null;
  }
}

class EventTarget {
  // For each type, a map from its listeners to their options.
  #listeners = new Map();

  addEventListener(type, listener, options) {
    const listeners = this.#listeners.get(type) ?? new Map();
    if (!listener || listeners.has(listener) || options?.signal?.aborted) return;
    this.#listeners.set(type, listeners.set(listener, options));
    options?.signal?.addEventListener('abort', () => listeners.delete(listener));
  }

  removeEventListener(type, listener) {
    this.#listeners.get(type)?.delete(listener);
  }

  dispatchEvent(event) {
    event.target = event.currentTarget = this;
    const listeners = this.#listeners.get(event.type) ?? new Map();
    for (const [listener, options] of [...listeners]) {
      if (stopped.has(event) || !listeners.has(listener)) continue;
      if (options?.once) listeners.delete(listener);
      try {
        if (typeof listener === 'function') listener.call(this, event);
        else listener.handleEvent(event);
      } catch (error) {
        process.nextTick(() => { throw error; });
      }
    }
    event.currentTarget = null;
    return !event.defaultPrevented;
  }
}

function abort(signal, reason = new DOMException('This operation was aborted', 'AbortError')) {
  if (signal.aborted) return signal;
  Object.assign(signal, { aborted: true, reason }).dispatchEvent(new Event('abort'));
  return signal;
}

class AbortSignal extends EventTarget {
  aborted = false;

  constructor() {
    super();
    this.addEventListener('abort', (event) => this.onabort?.(event));
  }

  throwIfAborted() {
    if (this.aborted) throw this.reason;
  }

  static abort(reason) {
    return abort(new AbortSignal(), reason);
  }

  static timeout(delay) {
    const signal = new AbortSignal();
    const reason = new DOMException('The operation was aborted due to timeout', 'TimeoutError');
    require('timers').setTimeout(abort, delay, signal, reason).unref();
    return signal;
  }

  static any(sources) {
    const signal = new AbortSignal();
    for (const source of sources) {
      if (source.aborted) return abort(signal, source.reason);
      source.addEventListener('abort', () => abort(signal, source.reason));
    }
    return signal;
  }
}

class AbortController {
  signal = new AbortSignal();

  abort(reason) { abort(this.signal, reason); }
}

module.exports = { AbortController, AbortSignal, CustomEvent, DOMException, Event, EventTarget };
Object.values(module.exports).forEach(tag);
