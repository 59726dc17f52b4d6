const { check } = require("./harness.js");

const rope = (left) => left + "and a tail that is long enough";
const positions = [-(2 ** 31), -40, -3, 0, 1, 4, 26, 99, 2 ** 31 - 1];
const texts = [["abcabc"], [""], ["wide \u0101 abc"], [rope("a head that is abc long enough ")]];
const digest = (list) => [...list.join("|")].reduce((hash, unit) => (Math.imul(hash, 31) + unit.charCodeAt(0)) | 0, 0);
const over = (action) => (text) => digest(positions.flatMap((a) => positions.map((b) => action(text, a, b))));
check("slice", over((text, a, b) => text.slice(a, b) + text.slice(a)), ...texts);
check("substring", over((text, a, b) => text.substring(a, b) + text.substring(a)), ...texts);
check("substr", over((text, a, b) => text.substr(a, b) + text.substr(a)), ...texts);
check("other positions", (text, a) => text.slice(a, 3), ["abcd", 1], ["abcd", 1.5], ["abcd", undefined], [[1, 2], 1]);

const searches = (text, needle, at) => [
  text.indexOf(needle, at), text.indexOf(needle), text.includes(needle, at), text.startsWith(needle, at),
  text.startsWith(needle), text.endsWith(needle, at), text.endsWith(needle),
];
const needles = ["", "a", "abc", "\u0101", "c\u0101".slice(0, 1), rope("")];
check("searches", (text) => digest(needles.flatMap((needle) => positions.map((at) => searches(text, needle, at)))), ...texts);
check("other needles", searches, ["a1b", "1", 1], ["a1b", 1, 1], ["a1b", 1n, 1], ["a1b", "b", NaN], ["a1b", /b/, 0]);

check("characters", (source) => {
  const seen = [];
  for (const character of source) seen.push(character);
  return seen;
}, ["ab\xFF"], [""], ["a\u0101\u{1F600}b"], [[1, , 2]], [rope("rope ").slice(2, 9)], [new Set("aab")]);

const mixed = [1, "1", "", 0, null, undefined, "a", ["a"], true, 1n];
check("loose equality", (left) => mixed.map((right) => +(left == right)).join(""), ...mixed.map((left) => [left]));

// Each change is made once, when the function is hot.
function changing(name, action, ...changes) {
  const done = new Set();
  check(name, (change) => {
    if (!done.has(change)) done.add(change), change();
    return action();
  }, ...[() => {}, ...changes].map((change) => [change]));
}

const table = { gone: 0, a: 1, b: 2, c: 3 };
delete table.gone;
const crowd = [table, { a: 0 }, { b: 0 }, { c: 0 }, { d: 0 }, { e: 0 }];
changing("hash table", () => {
  for (const key of ["a", "b"]) table[key] = 7;
  for (const object of crowd) object.c = 8;
  return ["a", "b", "c", "d"].map((key) => [table[key], key in table, table.hasOwnProperty(key)]);
},
() => { delete table.a; table.d = 4; },
() => { delete table.d; table.e = 5; },
() => Object.defineProperty(table, "b", { get: () => "got", set() {} }),
() => Object.defineProperty(table, "c", { value: 9, writable: false }),
() => Object.setPrototypeOf(table, { d: "inherited" }),
() => { table.a = 6; Object.freeze(table); });

changing("primitive receivers", () => [1, 2.5, true].map((value) => [value.tag, value.toString()]),
() => { Number.prototype.tag = "number"; },
() => { Object.prototype.tag = "object"; },
() => Object.defineProperty(Number.prototype, "tag", { get() { "use strict"; return this; } }),
() => { delete Number.prototype.tag; delete Object.prototype.tag; });

const makers = [() => function named(a) {}, () => (a, b) => 0, () => function* () {}, () => Math.max.bind(0, 1)];
const changes = [
  () => {}, (f) => delete f.name, (f) => Object.freeze(f), (f) => Object.setPrototypeOf(f, null), (f) => (f.prototype = 1),
  (f) => Object.setPrototypeOf(Object.setPrototypeOf(f, {}), Function.prototype), (f) => (f[0] = 1),
];
for (const make of makers) {
  check("closures with properties", (change) => {
    const [f, other] = [make(), make()];
    f.tag = other.tag = 1;
    change(f);
    f.tag++;
    return [Reflect.ownKeys(f).filter((key) => key !== "caller" && key !== "arguments"), f.tag, other.tag, f.name, f.length,
      other.prototype?.constructor === other, f.prototype === other.prototype];
  }, ...changes.map((change) => [change]));
}
check("common constructors", () => {
  const Made = makers[0]();
  Made.prototype.method = () => 1;
  return [new Made() instanceof Made, new Made().method(), Object.keys(Made.prototype)];
});

const numbers = [0, 0.5, 1.005, 1.5, 2.5, 1e-7, 2 ** -75, 2 ** -76, 123.456, 2 ** 32 - 1, 2 ** 32, 2 ** 52 - 0.5, 2 ** 53, -9.995];
console.log(numbers.map((number) => [0, 2, 22, 23].map((places) => number.toFixed(places))).join("\n"));
console.log([0, -0, 35, -255, 2 ** 32 - 1, 2 ** 32].map((number) => [2, 36].map((radix) => number.toString(radix))).join(" "));
const numerals = [" 12 ", "\xA012", "\xC2\xA012", "\u200312px\u0101", "0x1f", "1e3x", "-", "", "1 2"];
console.log(numerals.map((text) => [+text, parseInt(text), parseFloat(text)]).join(" "));
const words = ["a", "A", "ab", "aB", "Ab", "b", "_", "1", "", "a b", "@[`{", "\xE9", "Z"];
console.log(words.map((word) => word.toUpperCase() + word.toLowerCase()).join(), words.sort((a, b) => a.localeCompare(b)).join());
console.log([[], { a: 1 }, { [Symbol.iterator]: 1 }].map((object) => Object.getOwnPropertySymbols(object).length).join());
