// What `process` and its streams have of `EventEmitter`, and their rarer members.
'use strict';
const EventEmitter = require('events');
const { lacks } = require('internal/support');

Object.assign(exports, EventEmitter.prototype);
binding.emitThrough((event, first, second) =>
  process.emit(event, first, ...(second === undefined ? [] : [second])));

exports.emitWarning = (warning, options) => {
  const name = (typeof options === 'string' ? options : options?.type) ?? 'Warning';
  const error = typeof warning === 'string' ? Object.assign(new Error(warning), { name }) : warning;
  process.nextTick(() => {
    binding.write(2, `${error.name}: ${error.message}\n`);
    process.emit('warning', error);
  });
};

// Standard input arrives as one chunk.
class Input extends EventEmitter {
  fd = 0;
  #encoding;
  #isFlowing = false;

  #chunks() {
    return [require('fs').readFileSync(0, this.#encoding)].filter((chunk) => chunk.length > 0);
  }

  setEncoding(encoding) {
    this.#encoding = encoding;
    return this;
  }

  on(event, listener) {
    if (event === 'readable') this.read();
    if (event === 'data') this.resume();
    return super.on(event, listener);
  }

  resume() {
    if (this.#isFlowing) return this;
    this.#isFlowing = true;
    require('timers').setImmediate(() => {
      this.#chunks().forEach((chunk) => this.emit('data', chunk));
      ['end', 'close'].forEach((event) => this.emit(event));
    });
    return this;
  }

  async *[Symbol.asyncIterator]() {
    yield* this.#chunks();
  }
}
lacks(Input.prototype, 'process.stdin', 'pause pipe read');

exports.stdin = new Input();
