export * from './counter.mjs';
export * from './clash.mjs';
export * as inner from './clash.mjs';
export { named as 'a name' } from './legacy.cjs';
