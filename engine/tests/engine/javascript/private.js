const { check } = require("./harness.js");

class Account {
  #balance = 1;
  static #opened = 0;
  #add(amount) { return (this.#balance += amount); }
  get #doubled() { return this.#balance * 2; }
  set #doubled(value) { this.#balance = value / 2; }
  get #onlyGetter() { return 1; }
  set #onlySetter(value) {}
  static #count() { return this.#opened; }
  static balance(of) { return of.#balance; }
  static reset(of) { return (of.#balance = 1); }
  static add(of) { return of.#add(0); }
  static double(of) { of.#doubled = 8; of.#doubled += 2; return [of.#doubled, of.#balance]; }
  static has(of) { return [#balance in of, #add in of, #doubled in of, #count in of]; }
  static count(of) { return of.#count(); }
  static optional(of) { return of?.#add(0); }
  static misuse(of, how) { return how === 0 ? (of.#add = 1) : how === 1 ? (of.#onlyGetter = 1) : of.#onlySetter; }
  static unpack(of) { [of.#balance, { a: of.#doubled }] = [3, { a: 12 }]; return of.#balance; }
  static names(of) { return [of.#add.name, this.#count.name]; }
}
class Savings extends Account {}
const others = [[Object.create(new Account())], [Account.prototype], [Account], [Savings], ["text"], [null]];
for (const name of ["balance", "reset", "add", "double", "has", "count", "optional", "unpack"]) {
  check(name, Account[name], [new Account()], [Object.freeze(new Savings())], ...others);
}
check("misuse", Account.misuse, [new Account(), 0], [new Account(), 1], [new Account(), 2]);
check("names", () => Account.names(new Account()));

const make = () => class { #own = 1; #method() { return 2; } static field(of) { return of.#own; } static method(of) { return of.#method(); } };
const [First, Second] = [make(), make()];
for (const name of ["field", "method"]) {
  check(`two evaluations, ${name}`, (Class, of) => Class[name](of), [First, new First()], [First, new Second()], [Second, new Second()], [Second, new First()]);
}

class Returns { constructor(object) { return object; } }
class Stamp extends Returns { #mark = 7; static read(of) { return of.#mark; } }
class Brand extends Returns { #method() {} }
check("stamped once", () => [Stamp.read(new Stamp(Object.freeze([]))), Reflect.ownKeys(new Stamp({}))]);
check("stamped twice", (Class) => new Class(new Class({})), [Stamp], [Brand]);

class Eager { constructor() { this.seen = this.look(); } }
check("before super returns", () => new (class extends Eager { #late() {} look() { return #late in this; } })().seen);
check("before the fields", () => new (class { first = this.#method(); #method() { return 5; } })().first);
check("shadowed", () => {
  class Outer { #x = 1; inner() { return class { #x = 2; static read(of) { return of.#x; } }; } }
  return new Outer().inner().read(new Outer());
});

const named = (key) => {
  const object = { [key]() {} }, accessor = Object.getOwnPropertyDescriptor({ get [key]() {} }, key).get;
  class Holder { static [key] = class { static early = this.name; }; [key] = () => {}; }
  return [object[key].name, accessor.name, Holder[key].early, new Holder()[key].name, object[key].bind().name];
};
check("computed names", named, ["jump"], [1.5], [Symbol("tag")], [Symbol()], ["jump"]);
