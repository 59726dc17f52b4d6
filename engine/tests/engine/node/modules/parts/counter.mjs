import { hoisted, late } from '../main.mjs';

export let counter = 0;
export const step = () => counter++;
export const clash = 1;
export default function () {}

try {
  console.log(hoisted());
  console.log(late);
} catch (error) {
  console.log(error.message);
}
