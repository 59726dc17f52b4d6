const log = (...values) => () => console.log(...values);
const show = (label) => (value) => console.log(label, value);

// Handlers run in the order in which they were added, and adopting a promise takes two more turns.
let release;
const gate = new Promise((resolve) => (release = resolve));
for (let i = 0; i < 5; i++) gate.then(log('waiter', i));
release();
new Promise((resolve) => resolve(Promise.resolve())).then(log('adopted'));
Promise.resolve({ then: (resolve) => (resolve('first'), resolve('second')) }).then(show('thenable'));
Promise.resolve().then(log('turn 1')).then(log('turn 2')).then(log('turn 3')).then(log('turn 4'));
queueMicrotask(log('microtask'));

Promise.reject('kept').finally(() => 'dropped').catch(show('finally'));
Promise.resolve('kept').finally(() => Promise.reject('replaced')).catch(show('finally'));
const cycle = Promise.resolve().then(() => cycle);
cycle.catch((error) => console.log(error.name));

Promise.all([1, gate, Promise.resolve(3)]).then(show('all'));
Promise.all(7).catch((error) => console.log('all', error.name));
Promise.allSettled([1, Promise.reject(2)]).then(show('allSettled'));
Promise.any([Promise.reject(1), 2]).then(show('any'));
Promise.any([Promise.reject(1)]).catch((error) => console.log(error.name, error.errors));
Promise.race([new Promise(() => {}), 'quick']).then(show('race'));

class Counted extends Promise {
  static made = 0;
  constructor(executor) {
    super(executor);
    Counted.made++;
  }
}
Promise.resolve(Counted.resolve(1).then((n) => n + 1)).then((n) => console.log(n, Counted.made));
console.log('end of the script');
