const { check } = require("./harness.js");

// Each method with a callback of its own, which logs what it gets and may meddle with the array.
function across(name, ...phases) {
  for (const method of ["forEach", "map", "filter", "some", "every", "find", "findIndex", "reduce"]) {
    const [total, initial] = method === "reduce" ? ["total, ", ", 'start'"] : ["", ""];
    const run = new Function("make", "meddle", `const array = make(), log = [];
      const result = array.${method}((${total}element, index, whole) => {
        log[log.length] = [${total}element, index, whole === array];
        if (meddle) meddle(array, index);
        return ${method === "every" ? "element !== 3" : "element > 2 && element"};
      }${initial});
      return [log, result, result?.constructor.name, Object.keys(result ?? {})];`);
    check(`${name} ${method}`, run, [plain], ...phases);
  }
}

const plain = () => [1, 2, 3, 4];
class Derived extends Array {}
across("meddling",
  [plain, (array, index) => { if (index === 0) array.push(5); }],
  [plain, (array) => { array.length = 2; }],
  [plain, (array) => { delete array[1]; }],
  [plain, (array) => Object.defineProperty(array, 2, { get: () => "got", configurable: true })],
  [plain, (array, index) => { if (index === 1) throw "thrown"; }],
  [() => [, 1.5, , "3", ,]], [() => []], [() => Derived.of(2, 3)]);

const traps = [];
const spy = new Proxy([], { has: (_, key) => traps.push(`has ${key}`) > 0, get: (_, key) => traps.push(`get ${key}`) });
check("prototype that is a proxy", (spying) => {
  traps.length = 0;
  return [[1, 2].map((element, index, array) => {
    if (spying && index === 0) Object.setPrototypeOf(array, spy), (array.length = 1);
    return element;
  }), traps];
}, [false], [true]);

check("nested", (rows) => rows.map((row) => row.filter((x) => x & 1).reduce((a, b) => a + b, 0)), [[[1, 2, 3], [5]]], [[[0.5, "7"]]]);
check("with a receiver", () => [1].map(function () { return this.tag; }, { tag: "given" }));
check("without one", () => [1].map(function () { "use strict"; return [this, arguments.length]; }));
check("a class", () => [1].map(class {}));

function outer() { return [1].map(function inner() { return new Error().stack; })[0]; }
check("stack", () => outer().split("\n").slice(1, 4).map((line) => line.trim().split(" ")[1]).filter((name) => name !== "Array.map").slice(0, 2));

check("setter that the callback installs", (installs) => {
  const result = [1, 2].map((element) => {
    if (installs) Object.defineProperty(Array.prototype, 1, { set() {}, configurable: true });
    return element;
  });
  delete Array.prototype[1];
  return result;
}, [false], [true]);

let species = Array;
check("species", (next) => {
  if (next !== species) Object.defineProperty(Array, Symbol.species, { value: (species = next) });
  return [1].map((x) => x) instanceof Derived;
}, [Array], [Derived]);
