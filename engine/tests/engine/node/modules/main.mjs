import './parts/waiter.mjs';
import count, { counter, step } from './parts/counter.mjs';
import * as all from './parts/stars.mjs';
import legacy, { named } from './parts/legacy.cjs';
import data from './parts/data.json' with { type: 'json' };
import { basename } from 'node:path';
import { createRequire } from 'module';
import { kind } from 'dual';
import internal from '#internal';

export function hoisted() {
  return 'hoisted';
}
export const late = 1;

const attempt = (action) => Promise.resolve().then(action).catch((error) => error.code ?? error.name);
const require = createRequire(import.meta.url);

let sum = 0;
for (let i = 0; i < 100; i++) {
  if (i % 40 === 39) step();
  sum += counter + all.counter;
}
console.log(sum, count.name, eval('counter'), this, all, Object.getOwnPropertyDescriptor(all, 'counter'));
console.log(legacy, named, data, kind, require('dual').kind, require('plain'), internal, basename(import.meta.filename));
console.log(await attempt(() => (counter = 1)), await attempt(() => (all.counter = 1)), await attempt(() => delete all.step));
for (const specifier of ['./parts/counter', 'dual/hidden.js', './parts/unlinked.mjs', 'node:absent']) {
  console.log(await attempt(() => import(specifier)));
}
const failures = await Promise.allSettled([import('./parts/failing.mjs'), import('./parts/failing.mjs')]);
console.log(failures[0].reason === failures[1].reason, (await import('./parts/clash.mjs?again')) === all.inner);
export const done = all === (await import('./parts/stars.mjs'));
