// Writes nested lists as text and reads them back: strings, character codes, a Map, and an exception now and then.
"use strict";

const OPEN = 40, CLOSE = 41, SPACE = 32, ZERO = 48, NINE = 57;

let seed = 1;
const below = (bound) => (seed = (seed * 75 + 74) % 65537) % bound;

function grow(depth) {
  if (depth === 0 || below(6) === 0) return below(2) ? below(50000) : `name${below(200)}`;
  const items = [];
  for (let count = 2 + below(4); count > 0; count--) items.push(grow(depth - 1));
  return items;
}

const write = (item) => (Array.isArray(item) ? `(${item.map(write).join(" ")})` : `${item}`);

class Reader {
  constructor(text, uses) {
    this.text = text;
    this.at = 0;
    this.uses = uses;
  }
  peek() {
    if (this.at >= this.text.length) throw new RangeError("the text ends too soon");
    return this.text.charCodeAt(this.at);
  }
  read() {
    const first = this.peek();
    if (first === OPEN) return this.list();
    return first >= ZERO && first <= NINE ? this.number() : this.name();
  }
  list() {
    const items = [];
    do {
      this.at++;
      items.push(this.read());
    } while (this.peek() === SPACE);
    this.at++;
    return items;
  }
  number() {
    let value = 0;
    for (let code; (code = this.peek()) >= ZERO && code <= NINE; this.at++) value = value * 10 + code - ZERO;
    return value;
  }
  name() {
    const start = this.at;
    while (this.peek() > CLOSE) this.at++;
    const name = this.text.slice(start, this.at);
    this.uses.set(name, (this.uses.get(name) || 0) + 1);
    return name;
  }
}

function same(a, b) {
  return Array.isArray(a) ? a.length === b.length && a.every((item, i) => same(item, b[i])) : a === b;
}

const original = [grow(6), grow(6), grow(6), grow(6)], text = write(original);

function benchmark() {
  const uses = new Map();
  let checksum = 0;
  for (let round = 0; round < 8; round++) {
    if (!same(original, new Reader(text, uses).read())) throw new Error("the list changed");
    try {
      new Reader(text.slice(0, 100 * round), uses).read();
    } catch (error) {
      if (error instanceof RangeError) checksum++;
    }
  }
  for (const [name, count] of uses) checksum = (checksum * 31 + name.length * count) % 1000003;
  if (checksum !== 626329) throw new Error(`checksum ${checksum}`);
}
