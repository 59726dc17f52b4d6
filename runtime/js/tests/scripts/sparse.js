// Elements as they move between a vector and a dictionary.
const keys = (object) => Object.keys(object).join();
const table = {};
for (const key of [3, 5000, 1, 2 ** 31, 2 ** 32 - 1]) table[key] = key;
console.log(keys(table));

for (const filled of [{}, [], Object.assign([], { name: "kept" })]) {
  filled[1500] = "last";
  for (let i = 0; i <= 1500; i++) filled[i] = i;
  const count = Object.values(filled).length;
  for (let i = 1; i < 1499; i++) delete filled[i];
  filled[7] = "again";
  console.log(count, filled);
}

const guarded = Object.defineProperty({}, 40, { value: "fixed", enumerable: true });
for (let i = 0; i < 50; i++) guarded[i] = i;
console.log(guarded[40], Object.keys(guarded).length);

const wide = () => Object.assign([], { 1: "b", 2000: "c", 5000: "a", length: 6000 });
console.log(wide().reverse(), wide().sort(), wide().slice(2), wide().concat(wide()), wide().map((x) => x + x), wide().copyWithin(1000, 0));
const shifted = wide();
shifted.shift();
shifted.splice(5, 10, "x");
shifted.unshift(0, 0);
console.log(shifted, wide().join().length, wide().lastIndexOf("b"), wide().includes(undefined), wide().reduceRight((x, y) => x + y));
const inherits = Object.setPrototypeOf(wide(), Object.assign(Object.create(Array.prototype), { 3000: "inherited" }));
inherits.forEach((value, index) => { console.log(index, value); inherits[4000] = "added"; });

// Entries that are deleted while an iterator is among them.
const set = new Set(Array.from({ length: 200 }, (_, i) => i)), walk = set.values();
walk.next();
for (let i = 0; i < 200; i++) if (i % 90 !== 9) set.delete(i);
set.delete(99);
set.add(99);
console.log([...walk], set.size);
