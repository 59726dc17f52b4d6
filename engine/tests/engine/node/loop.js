const { setTimeout: sleep } = require('node:timers/promises');
const log = (label) => () => console.log(label);

process.on('exit', (code) => console.log('exit', code));
process.once('beforeExit', () => setImmediate(log('after beforeExit')));
process.once('uncaughtException', (error, origin) => console.log(origin, error.message));
process.once('unhandledRejection', (reason) => console.log('unhandled', reason));

setTimeout(() => {
  console.log('first timer');
  setTimeout(later, 0);
  setImmediate(log('immediate from a timer'));
  Promise.reject('lost');
  queueMicrotask(log('microtask from a timer'));
  process.nextTick(log('tick from a timer'));
}, 0);
setTimeout((a, b) => console.log('second timer', a, b), 1, 'x', 'y');
clearTimeout(+setTimeout(log('cleared'), 1));
clearImmediate(setImmediate(log('cleared')));
setTimeout(log('never'), 1e6).unref();
Promise.resolve().then(() => process.nextTick(log('tick from a microtask'))).then(log('second microtask'));
process.nextTick((n) => console.log('tick', n), 1);
console.log('script');

async function later() {
  console.log('timer from a timer');
  const start = performance.now();
  await sleep(50);
  console.log('waited', performance.now() - start > 45);
  for (const delay of [90, 30, 60]) setTimeout(log(`after ${delay}`), delay);
  await sleep(120);
  let turns = 0;
  await new Promise((resolve) => {
    const interval = setInterval(() => ++turns === 3 && resolve(clearInterval(interval)), 1);
  });
  let isDue = false;
  setTimeout(() => (isDue = true), 2);
  while (!isDue) await new Promise(setImmediate);
  console.log(turns, isDue);
  setImmediate(() => { throw new Error('caught by the listener'); });
}
