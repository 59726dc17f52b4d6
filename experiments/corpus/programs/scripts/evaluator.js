// A tree-walking evaluator: class hierarchies and calls whose target varies. The same tree, compiled to closures,
// must give the same answers.
"use strict";

class Constant {
  constructor(value) { this.value = value; }
  evaluate() { return this.value; }
  compile() {
    const { value } = this;
    return () => value;
  }
}

class Variable {
  constructor(index) { this.index = index; }
  evaluate(variables) { return variables[this.index]; }
  compile() { return (variables) => variables[this.index]; }
}

class Binary {
  constructor(left, right) {
    this.left = left;
    this.right = right;
  }
  evaluate(variables) { return this.combine(this.left.evaluate(variables), this.right.evaluate(variables)); }
  compile() {
    const [left, right] = [this.left.compile(), this.right.compile()];
    return (variables) => this.combine(left(variables), right(variables));
  }
}

class Sum extends Binary {
  combine(a, b) { return (a + b) % 32749; }
}

class Product extends Binary {
  combine(a, b) { return (a * b + 1) % 32749; }
}

class Choice extends Binary {
  constructor(index, left, right) {
    super(left, right);
    this.index = index;
  }
  evaluate(variables) { return (variables[this.index] & 1 ? this.left : this.right).evaluate(variables); }
  compile() {
    const left = this.left.compile(), right = this.right.compile();
    return (variables) => (variables[this.index] & 1 ? left(variables) : right(variables));
  }
}

class Grower {
  static seed = 1;
  static below(bound) {
    Grower.seed = (Grower.seed * 75 + 74) % 65537;
    return Grower.seed % bound;
  }
  static tree(depth) {
    if (depth === 0) return Grower.below(3) ? new Variable(Grower.below(4)) : new Constant(Grower.below(100));
    const children = [Grower.tree(depth - 1), Grower.tree(depth - 1)];
    switch (Grower.below(5)) {
      case 0: return new Choice(Grower.below(4), ...children);
      case 1: return new Product(...children);
      default: return new Sum(...children);
    }
  }
}

function benchmark() {
  Grower.seed = 1;
  const tree = Grower.tree(9), compiled = tree.compile();
  let checksum = 0;
  for (let i = 0; i < 500; i++) {
    const variables = [i, i >> 1, i >> 2, checksum & 255];
    const value = tree.evaluate(variables);
    if (value !== compiled(variables)) throw new Error(`the two evaluations differ at ${i}`);
    checksum = (checksum * 31 + value) % 1000003;
  }
  if (checksum !== 354362) throw new Error(`checksum ${checksum}`);
}
