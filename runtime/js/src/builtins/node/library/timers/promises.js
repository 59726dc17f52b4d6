// `timers/promises`.
'use strict';
const timers = require('timers');
const { coded } = require('internal/support');

function after(start, clear, value, { signal, ref = true } = {}) {
  return new Promise((resolve, reject) => {
    const abort = () => {
      clear(task);
      const error = coded(Error, 'ABORT_ERR', 'The operation was aborted');
      reject(Object.assign(error, { name: 'AbortError', cause: signal.reason }));
    };
    const task = start(() => {
      signal?.removeEventListener('abort', abort);
      resolve(value);
    });
    if (!ref) task.unref();
    if (signal?.aborted) abort();
    else signal?.addEventListener('abort', abort);
  });
}

const setTimeout = (delay, ...rest) => after((run) => timers.setTimeout(run, delay), timers.clearTimeout, ...rest);
const setImmediate = (...rest) => after(timers.setImmediate, timers.clearImmediate, ...rest);

async function* setInterval(delay, value, options) {
  for (;;) yield await setTimeout(delay, value, options);
}

const scheduler = { wait: (delay, options) => setTimeout(delay, undefined, options), yield: () => setImmediate() };

module.exports = { setTimeout, setImmediate, setInterval, scheduler };
